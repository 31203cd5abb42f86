"""JSON and JSON Lines."""

import json
import re
from typing import Any

from contrasent.core.errors import InputError, one_line
from contrasent.files.grids.grid import Grid, cell_text


def json_grid(text: str, name: str) -> Grid:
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
        texts = ("null" if value is None else cell_text(value) for value in values)
        return Grid("values", {number: [cell] for number, cell in enumerate(texts, 1) if cell})
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise InputError(f"row {number} of {name} is no JSON object; give one for each row")
    header = list(dict.fromkeys(key for record in values for key in record))
    rows = {}
    for number, record in enumerate(values, 1):
        cells = [cell_text(c) if c == c else "" for c in map(record.get, header)]  # NaN is empty
        if any(cells) or len(record) == 1:  # a lone null may have been the word
            rows[number] = cells
    return Grid("records", {0: list(map(cell_text, header)), **rows})


def _by_columns(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of an object of columns: lists, or values by row number, as pandas writes."""
    columns = list(table.values())
    if all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    if all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        index = columns[0] if all(map(str.isdecimal, columns[0])) else ()
        return [{"": n} | {name: column[n] for name, column in table.items()} for n in index]
    return []
