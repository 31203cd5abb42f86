"""Whether a text's commas, semicolons and tabs divide columns, or belong to its sentences."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import PurePath

from contrasent.core.errors import InputError
from contrasent.io.grids.formats import SEPARATORS
from contrasent.io.grids.grid import HEADER_WITHIN, Grid
from contrasent.io.layout import Layout
from contrasent.io.tables import most
from contrasent.schemas.columns import id_column

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_SAMPLE = 500  # lines
_QUOTED_CELL = re.compile(r'"(?:[^"]|""|\\")*"')
_NAMES = {mark: name for name, mark in SEPARATORS.items()}


def choose_grid(
    name: str, readings: Sequence[Grid], is_name: Callable[[str], bool], layout: Layout
) -> tuple[Grid, list[str]]:
    """One of a text's readings, whose last is as plain lines, with any warning.

    Text stays plain unless it has tabs, a name such as list.csv, ids, or a header, which is a row
    with a cell that `is_name`, or has quotes that only a program would write.
    """
    *grids, plain = readings
    if known := [grid for grid in grids if grid.header is not None]:
        return max(known, key=lambda grid: len(grid.rows[grid.header or 0])), []
    lines = [line for (line,) in islice(plain.rows.values(), _SAMPLE)]
    suffix = PurePath(name).suffix.lower()
    is_table = suffix in _TABLE_SUFFIXES or layout.column not in (None, "1")
    dividing = [grid for grid in grids if _divides_most(grid.separator, lines, is_table)]
    top = "\n".join(lines[:HEADER_WITHIN]).replace('"', "")
    for grid in grids:
        for cells in islice(grid.rows.values(), HEADER_WITHIN):
            if len(cells) > 1 and any(map(is_name, cells)):
                is_tight = cells[1] and grid.separator.join(cells[:2]) in top
                is_even = most(len(row) == len(cells) for row in grid.rows.values())
                is_likely = is_table or grid.separator == "\t" or id_column(cells)
                if is_tight or (is_even and is_likely) or grid in dividing:
                    return grid, []
    if dividing and (is_table or dividing[0].separator == "\t"):
        return dividing[0], []
    by_tabs, *others = grids
    for grid in others if suffix == ".csv" else dividing:
        widths = set(map(len, grid.rows.values()))
        has_ids = most(re.fullmatch(r"\S*\d\S*", first) for first, *_ in grid.rows.values())
        if grid in dividing or (not grid.fault and len(widths) == 1 and widths != {1}):
            if has_ids:
                return grid, []
            raise InputError(_doubt(name, grid, layout))
    if is_table:
        return by_tabs, []
    return _unquoted(name, plain, by_tabs, is_name, layout)


def _unquoted(
    name: str, plain: Grid, by_tabs: Grid, is_name: Callable[[str], bool], layout: Layout
) -> tuple[Grid, list[str]]:
    """R puts quotes around every line, and Excel around those with a comma or a quote."""
    lines = [line for (line,) in plain.rows.values()]
    quoted = [line for line in lines if line.startswith('"')]
    if not quoted or not all(map(_QUOTED_CELL.fullmatch, quoted)):
        return plain, []
    if any(is_name(line[1:-1]) or re.search(r'""\w', line) for line in quoted):
        return by_tabs, []
    if len(lines) > 1 and quoted in (lines, [line for line in lines if "," in line]):
        keep = layout.remedy("separator", "; {} none keeps them", "")
        return by_tabs, [f"the quotes around lines of {name} were taken for Excel's or R's{keep}"]
    return plain, []


def _divides_most(separator: str, lines: Sequence[str], is_table: bool) -> bool:
    """A table's last column may be empty in all rows but one."""
    divided = [_divides(separator, line) for line in lines]
    ended = [is_table and line.endswith(separator) for line in lines]
    return any(divided) and most(map(any, zip(divided, ended, strict=True)))


def _divides(separator: str, line: str) -> bool:
    """In prose, a comma is followed by a space or a closing quote, or groups thousands."""
    if separator == "\t":
        return "\t" in line
    unquoted = re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "_", line)
    return re.search(rf"{separator}[^\s”’']", unquoted) is not None


def _doubt(name: str, grid: Grid, layout: Layout) -> str:
    mark = _NAMES[grid.separator]
    number = next((n for n, cells in grid.rows.items() if len(cells) > 1), 1)
    remedy = layout.remedy(
        "separator",
        f"say which with {{0}} {mark} or {{0}} none",
        "give a table a header, or save a list as plain text",
    )
    return f"row {number} of {name} has a {mark}, which may divide columns or be text; {remedy}"
