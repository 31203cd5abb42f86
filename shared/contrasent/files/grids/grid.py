"""Rows of cells, whatever the format that they came in."""

import datetime
import json
import unicodedata
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Grid:
    """One way to read a file. `rows` holds those that are not empty, by their number in it."""

    form: Literal["sheet", "records", "values", "delimited", "lines"]
    rows: dict[int, list[str]]
    sheet: str = ""
    separator: str = ""
    fault: str = ""  # why the rows stop short. Under a wrong separator, quotes seem misplaced


def cell_text(cell: object) -> str:
    if isinstance(cell, bool | list | dict):  # spreadsheets turn the word "true" into the first
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    text = "" if cell is None else str(cell).replace("_x000D_", "\r")  # as Excel stores it
    return unicodedata.normalize("NFC", text).strip()
