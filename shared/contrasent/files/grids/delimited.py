"""Text that is split at a separator."""

import csv
import io
import re
from typing import Any

from contrasent.files.grids.grid import Grid


def delimited_grid(text: str, name: str, separator: str) -> Grid:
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
