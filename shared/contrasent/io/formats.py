"""From a file to grids of cells, by its content first: text, CSV, JSON or a workbook."""

import csv
import gzip
import io
import json
import re
import zlib
from collections import UserString
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import Any

from contrasent.core.errors import InputError, one_line
from contrasent.io.cells import cell_text
from contrasent.io.platforms import ibex_grid, is_ibex, unlabelled
from contrasent.io.tables import HEADER_WITHIN, Grid, Rows, Table, grid_of, tables_with
from contrasent.io.text import MAX_LINES, MIB, File, Layout, Limit, decode, lines_in, read_bytes

Suits = Callable[[Grid], object]

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ","}

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON = re.compile(r'\s*+((\[\s*)?\{\s*"|\[\s*"[^"]*"\s*(,\s*"|\]\s*$))')
# How R's write.table begins: quoted names with spaces between, or one above a row's number.
_SPACED_BY_R = re.compile(r'"[\w. ]*\w"(( "[\w. ]*\w")+[\r\n]|[\r\n]+"\d+" )')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or has a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
}
_QUOTES = "check its quotes: a quoted cell must end in one, and have those inside it doubled"
_NO_SPACE = re.compile(r"\S")


def read_tables(file: File, columns: Sequence[str], limit: Limit, layout: Layout) -> list[Table]:
    grids = read_grids(file, limit, layout, lambda top: top.row_with(columns) is not None)
    return tables_with(grids, columns, layout)


def read_grids(file: File, limit: Limit, layout: Layout, suits: Suits = bool) -> list[Grid]:
    """Each sheet of a workbook, or a text under each separator in turn, with its lines last.

    A text is read to its end only under a separator with which its top `suits`, by default any.
    """
    name, data = str(file), read_bytes(file, limit.size)
    if data.startswith(b"\x1f\x8b") and len(data) <= limit.size:
        data = _unpacked(data, name, limit)
    if len(data) > limit.size:
        raise limit.exceeded(f"{name} is over {limit.size // MIB} MiB")
    for mark, what in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise InputError(f"{name} is {what}; save it as xlsx, CSV or plain text")
    # Empty cells take no room in a file, so a small one must not stand for a vast table.
    limit = replace(limit, cells=min(limit.cells, max(Limit.cells, 2 * len(data))))
    if data.startswith(b"PK\3\4"):
        from contrasent.io.workbooks import sheets_of  # slow to import, and seldom needed

        return list(map(unlabelled, sheets_of(data, name, layout.sheet, limit)))
    if layout.sheet is not None:
        raise InputError(f"{name} is no workbook, so it has no sheets; drop `sheet`")
    text = decode(data, name).rstrip("\x1a")  # with which DOS programs end a file
    if "\0" in text:
        raise InputError(f"{name} is not text that can be read; save it as UTF-8")
    if "\u200b" in text:  # a line pasted from the web only looks empty
        text = re.sub(r"\u200b+(?![^\r\n])", "", text)
    if text.startswith("```"):  # as it was copied from Markdown
        text = re.sub(r"\A```\w*|```\s*\Z", "", text)
    is_json = _JSON.match(text) or PurePath(name).suffix.lower() in _JSON_SUFFIXES
    if is_json and layout.separator is None:
        return [_json_grid(text, name, limit)]
    # A spreadsheet may save a million empty rows at the end.
    text = text[: text.find("\n", len(text.rstrip(",;\t\r\n ")) + 10_000) + 1 or None]
    _require_few_lines(text, name, limit)
    return list(map(unlabelled, _readings(text, name, layout, limit, suits)))


def _unpacked(data: bytes, name: str, limit: Limit) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit.size + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is compressed, and damaged; copy it again") from error


def _require_few_lines(text: str, name: str, limit: Limit) -> None:
    if text.count("\n" if "\n" in text else "\r") > MAX_LINES + HEADER_WITHIN:
        raise limit.too_many(name)
    for start in range(0, len(text) - limit.row_length, limit.row_length):
        stretch = text[start : start + 2 * limit.row_length]
        if "\n" not in stretch and "\r" not in stretch:
            raise limit.too_long(max(text.count(end, 0, start) for end in "\r\n") + 1, name)


def _readings(text: str, name: str, layout: Layout, limit: Limit, suits: Suits) -> Iterator[Grid]:
    if layout.separator == "none":
        yield _plain_grid(text, name, limit)
    elif is_ibex(text):
        yield ibex_grid(text, name, limit)
    elif layout.separator or _SPACED_BY_R.match(text):
        yield _delimited_grid(text, name, SEPARATORS.get(layout.separator or "", " "), limit)
    else:
        separators = [mark for mark in SEPARATORS.values() if mark == "\t" or mark in text]
        readers = [partial(_delimited_grid, text, name, separator) for separator in separators]
        for read in [*readers, partial(_plain_grid, text, name)]:
            top = read(replace(limit, rows=0))
            yield read(limit) if top.fault and suits(replace(top, fault="")) else top


