"""The names and cells of the user's own columns."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from contrasent.core.errors import InputError

Cell = str | bool | int | float | None

CONTROL, CATCH = "control", "catch"  # in a column of groups, those that are about no models

_ID_NAMES = (
    *("id", "itemid", "sentenceid", "sentid", "stimulusid", "stimid"),
    *("item", "itemnumber", "itemno", "key", "number", "no", "nr"),
)
# What a study's tables call their own columns, or `analyze` would take for one of them.
_OF_STUDIES = re.compile(
    r"id|item|group|list|trial(type|index|number)?|(sentence|preferredby)[12]?|prefix|expected"
    r"|controversy|loss|edited|match|subject(status)?|choice|answer(edat)?|response|rating|rt|word"
    r"|share|leftout|onset|duration|studyid|sessionid|stimulus|timeelapsed|pluginversion"
    r"|responseid|psychopyversion|framerate|sentenceorsentencemd5|"
)


def squashed(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def id_column(names: Iterable[str]) -> str | None:
    keyed = {squashed(name): name for name in reversed(list(names))}
    return next((keyed[key] for key in _ID_NAMES if key in keyed), None)


def labelled(columns: Mapping[str, Sequence[Cell]] | None, names: Sequence[str]) -> dict[str, Cell]:
    """An item's columns, which have a value a sentence, as cells of a row in a study's table.

    A name that is taken begins with input_. Two values that differ have | between them.
    """
    row: dict[str, Cell] = {}
    for name in names:
        own = list(dict.fromkeys((columns or {}).get(name) or [None]))
        column, taken = name, {*map(squashed, row)}
        while _OF_STUDIES.fullmatch(squashed(column)) or squashed(column) in taken:
            column = f"input_{column}"
        row[column] = (
            own[0] if len(own) == 1 else " | ".join("" if v is None else str(v) for v in own)
        )
    return row


def check_columns(columns: Mapping[str, Sequence[Cell]], sentences: int) -> None:
    for name, values in columns.items():
        if re.search(r"[\ud800-\udfff]", "".join(map(str, [name, *values]))):
            raise InputError(f"the column {name[:50]!r} is not valid Unicode; check its encoding")
        if len(values) != sentences:
            raise InputError(
                f"the column {name[:50]!r} has {len(values)} values, and the job {sentences} "
                "sentences; give one for each"
            )


def as_texts(sentences: Iterable[Any]) -> list[str]:
    texts = list(sentences)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise InputError(f"sentence {number} is {text!s:.40}, not text; fill it in or drop it")
    return texts


def plain_columns(columns: Any) -> dict[str, list[Cell]]:
    """Of a data frame, or a dict of lists."""
    named: Any = list(columns.items()) if hasattr(columns, "items") else [("", None)]
    if any(isinstance(own, str | Mapping) or not isinstance(own, Iterable) for _, own in named):
        raise InputError("`columns` should be a data frame, or a dict of lists")
    if len(found := {str(name): list(map(_plain, cells)) for name, cells in named}) < len(named):
        raise InputError("two columns have one name; rename one")
    return found


def _plain(value: Any) -> Cell:
    """A cell as JSON has it: a missing one is null, and a date is text."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT"):
        return None
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_plain else str(value)
