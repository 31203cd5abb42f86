"""An experiment's lists as files: one table, and those for PsychoPy, BIDS and the page."""

import codecs
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Any

from contrasent.core.columns import CATCH, CONTROL
from contrasent.documents import Row
from contrasent.io.output import delimited, workbook
from contrasent.study.design import Design
from contrasent.study.documents import Manifest
from contrasent.study.lists import digest, lists_of, study_of

_Files = Iterator[tuple[str, bytes]]

_VARIABLES = {"list": "list_number", "trial": "trial_number"}
_EVENTS = "task-sentences_events"
_MEANINGS = {
    "item": "The item's id in the stimulus set.",
    "group": "The models that the item sets apart.",
    "sentence": "The sentence that is shown.",
    "sentence1": "The sentence that is shown first, or on the left.",
    "sentence2": "The sentence that is shown second, or on the right.",
    "prefix": "The words that a cloze trial shows.",
    "expected": "A catch trial's right answer: the sentence, the next word, or high or low.",
}
_MARK = "An apostrophe before a first =, +, - or @ is no part of the text."
_TYPES = {
    "controversial": "Chosen because models disagree about it.",
    CONTROL: "Natural, and matched with the controversial items.",
    CATCH: "A test of attention.",
}
_OF_BIDS = ("response_time", "stim_file", "sample", "value", "channel", "hed")
_NO_TEXT = re.compile(r"[\x00-\x1f\x85\u2028\u2029\ufffe\uffff]+")  # in a TSV, or in a workbook
_HIDDEN = "\N{ZERO WIDTH SPACE}"
_PAGE = (
    *("index.html", "experiment.js", "datapipe.js"),
    *("screens.css", "screens.js", "link.js", "requests.js"),
)


def files_of(manifest: Manifest) -> dict[str, bytes]:
    lists = lists_of(manifest.set, manifest.design, manifest.catch_sentences)
    table = codecs.BOM_UTF8 + delimited([row for own in lists for row in own])
    page = () if manifest.task == "reading" else _page(manifest, lists)
    return dict([("lists.csv", table), *_psychopy(lists), *_bids(lists, manifest.design), *page])


def _psychopy(lists: Sequence[Sequence[Row]]) -> _Files:
    """Conditions files. They are workbooks, since in CSV text cannot be marked as text.

    Each column becomes a variable, so a user's `data`, `text` or `class` would break the script.
    """
    names = _VARIABLES | _renamed(lists[0][0], lambda name: not name.startswith("input_"))
    for number, own in enumerate(lists, 1):
        rows = [{names.get(n, n): _inert(v, n in _MEANINGS) for n, v in row.items()} for row in own]
        yield f"psychopy/list-{number}.xlsx", workbook(rows)


def _inert(value: Any, is_text: bool) -> Any:
    """PsychoPy runs a cell in brackets as Python, and reads "Nan" or "1,5" as a number.

    It also breaks the line at a backslash and an n, and may read "None" as no value.
    """
    if not isinstance(value := _one_line(value), str):
        return value
    with suppress(ValueError):
        float(value.replace(",", "."))
        return value + _HIDDEN if is_text or value.isalpha() else value
    changed = value.endswith(("]", ")")) or value.casefold() in ("none", "null", "na", "n/a")
    return value.replace("\\n", f"\\{_HIDDEN}n") + " " * changed


def _bids(lists: Sequence[Sequence[Row]], design: Design) -> _Files:
    """Events files: a plan of each list's onsets."""
    own = {name: name for name in lists[0][0] if name in _MEANINGS}
    theirs = _renamed(lists[0][0], _OF_BIDS.__contains__)
    sidecar = {"trial_type": {"Description": "Why the item is in the list.", "Levels": _TYPES}}
    sidecar |= {name: {"Description": f"{_MEANINGS[name]} {_MARK}"} for name in own}
    meaning = f"The researcher's own. Of a pair, two values that differ have | between. {_MARK}"
    sidecar |= {new: {"LongName": name, "Description": meaning} for name, new in theirs.items()}
    yield f"bids/{_EVENTS}.json", json.dumps(sidecar, indent=2).encode() + b"\n"
    for number, rows in enumerate(lists, 1):
        events, end = [], 0.0
        for row in rows:
            uniform = int(digest(design.seed, number, row["trial"])[:12], 16) / 16**12
            onset = round(end + (design.gap + design.jitter * uniform), 3)
            kind = row["group"] if row["group"] in _TYPES else "controversial"
            event = {"onset": onset, "duration": float(design.duration), "trial_type": kind}
            events.append(event | {new: _one_line(row[n]) for n, new in (own | theirs).items()})
            end = onset + design.duration
        table = delimited(events, missing="n/a", delimiter="\t", lineterminator="\n")
        yield f"bids/sub-list{number}_{_EVENTS}.tsv", table


def _renamed(columns: Iterable[str], is_taken: Callable[[str], bool]) -> dict[str, str]:
    """Of the user's own columns, names in snake case. One that is taken begins with input_."""
    names: dict[str, str] = {}
    for name in (name for name in columns if name not in _VARIABLES | _MEANINGS):
        new = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", name).lower()).strip("_")
        while is_taken(new) or new in (*_MEANINGS, *names.values()):
            new = f"input_{new}"
        names[name] = new
    return names


def _one_line(value: Any) -> Any:
    return (_NO_TEXT.sub(" ", value).strip() or None) if isinstance(value, str) else value


def _page(manifest: Manifest, lists: Sequence[Sequence[Row]]) -> _Files:
    for name in _PAGE:
        yield f"jspsych/{name}", (files(__package__) / "page" / name).read_bytes()
    ending = manifest.design.model_dump(include={"completion_url", "datapipe"})
    study = json.dumps(study_of(manifest) | ending | {"lists": lists}, indent=1)
    yield "jspsych/study.js", f"const STUDY = {study};\n".encode()
