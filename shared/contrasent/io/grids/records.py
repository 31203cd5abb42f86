"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from contrasent.core.errors import InputError, one_line
from contrasent.io.grids.grid import Grid, cell_text, collected
from contrasent.io.limits import Limit


class _AsTyped(float):
    """An id of 1.10 is not 1.1."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def json_grid(text: str, name: str, limit: Limit) -> Grid:
    """Values, or lists of them, one after another. Objects' keys are a header, in row 0."""
    match values := _values(text, name, limit):
        case [dict(only)] if len(only) == 1 and isinstance(inner := only[min(only)], list):
            values = inner  # as in {"sentences": [...]}
        case [dict(only)]:
            values = _by_columns(only, name, limit) or values
    limit.require_rows(len(values), name)
    if not any(isinstance(value, dict | list) for value in values):
        texts = ("null" if value is None else cell_text(value) for value in values)
        rows = ((number, [cell]) for number, cell in enumerate(texts, 1) if cell)
        return Grid("values", *collected(rows, name, limit))
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InputError(f"row {number} of {name} is no JSON object; give one for each row")
    return Grid("records", *collected(_rows(values), name, limit), header=0)


def _values(text: str, name: str, limit: Limit) -> list[Any]:
    # The parser cannot stop halfway, so what it would build is reckoned first.
    if 2 * text.count(",") + 4 * (text.count("{") + text.count("[")) > limit.cells:
        raise InputError(f"{name} is too large to read as JSON; the limit is {limit.rule}")
    values: list[Any] = []
    decoder, end, space = json.JSONDecoder(parse_float=_AsTyped), 0, re.compile(r"\s*")
    try:
        while (end := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, end)
            values += value if isinstance(value, list) else [value]
            limit.require_rows(len(values), name)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid JSON ({one_line(error)}); check that it was saved whole"
        ) from error
    return values


def _rows(records: list[dict[str, Any]]) -> Iterator[tuple[int, list[str]]]:
    header = list(dict.fromkeys(key for record in records for key in record))
    yield 0, list(map(cell_text, header))
    for number, record in enumerate(records, 1):
        cells = [cell_text(c) if c == c else "" for c in map(record.get, header)]  # NaN is empty
        if any(cells) or len(record) == 1:  # a lone null may have been the word
            yield number, cells


def _by_columns(table: dict[str, Any], name: str, limit: Limit) -> list[dict[str, Any]]:
    """The records of an object of columns: lists, or values by row number, as pandas writes."""
    columns = list(table.values())
    if columns and isinstance(columns[0], list | dict):
        limit.require_rows(len(columns[0]), name)
    if all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    if all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        index = columns[0] if all(map(str.isdecimal, columns[0])) else ()
        return [{"": n} | {key: column[n] for key, column in table.items()} for n in index]
    return []
