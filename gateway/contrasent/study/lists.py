"""An experiment's counterbalanced lists of trials, and their files for PsychoPy, BIDS and jsPsych.

Draws come from hashes, so that a manifest gives the same lists under any version of NumPy.
"""

import base64
import codecs
import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.sentence import Sentence, bare, capitalised, unpunctuated
from contrasent.core.wordlist import usual_case
from contrasent.documents import Row
from contrasent.io.output import delimited, workbook
from contrasent.study.design import Design
from contrasent.study.documents import Paradigm, StimulusSet

T = TypeVar("T")

_SHORTEST_CATCH = 5
_SHUFFLES = 50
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
_TIMEOUT = 60  # seconds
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


def lists_of(chosen: StimulusSet, design: Design, catch: Sequence[str]) -> list[list[Row]]:
    """Every second list is the one before it backwards, with each pair's sentences swapped."""
    items, task = [*chosen.items, *chosen.controls], chosen.pool.task
    if (size := len(chosen.items)) < design.parts:
        raise InputError(f"{size} items cannot fill {design.parts} parts; lower `parts`")
    # Dealt out in this order, each part and each side gets its share of each model's favourites.
    items = sorted(shuffled(items, design.seed), key=lambda item: (item.group, item.preferred_by))
    trials = [_trial(task, item.id, item.group, item.sentences, item.prefix) for item in items]
    catches = _catch_trials(task, catch, design, len(trials) // design.parts)
    lists = []
    for number in range(design.list_count // 2):
        own = shuffled(_sides(trials[number % design.parts :: design.parts]), design.seed, number)
        checks = shuffled(_sides(catches), design.seed, number, CATCH)
        count = len(own)
        for n, check in enumerate(checks):
            own.insert(n + round((n + 0.5) * count / len(checks)), check)
        lists += [own, list(map(_mirrored, reversed(own)))]
    return [
        [{"list": number, "trial": n, **trial} for n, trial in enumerate(own, 1)]
        for number, own in enumerate(lists, 1)
    ]


def digest(*key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def shuffled(things: Iterable[T], *key: object) -> list[T]:
    return [thing for _, thing in sorted(enumerate(things), key=lambda e: digest(*key, e[0]))]


def _trial(task: Paradigm, item: str, group: str, texts: Sequence[str], prefix: str | None) -> Row:
    names = ("sentence1", "sentence2") if task == "choice" else ("sentence",)
    row: Row = {"item": item, "group": group, **dict(zip(names, texts, strict=True))}
    if task == "reading":
        return row
    return row | ({"prefix": prefix} if prefix else {}) | {"expected": None}


def _mirrored(trial: Row) -> Row:
    if "sentence1" not in trial:
        return trial
    return trial | {"sentence1": trial["sentence2"], "sentence2": trial["sentence1"]}


def _sides(trials: Sequence[Row]) -> list[Row]:
    return [_mirrored(trial) if n % 2 else trial for n, trial in enumerate(trials)]


def _catch_trials(task: Paradigm, texts: Sequence[str], design: Design, others: int) -> list[Row]:
    if task == "reading":
        if design.catch:
            raise InputError("this set's sentences are only read, so none can catch; drop `catch`")
        return []
    count = min(12, len(texts), max(4, others // 10)) if design.catch is None else design.catch
    if count > len(texts):
        raise InputError(
            f"there are {len(texts)} sentences for {count} catch trials; "
            "lower `catch`, or give more with `catch_file`"
        )
    trials = [_catch(task, n, text, design.seed) for n, text in enumerate(texts, 1)]
    return shuffled(trials, design.seed, CATCH)[:count]


def _catch(task: Paradigm, number: int, text: str, seed: int) -> Row:
    """A sentence against its own words in disorder, or without its last word."""
    sentence, name = Sentence.parse(text), f"{CATCH}{number}"
    if len(set(map(bare, sentence.words))) < _SHORTEST_CATCH:
        raise InputError(f"{text!r} is too short to catch; give {_SHORTEST_CATCH} different words")
    if task == "cloze":
        trial = _trial(task, name, CATCH, [sentence.text], sentence.prefixes()[-2])
        return trial | {"expected": unpunctuated(sentence.words[-1])}
    words = [usual_case(sentence.words[0]), *sentence.words[1:]]
    words = [unpunctuated(word) or word for word in words]
    neighbours = set(pairwise(words))
    orders = (shuffled(words, seed, number, attempt) for attempt in range(_SHUFFLES))
    first, *rest = min(orders, key=lambda order: len(neighbours.intersection(pairwise(order))))
    disorder = Sentence((capitalised(first), *rest), sentence.closing)
    trial = _trial(task, name, CATCH, [sentence.text, disorder.text], None)
    return trial | {"expected": sentence.text}


_Files = Iterator[tuple[str, bytes]]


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
            subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=_TIMEOUT)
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
