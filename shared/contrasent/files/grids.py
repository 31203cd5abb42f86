"""From a file's bytes to rows of cells: a workbook's sheets, JSON, or text split at a separator."""

import csv
import datetime
import io
import json
import re
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from contrasent.core.errors import InputError, one_line
from contrasent.files.layout import Layout
from contrasent.files.text import decode

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ","}

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# How R's write.table begins: quoted names with spaces between, or one above a row's number.
_SPACED_BY_R = re.compile(r'"[\w. ]*\w"(( "[\w. ]*\w")+[\r\n]|[\r\n]+"\d+" )')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or has a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}


@dataclass(frozen=True)
class Grid:
    """One way to read a file. `rows` holds those that are not empty, by their number in it."""

    form: Literal["sheet", "records", "values", "delimited", "lines"]
    rows: dict[int, list[str]]
    sheet: str = ""
    separator: str = ""
    fault: str = ""  # why the rows stop short. Under a wrong separator, quotes seem misplaced


def grids_of(data: bytes, name: str, layout: Layout) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text under each separator in turn."""
    for mark, what in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise InputError(f"{name} is {what}; save it as xlsx, CSV or plain text")
    if data.startswith(b"PK\3\4"):
        yield from _chosen(_sheets(data, name), name, layout.sheet)
        return
    if layout.sheet is not None:
        raise InputError(f"{name} is no workbook, so it has no sheets; drop --sheet")
    text = text_of(data, name)
    if layout.separator == "none":
        yield lines_of(text)
    elif layout.separator is not None:
        yield _delimited(text, name, SEPARATORS[layout.separator])
    elif re.match(r'\s*((\[\s*)?\{\s*"|\[\s*"[^"]*"\s*(,\s*"|\]\s*$))', text) or (
        PurePath(name).suffix.lower() in _JSON_SUFFIXES
    ):
        yield _json(text, name)
    elif _SPACED_BY_R.match(text):
        yield _delimited(text, name, " ")
    else:
        yield from (_delimited(text, name, separator) for separator in SEPARATORS.values())


def text_of(data: bytes, name: str) -> str:
    text = decode(data, name).rstrip("\x1a")  # with which DOS programs end a file
    return re.sub(r"\u200b+(?![^\r\n])", "", text)  # a line pasted from the web only looks empty


def lines_of(text: str) -> Grid:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return Grid("lines", {number: [line.strip()] for number, line in lines if line.strip()})


def _delimited(text: str, name: str, separator: str) -> Grid:
    grid = _split(text, name, separator)
    if grid.fault and not (escaped := _split(text.replace('\\"', '""'), name, separator)).fault:
        grid = escaped  # R's write.table puts a backslash before a quote
    if grid.fault and separator == "\t":  # many programs write tabs, and leave quotes as they are
        return _split(text, name, separator, quoting=csv.QUOTE_NONE)
    header, *rows = grid.rows.values() or [[]]
    is_wider = {len(row) for row in rows} == {len(header) + 1} and any(row[-1] for row in rows)
    if is_wider and re.match(rf'("[^"]*"{separator}?)+[\r\n]+"\d+"{separator}', text):
        header.insert(0, "")  # nor does it name the column of row numbers
    return grid


def _split(text: str, name: str, separator: str, **dialect: Any) -> Grid:
    rows, number, fault = {}, 0, ""
    lines = io.StringIO(text, newline="")
    try:
        for cells in csv.reader(
            lines, delimiter=separator, strict=True, skipinitialspace=True, **dialect
        ):
            if any(_runs_on(cells, place, separator) for place in range(len(cells))):
                raise csv.Error("a quote seems to run on into the next row")
            number += 1
            if any(cells := [cell.strip() for cell in cells]):
                rows[number] = cells
    except csv.Error as error:
        fault = f"row {number + 1} of {name} is not valid CSV ({error}); check its quotes"
    return Grid("delimited", rows, separator=separator, fault=fault)


def _runs_on(cells: list[str], place: int, separator: str) -> bool:
    """Whether a cell of several lines holds the end of one row and the start of another."""
    if len(lines := cells[place].splitlines()) < 2:
        return False
    counts = [len(re.findall(rf"{separator}(?! )", line)) for line in lines]
    return any(counts) and counts[0] >= len(cells) - 1 - place and counts[-1] >= place


def _json(text: str, name: str) -> Grid:
    """Values, or lists of them, one after another. Objects' keys are a header, in row 0."""
    values: list[Any] = []
    decoder, end, space = json.JSONDecoder(), 0, re.compile(r"\s*")
    try:
        while (end := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, end)
            values += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON ({one_line(error)}); check that it was saved whole"
        ) from error
    match values:
        case [dict(only)] if len(only) == 1 and isinstance(inner := only[min(only)], list):
            values = inner  # as in {"sentences": [...]}
        case [dict(only)]:
            values = _by_columns(only) or values
    if not any(isinstance(value, dict | list) for value in values):
        texts = ("null" if value is None else _text(value) for value in values)
        return Grid("values", {number: [cell] for number, cell in enumerate(texts, 1) if cell})
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InputError(f"row {number} of {name} is no JSON object; give one for each row")
    header = list(dict.fromkeys(key for record in values for key in record))
    rows = {}
    for number, record in enumerate(values, 1):
        cells = [_text(cell) if cell == cell else "" for cell in map(record.get, header)]  # no NaN
        if any(cells) or len(record) == 1:  # a lone null may have been the word
            rows[number] = cells
    return Grid("records", {0: list(map(_text, header)), **rows})


def _by_columns(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of an object of columns: lists, or values by row number, as pandas writes."""
    columns = list(table.values())
    if all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    if all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        index = columns[0] if all(map(str.isdecimal, columns[0])) else ()
        return [{"": n} | {name: column[n] for name, column in table.items()} for n in index]
    return []


def _sheets(data: bytes, name: str) -> list[Grid]:
    import openpyxl  # slow to import, and seldom needed

    grids = []
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly, which would cut rows
                rows = (list(map(_text, row)) for row in sheet.iter_rows(values_only=True))
                filled = {number: cells for number, cells in enumerate(rows, 1) if any(cells)}
                grids.append(Grid("sheet", filled, sheet.title))
    except Exception as error:  # zip, XML and openpyxl each have their own
        raise InputError(
            f"{name} is not an xlsx workbook that can be read ({one_line(error)}); "
            "save it as xlsx, CSV or plain text"
        ) from error
    return grids


def _chosen(sheets: list[Grid], name: str, wanted: str | None) -> list[Grid]:
    if wanted is None:
        return sheets
    named = [sheet for sheet in sheets if sheet.sheet.casefold() == wanted.casefold()]
    if chosen := named or [sheet for n, sheet in enumerate(sheets, 1) if str(n) == wanted]:
        return chosen
    titles = ", ".join(repr(sheet.sheet) for sheet in sheets)
    raise InputError(f"{name} has no sheet {wanted[:50]!r}; give --sheet one of {titles}")


def _text(cell: object) -> str:
    if isinstance(cell, bool | list | dict):  # spreadsheets turn the word "true" into the first
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    text = "" if cell is None else str(cell).replace("_x000D_", "\r")  # as Excel stores it
    return unicodedata.normalize("NFC", text).strip()
