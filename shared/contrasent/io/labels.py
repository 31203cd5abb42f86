"""Telling a second row of a header, which says in words what each column holds, from the data."""

import re
from collections.abc import Sequence

from contrasent.schemas.columns import squashed

_VALUE = re.compile(r"[-+.,\d]*\d|NA|NaN")
_DIGIT = re.compile(r"\d")


def are_labels(header: Sequence[str], first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """No cell may be like its column's data, and two must be unlike them, since one may by chance.

    It takes three where a cell is as long as the texts below it.
    """
    signs, needed = 0, 2
    for place, (name, cell) in enumerate(zip(header, first, strict=True)):
        column = [row[place] for row in below if row[place]]
        if not (name and column):
            continue
        if squashed(cell) == squashed(name):
            signs += 1
        elif _is_like(cell, column):
            return False
        elif _is_unlike(cell, column):
            signs += 1
        elif _length(cell) > 1 and _length(cell) >= min(map(_length, column)):
            needed = 3
    return signs >= needed


def _is_like(cell: str, column: Sequence[str]) -> bool:
    if not cell or cell in column or _VALUE.fullmatch(cell):
        return True
    if not cell[-1].isalnum():  # a stop or a blank
        return any(other[-1] == cell[-1] for other in column)
    return _length(cell) == 1 and cell.islower() and all(other[0].islower() for other in column)


def _is_unlike(cell: str, column: Sequence[str]) -> bool:
    """It is alone where the others recur, a name above codes, or a phrase above words."""
    are_phrases = 2 * sum(_length(other) > 1 for other in column) > len(column)
    return (
        2 * len(set(column)) <= len(column)
        or (not _DIGIT.search(cell) and all(map(_DIGIT.search, column)))
        or are_phrases != (_length(cell) > 1)
    )


def _length(cell: str) -> int:
    return len(cell.split())
