"""The names and cells of the user's own columns."""

import re
from collections.abc import Iterable

Cell = str | bool | int | float | None

CONTROL, CATCH = "control", "catch"  # in a column of groups, those that are about no models

_ID_NAMES = (
    *("id", "itemid", "sentenceid", "sentid", "stimulusid", "stimid"),
    *("item", "itemnumber", "itemno", "key", "number", "no", "nr"),
)


def squashed(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def id_column(names: Iterable[str]) -> str | None:
    keyed = {squashed(name): name for name in reversed(list(names))}
    return next((keyed[key] for key in _ID_NAMES if key in keyed), None)
