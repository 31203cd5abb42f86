"""Whether a text's commas, semicolons and tabs divide columns, or belong to its sentences."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import PurePath

from contrasent.core.errors import InputError
from contrasent.files.grids.formats import SEPARATORS, lines_of
from contrasent.files.grids.grid import Grid
from contrasent.files.layout import Layout
from contrasent.files.tables import HEADER_WITHIN, most
from contrasent.schemas.columns import id_column

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_QUOTED_CELL = re.compile(r'"([^"]|""|\\")*"')
_NAMES = {mark: name for name, mark in SEPARATORS.items()}


def choose_grid(
    text: str,
    name: str,
    grids: Sequence[Grid],
    is_name: Callable[[str], bool],
    layout: Layout,
) -> tuple[Grid, list[str]]:
    """One of the text's `grids`, or its plain lines, with any warning.

    Text stays plain unless it has tabs, a name such as list.csv, or a header, which is a row
    with a cell that `is_name`, or has quotes that only a program would write.
    """
    plain = lines_of(text)
    lines = [line for (line,) in plain.rows.values()]
    suffix = PurePath(name).suffix.lower()
    is_table = suffix in _TABLE_SUFFIXES or layout.column not in (None, "1")
    dividing = [g for g in grids if most(_divides(g.separator, line) for line in lines)]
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
    if not is_table:
        doubts = [_doubt(name, grid, layout) for grid in dividing[:1]]
        quoted = [line for line in lines if line.startswith('"')]
        if not quoted or not all(map(_QUOTED_CELL.fullmatch, quoted)):
            return plain, doubts
        if any(is_name(line[1:-1]) or re.search(r'""\w', line) for line in quoted):
            return by_tabs, []
        number = next(n for n, (line,) in plain.rows.items() if line == quoted[0])
        remedy = layout.remedy("separator", "give {} tab", "save the file as CSV")
        kept = f"line {number} of {name} is in quotes; if Excel or R added them, {remedy}"
        return plain, [*doubts, kept]
    for grid in others if suffix == ".csv" else ():
        widths = set(map(len, grid.rows.values()))
        if not grid.fault and len(widths) == 1 and widths != {1}:
            if most(re.fullmatch(r"\S*\d\S*", first) for first, *_ in grid.rows.values()):
                return grid, []
            raise InputError(_doubt(name, grid, layout))
    return by_tabs, []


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
