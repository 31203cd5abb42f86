"""The files of an export, by their paths in its folder: for PsychoPy, BIDS and jsPsych."""

import base64
import codecs
import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import UnavailableError
from contrasent.documents import Row
from contrasent.io.output import delimited, workbook
from contrasent.study.documents import Design, Paradigm
from contrasent.study.lists import digest

_Files = Iterator[tuple[str, bytes]]

_VARIABLES = {"list": "list_number", "trial": "trial_number"}  # PsychoPy makes one of each column

_EVENTS = "task-sentences_events"
_MEANINGS = {
    "item": "The item's id in the stimulus set.",
    "group": "The models that the item sets apart.",
    "sentence": "The sentence that is shown.",
    "sentence1": "The sentence that is shown first, or on the left.",
    "sentence2": "The sentence that is shown second, or on the right.",
    "prefix": "The words that a cloze trial shows.",
    "expected": "The right answer to a catch trial: the sentence, or the next word.",
}
_MARK = "An apostrophe before a first =, +, - or @ is no part of the text."
_TYPES = {
    "controversial": "Chosen because models disagree about it.",
    CONTROL: "Natural, and matched with the controversial items.",
    CATCH: "A test of attention.",
}

_FETCH_SECONDS = 60
_SCRIPT = "dist/index.browser.min.js"
_LIBRARY = (
    {
        "name": "jspsych.css",
        "package": "jspsych@8.3.0",
        "path": "css/jspsych.css",
        "integrity": "sha384-+gGUkbtw2BJWSroKW2jzIEXGe7KxdycJ0Bo+CqzpIOSBHOYEHHRWETaV+v2mpdWX",
    },
    {
        "name": "jspsych.js",
        "package": "jspsych@8.3.0",
        "path": _SCRIPT,
        "integrity": "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B",
    },
    {
        "name": "html-button-response.js",
        "package": "@jspsych/plugin-html-button-response@2.1.0",
        "path": _SCRIPT,
        "integrity": "sha384-tPGtXEC8xEbInWvarnxvJ3fyzeXwRDS0QjGUts+TGQ9I8OCxiqsv9lxTS3mEN6um",
    },
    {
        "name": "survey-text.js",
        "package": "@jspsych/plugin-survey-text@2.1.1",
        "path": _SCRIPT,
        "integrity": "sha384-zsqp5G+ns0FQC22XQVyTA7zUWUP0trh2p9cvQlQhqen2al1J+llHID217LltT/WJ",
    },
)


def files_of(task: Paradigm, lists: Sequence[Sequence[Row]], design: Design) -> dict[str, bytes]:
    table = codecs.BOM_UTF8 + delimited([row for own in lists for row in own])
    page = () if task == "reading" else _jspsych(task, lists)
    return dict([("lists.csv", table), *_psychopy(lists), *_bids(lists, design), *page])


def fetch_library() -> dict[str, bytes]:
    """jsPsych, so that the page runs offline. npm knows the lab's mirror and proxy, and caches."""
    if (npm := shutil.which("npm")) is None:
        raise UnavailableError("npm is not installed")
    packages = dict.fromkeys(part["package"] for part in _LIBRARY)
    command = [npm, "pack", "--prefer-offline", "--fetch-retries=0", "--ignore-scripts", *packages]
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=_FETCH_SECONDS
            )
            return {f"jspsych/lib/{one['name']}": _unpacked(Path(folder), one) for one in _LIBRARY}
        except (subprocess.SubprocessError, OSError, tarfile.TarError, KeyError) as error:
            raise UnavailableError(f"npm could not fetch it ({type(error).__name__})") from error


def _psychopy(lists: Sequence[Sequence[Row]]) -> _Files:
    """Conditions files. They are workbooks, since in CSV text cannot be marked as text."""
    for number, own in enumerate(lists, 1):
        rows = [{_VARIABLES.get(name, name): _inert(v) for name, v in row.items()} for row in own]
        yield f"psychopy/list-{number}.xlsx", workbook(rows)


def _inert(value: Any) -> Any:
    """PsychoPy runs a cell in brackets as Python, and may read "None" as no value."""
    if not isinstance(value, str):
        return value
    changed = value.endswith(("]", ")")) or value.casefold() in ("none", "null", "nan", "na", "n/a")
    return f"{value} " if changed else value


def _bids(lists: Sequence[Sequence[Row]], design: Design) -> _Files:
    """Events files: a plan of each list's onsets."""
    own = [name for name in lists[0][0] if name in _MEANINGS]
    sidecar = {"trial_type": {"Description": "Why the item is in the list.", "Levels": _TYPES}}
    sidecar |= {name: {"Description": f"{_MEANINGS[name]} {_MARK}"} for name in own}
    yield f"bids/{_EVENTS}.json", json.dumps(sidecar, indent=2).encode() + b"\n"
    for number, rows in enumerate(lists, 1):
        events, end = [], 0.0
        for row in rows:
            uniform = int(digest(design.seed, number, row["trial"])[:12], 16) / 16**12
            onset = round(end + (design.gap + design.jitter * uniform), 3)
            kind = row["group"] if row["group"] in _TYPES else "controversial"
            event = {"onset": onset, "duration": float(design.duration), "trial_type": kind}
            events.append(event | {name: row[name] for name in own})
            end = onset + design.duration
        table = delimited(events, missing="n/a", delimiter="\t", lineterminator="\n")
        yield f"bids/sub-list{number}_{_EVENTS}.tsv", table


def _jspsych(task: Paradigm, lists: Sequence[Sequence[Row]]) -> _Files:
    for name in ("index.html", "experiment.js"):
        yield f"jspsych/{name}", (files(__package__) / "page" / name).read_bytes()
    study = json.dumps({"task": task, "library": _LIBRARY, "lists": lists}, indent=1)
    yield "jspsych/study.js", f"const STUDY = {study};\n".encode()


def _unpacked(folder: Path, part: dict[str, str]) -> bytes:
    package = part["package"]
    stem = package.removeprefix("@").replace("/", "-").replace("@", "-")
    with tarfile.open(folder / f"{stem}.tgz") as archive:
        content = (archive.extractfile(f"package/{part['path']}") or io.BytesIO()).read()
    if f"sha384-{base64.b64encode(hashlib.sha384(content).digest()).decode()}" != part["integrity"]:
        raise UnavailableError(f"npm gave another {package} than the published one")
    return content
