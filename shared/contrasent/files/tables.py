"""Reading a table, from CSV, TSV, xlsx or JSON. Its header is the row with the wanted columns."""

import csv
import io
import json
import re
import unicodedata
import warnings
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from contrasent.core.errors import InputError, one_line
from contrasent.files.text import decode

_HEADER_WITHIN = 30  # rows; those above the header are taken for a title

Rows = Iterator[tuple[int, list[str]]]  # each with its number in the file


class LackingColumnError(InputError):
    def __init__(self, name: str, columns: Sequence[str], header: Sequence[str]) -> None:
        found = ", ".join(repr(cell[:30]) for cell in header[:12]) or "nothing"
        self.columns = columns
        self.cause = (
            f"{name} has no column {', '.join(map(repr, columns))}: its header seems to hold "
            f"{found}{' and more' if len(header) > 12 else ''}"
        )
        super().__init__(f"{self.cause}; name the columns so")


@dataclass(frozen=True)
class Table:
    """`rows` holds those that are not empty, by number, each with a cell for every column."""

    name: str
    header: list[str]
    rows: dict[int, list[str]]

    def place(self, column: str) -> int:
        if (place := self.find(column)) is None:
            raise LackingColumnError(self.name, [column], self.header)
        return place

    def find(self, column: str) -> int | None:
        """Where the column with this name is. Its case counts only if two differ in that alone."""
        places = [i for i, name in enumerate(self.header) if name == column] or [
            i for i, name in enumerate(self.header) if _key(name) == _key(column)
        ]
        if len(places) > 1:
            raise InputError(f"{self.name} has {len(places)} columns {column!r}; rename them")
        return places[0] if places else None

    def having(self, numbers: Container[int]) -> "Table":
        return replace(self, rows={n: row for n, row in self.rows.items() if n in numbers})


def parse_table(data: bytes, name: str, columns: Sequence[str]) -> Table:
    """Of a workbook, the first sheet that has the columns is read."""
    wanted = set(map(_key, columns))
    nearest: list[str] = []
    for rows in _sheets(data, name) if data.startswith(b"PK\3\4") else _splittings(data, name):
        header = None
        with suppress(InputError):  # under the wrong separator, quotes seem to be misplaced
            for _, cells in islice(rows, _HEADER_WITHIN):
                if wanted <= set(map(_key, cells)):
                    header = cells
                    break
                nearest = max(nearest, cells, key=len)
        if header is not None:
            return _table(name, header, rows)
    lacking = [column for column in columns if _key(column) not in map(_key, nearest)]
    raise LackingColumnError(name, lacking, nearest)


def _table(name: str, header: list[str], rows: Rows) -> Table:
    kept = {}
    for number, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(
                f"row {number} of {name} has {len(cells)} cells, and the header {len(header)}; "
                "put quotes around any cell that holds the separator"
            )
        if any(cells):
            kept[number] = (cells + [""] * len(header))[: len(header)]
    if not kept:
        raise InputError(f"{name} has a header and no rows; check that it was saved whole")
    return Table(name, header, kept)


def _splittings(data: bytes, name: str) -> Iterator[Rows]:
    """The text's rows under each separator in turn."""
    text = decode(data, name)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return iter([_records(text, name)])

    def split(separator: str, **dialect: Any) -> Rows:
        number = 0
        try:
            lines = io.StringIO(text, newline="")
            for cells in csv.reader(lines, delimiter=separator, strict=True, **dialect):
                if any(separator in cell and len(cell.splitlines()) > 1 for cell in cells):
                    raise csv.Error("a quote seems to run on into the next row")
                number += 1
                yield number, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise InputError(
                f"row {number + 1} of {name} is not valid CSV ({error}); check its quotes"
            ) from error

    try:
        by_tabs: Rows = iter(list(split("\t")))
    except InputError:  # many programs write tabs, and leave quotes as they are
        by_tabs = split("\t", quoting=csv.QUOTE_NONE)
    return iter([by_tabs, split(","), split(";")])


def _records(text: str, name: str) -> Rows:
    """JSON objects, or lists of them, one after another. Their keys are the header."""
    records: list[Any] = []
    decoder, end, space = json.JSONDecoder(), 0, re.compile(r"\s*")
    try:
        while (end := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, end)
            records += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON ({one_line(error)}); check that it was saved whole"
        ) from error
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"row {number} of {name} is no JSON object; give one for each row")
    header = list(dict.fromkeys(key for record in records for key in record))
    return enumerate([header, *([_text(record.get(key)) for key in header] for record in records)])


def _sheets(data: bytes, name: str) -> Iterator[Rows]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly, which would cut rows
                sheets.append([list(map(_text, row)) for row in sheet.iter_rows(values_only=True)])
    except Exception as error:  # zip, XML and openpyxl each have their own
        raise InputError(
            f"{name} is not an xlsx workbook that can be read ({one_line(error)}); save it as CSV"
        ) from error
    return (enumerate(rows, 1) for rows in sheets)


def _text(cell: object) -> str:
    """Spreadsheets turn the words "true" and "false" into truth values."""
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()


def _key(name: str) -> str:
    return "_".join(name.casefold().split())
