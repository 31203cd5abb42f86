"""Rows of cells, whatever the format that they came in."""

import datetime
import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from contrasent.core.errors import InputError
from contrasent.io.limits import Limit

Form = Literal["sheet", "records", "ibex", "values", "delimited", "lines"]

HEADER_WITHIN = 30  # rows; those above the header are taken for a title


@dataclass(frozen=True)
class Grid:
    """One way to read a file. `rows` holds those that are not empty, by their number in it."""

    form: Form
    rows: dict[int, list[str]]
    fault: str = ""  # why the rows stop short. Under a wrong separator, quotes seem misplaced
    sheet: str = ""
    separator: str = ""
    header: int | None = None  # its row, where the format says
    labels: Sequence[str] = ()  # what a survey asked in each column


def collected(
    rows: Iterable[tuple[int, list[str]]], name: str, limit: Limit
) -> tuple[dict[int, list[str]], str]:
    """The rows up to the first fault, and that. It counts only if this grid is the one to read."""
    kept: dict[int, list[str]] = {}
    width = 0
    try:
        for number, cells in rows:
            width = max(width, len(cells))
            if width > limit.columns or width * len(kept) > limit.cells:
                return kept or {number: cells[: limit.columns]}, limit.too_wide(name)
            if sum(map(len, cells)) > limit.row_length:
                return kept, limit.too_long(number, name)
            if len(kept) > limit.rows + HEADER_WITHIN:
                return kept, limit.too_many(name)
            kept[number] = cells
    except InputError as error:
        return kept, str(error)
    return kept, ""


def cell_text(cell: object) -> str:
    if isinstance(cell, bool | list | dict):  # spreadsheets turn the word "true" into the first
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    text = "" if cell is None else str(cell).replace("_x000D_", "\r")  # as Excel stores it
    return unicodedata.normalize("NFC", text).strip()
