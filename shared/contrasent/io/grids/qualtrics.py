"""Qualtrics's header: the columns' names, then their labels, and as a rule their import ids."""

import re
from dataclasses import replace
from itertools import islice

from contrasent.io.grids.grid import HEADER_WITHIN, Grid
from contrasent.schemas.columns import squashed

UNANSWERED = "-99"  # to a question that was seen

_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:[^}]*\}""")
_NUMBERED = re.compile(r"V\d+")  # the legacy format names its own columns in their labels only
_OWN_COLUMNS = {
    *("responseid", "responseset", "startdate", "enddate", "recordeddate", "ipaddress"),
    *("durationinseconds", "distributionchannel", "userlanguage"),
}


def unlabelled(grid: Grid) -> Grid:
    """With the labels set apart, and no row for them or for the ids. Other grids stay as they are.

    Exports that were joined repeat both.
    """
    top = list(islice(grid.rows.items(), HEADER_WITHIN))
    ids = next((n for n, (_, cells) in enumerate(top) if _are_ids(cells)), 0)
    labelled = (n for n in range(1, len(top)) if _are_labels(top[n - 1][1], top[n][1]))
    if not (under := next(labelled, ids - 1 if ids > 1 else ids)):
        return grid
    (number, names), (_, labels) = top[under - 1], top[under]
    labels = [] if _are_ids(labels) else [*labels, *[""] * (len(names) - len(labels))]
    rows = {
        n: cells
        for n, cells in grid.rows.items()
        if n < number or not (cells in (names, top[under][1]) or _are_ids(cells))
    }
    header = [
        labels[place] if labels and _NUMBERED.fullmatch(name) else name
        for place, name in enumerate(names)
    ]
    rows = dict(sorted((rows | {number: header}).items()))
    return replace(grid, rows=rows, header=number, labels=labels)


def is_preview(status: str) -> bool:
    """By the label of a response's status, or by its code."""
    return "Preview" in status or status in ("Survey Test", "1", "2", "9", "17")


def _are_ids(cells: list[str]) -> bool:
    return _IMPORT_ID.fullmatch(next(filter(None, cells), "")) is not None


def _are_labels(names: list[str], cells: list[str]) -> bool:
    return any(
        key in _OWN_COLUMNS and (squashed(name) == key or _NUMBERED.fullmatch(name))
        for name, key in zip(names[:50], map(squashed, cells), strict=False)
    )
