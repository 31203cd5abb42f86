"""BIDS events files: a plan of each list's onsets."""

import json
from collections.abc import Sequence

from contrasent.core.columns import CATCH, CONTROL
from contrasent.io.output import delimited
from contrasent.study.stimuli.chance import uniform
from contrasent.study.stimuli.documents import Design
from contrasent.study.stimuli.lists import Row

_TASK = "task-sentences"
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


def files_of(lists: Sequence[Sequence[Row]], design: Design) -> dict[str, bytes]:
    own = [name for name in lists[0][0] if name in _MEANINGS]
    sidecar = {"trial_type": {"Description": "Why the item is in the list.", "Levels": _TYPES}}
    sidecar |= {name: {"Description": f"{_MEANINGS[name]} {_MARK}"} for name in own}
    found = {f"bids/{_TASK}_events.json": json.dumps(sidecar, indent=2).encode() + b"\n"}
    for number, rows in enumerate(lists, 1):
        events, end = [], 0.0
        for row in rows:
            pause = design.gap + design.jitter * uniform(design.seed, number, row["trial"])
            onset = round(end + pause, 3)
            kind = row["group"] if row["group"] in _TYPES else "controversial"
            events.append(
                row | {"onset": onset, "duration": float(design.duration), "trial_type": kind}
            )
            end = onset + design.duration
        found[f"bids/sub-list{number}_{_TASK}_events.tsv"] = delimited(
            ["onset", "duration", "trial_type", *own],
            events,
            "n/a",
            delimiter="\t",
            lineterminator="\n",
        )
    return found