def _plain_grid(text: str, name: str, limit: Limit) -> Grid:
    lines = enumerate(map(str.strip, lines_in(text)), 1)
    return grid_of(((number, [line]) for number, line in lines if line), name, "lines", limit)


def _delimited_grid(text: str, name: str, separator: str, limit: Limit) -> Grid:
    def split(text: str, **dialect: Any) -> Grid:
        rows = _csv_rows(text, name, separator, **dialect)
        return grid_of(rows, name, "delimited", limit, separator=separator)

    grid = split(text)
    if _QUOTES in grid.fault and '\\"' in text:  # R's write.table puts a backslash before a quote
        escaped = split(text.replace('\\"', '""'))
        grid = grid if _QUOTES in escaped.fault else escaped
    if _QUOTES in grid.fault and separator == "\t":  # many programs leave quotes as they are
        return split(text, quoting=csv.QUOTE_NONE)
    header, *rows = grid.rows.values() or [[]]
    is_wider = {len(row) for row in rows} == {len(header) + 1} and any(row[-1] for row in rows)
    if is_wider and re.match(rf'("[^"]*"{separator}?)+[\r\n]+"\d+"{separator}', text):
        header.insert(0, "")  # nor does R name the column of row numbers
    return grid


def _csv_rows(text: str, name: str, separator: str, **dialect: Any) -> Rows:
    dialect |= {"delimiter": separator, "strict": True, "skipinitialspace": True}
    reader = csv.reader(lines_in(text), **dialect)
    number = line = 0
    try:
        for cells in reader:
            spans, line = reader.line_num - line, reader.line_num
            if spans > 1 and any(_runs_on(cells, place, separator) for place in range(len(cells))):
                raise csv.Error("a quote seems to run on into the next row")
            number += 1
            if any(cells) and any(cells := list(map(str.strip, cells))):
                yield number, cells
    except csv.Error as error:
        cause = f"row {number + 1} of {name} is not valid CSV ({error})"
        raise InputError(f"{cause}; {_QUOTES}") from error


def _runs_on(cells: list[str], place: int, separator: str) -> bool:
    """Whether a cell of several lines holds the end of one row and the start of another."""
    counts = [len(re.findall(rf"{separator}(?! )", line)) for line in cells[place].splitlines()]
    after = len(cells) - 1 - place
    return len(counts) > 1 and any(counts) and counts[0] >= after and counts[-1] >= place


def _json_grid(text: str, name: str, limit: Limit) -> Grid:
    """Values, or lists of them, one after another. Objects' keys are a header, in row 0."""
    match values := _json_values(text, name, limit):
        case [dict(only)] if len(only) == 1 and isinstance(inner := only[min(only)], list):
            values = inner  # as in {"sentences": [...]}
        case [dict(only)]:
            values = list(islice(_by_columns(only), limit.rows + 1)) or values
    if len(values) > limit.rows:
        raise limit.too_many(name)
    if not any(isinstance(value, dict | list) for value in values):
        texts = ("null" if value is None else cell_text(value) for value in values)
        rows = ((number, [cell]) for number, cell in enumerate(texts, 1) if cell)
        return grid_of(rows, name, "values", limit)
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InputError(f"row {number} of {name} is no JSON object; give one for each row")
    return grid_of(_record_rows(values), name, "records", limit, header_row=0)


def _json_values(text: str, name: str, limit: Limit) -> list[Any]:
    # The parser cannot stop halfway, so what it would build is reckoned first.
    if 2 * text.count(",") + 4 * (text.count("{") + text.count("[")) > limit.cells:
        raise limit.exceeded(f"{name} is too large to read as JSON")
    values: list[Any] = []
    decoder, end = json.JSONDecoder(parse_float=UserString), 0  # an id of 1.10 is not 1.1
    try:
        while len(values) <= limit.rows and (found := _NO_SPACE.search(text, end)):
            value, end = decoder.raw_decode(text, found.start())
            values += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        cause = f"{name} is not valid JSON ({one_line(error)})"
        raise InputError(f"{cause}; check that it was saved whole") from error
    return values


def _record_rows(records: list[dict[str, Any]]) -> Rows:
    header = list(dict.fromkeys(key for record in records for key in record))
    yield 0, list(map(cell_text, header))
    for number, record in enumerate(records, 1):
        cells = [cell_text(c) if c == c else "" for c in map(record.get, header)]  # NaN is empty
        if any(cells) or len(record) == 1:  # a lone null may have been the word
            yield number, cells


def _by_columns(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The records of an object of columns: lists, or values by row number, as pandas writes."""
    columns = list(table.values())
    if all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        yield from (dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True))
    elif all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        for number in columns[0] if all(map(str.isdecimal, columns[0])) else ():
            yield {"": number} | {key: column[number] for key, column in table.items()}
