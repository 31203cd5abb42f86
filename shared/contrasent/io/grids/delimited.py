"""Text that is split into lines, and at a separator."""

import csv
import re
from collections.abc import Iterator
from typing import Any

from contrasent.core.errors import InputError
from contrasent.io.grids.grid import Grid, collected
from contrasent.io.limits import Limit

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTES = "check its quotes: a quoted cell must end in one, and have those inside it doubled"


def lines_in(text: str) -> Iterator[str]:
    """With their ends, and without a copy of the whole text."""
    return map(re.Match.group, _LINE.finditer(text))


def plain_grid(text: str, name: str, limit: Limit) -> Grid:
    lines = enumerate(map(str.strip, lines_in(text)), 1)
    return Grid("lines", *collected(((n, [line]) for n, line in lines if line), name, limit))


def delimited_grid(text: str, name: str, separator: str, limit: Limit) -> Grid:
    def split(text: str, **dialect: Any) -> Grid:
        rows = _rows(text, name, separator, **dialect)
        return Grid("delimited", *collected(rows, name, limit), separator=separator)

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


def _rows(text: str, name: str, separator: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        lines_in(text), delimiter=separator, strict=True, skipinitialspace=True, **dialect
    )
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
        raise InputError(
            f"row {number + 1} of {name} is not valid CSV ({error}); {_QUOTES}"
        ) from error


def _runs_on(cells: list[str], place: int, separator: str) -> bool:
    """Whether a cell of several lines holds the end of one row and the start of another."""
    if len(lines := cells[place].splitlines()) < 2:
        return False
    counts = [len(re.findall(rf"{separator}(?! )", line)) for line in lines]
    return any(counts) and counts[0] >= len(cells) - 1 - place and counts[-1] >= place
