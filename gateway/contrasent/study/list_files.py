"""An experiment's lists as files: one table, and those for PsychoPy, BIDS and the page."""

import codecs
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from contrasent.core.columns import CATCH, CONTROL
from contrasent.documents import Row
from contrasent.io.output import delimited, workbook
from contrasent.study.design import Design
from contrasent.study.documents import Manifest
from contrasent.study.jspsych import _LIBRARY
from contrasent.study.lists import digest, lists_of, study_of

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


def files_of(manifest: Manifest) -> dict[str, bytes]:
    lists = lists_of(manifest.set, manifest.design, manifest.catch_sentences)
    table = codecs.BOM_UTF8 + delimited([row for own in lists for row in own])
    page = () if manifest.task == "reading" else _page(manifest, lists)
    return dict([("lists.csv", table), *_psychopy(lists), *_bids(lists, manifest.design), *page])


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


def _page(manifest: Manifest, lists: Sequence[Sequence[Row]]) -> _Files:
    for name in ("index.html", "experiment.js"):
        yield f"jspsych/{name}", (files(__package__) / "page" / name).read_bytes()
    study = json.dumps(study_of(manifest) | {"library": _LIBRARY, "lists": lists}, indent=1)
    yield "jspsych/study.js", f"const STUDY = {study};\n".encode()
