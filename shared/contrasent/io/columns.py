"""Finding the column of sentences or of words, in a file that may lack a header, or be text."""

import re
from collections.abc import Sequence
from itertools import takewhile

from contrasent.core.errors import InputError
from contrasent.io.events import by_trial
from contrasent.io.grids.formats import grids_of
from contrasent.io.grids.grid import Grid
from contrasent.io.headers import is_odd_entry, named_header, other_header, untitled
from contrasent.io.layout import Layout
from contrasent.io.limits import Limit
from contrasent.io.running_text import refuse_pieces
from contrasent.io.separators import choose_grid
from contrasent.io.subjects import (
    LETTER,
    STOP,
    WORDS,
    Subject,
    heads,
    is_sparse,
    word_count,
)
from contrasent.io.tables import (
    LackingColumnError,
    Table,
    choose_sheet,
    most,
    parse_tables,
    sheet_name,
    table_in,
    told_of_sheets,
)

_SUMMARY = re.compile(
    r"((Grand )?Totals?|TOTALS?|Sum|SUM|Mean|MEAN|Average|AVERAGE|Median|SD|Summe|Gesamt):?"
)
_NOTES = re.compile(
    r"\b(read.?me|about|notes?|info(rmation)?|instructions?|legend|codebook|cover|licen[cs]e"
    r"|overview|description|hinweise|anleitung)\b",
    re.IGNORECASE,
)


def find_columns(
    data: bytes, name: str, subject: Subject, limit: Limit, layout: Layout
) -> list[tuple[Table, int]]:
    """The file as a table, or each of its sheets that has the subject, and the subject's place.

    What was guessed is in the tables' warnings.
    """
    if layout.column is not None and not layout.column.isdecimal():
        if layout.header is False:
            raise InputError("with --no-header, columns have no names; give --column a number")
        try:
            tables = parse_tables(data, name, [layout.column], limit, layout)
        except LackingColumnError as error:
            remedy = layout.remedy("column", "give {} one of these, or a number", "rename it")
            raise InputError(f"{error.cause}; {remedy}") from error
        return [column_in(table, subject, layout) for table in tables]

    grids = grids_of(data, name, layout, limit)
    if not any(grid.rows for grid in grids):
        faults = (grid.fault for grid in reversed(grids) if grid.fault)
        raise InputError(next(faults, f"{name} is empty; write one {subject.names[0]} a line"))
    if grids[0].form == "sheet":
        return _in_sheets(grids, name, subject, layout)
    grid, warnings = grids[0], list[str]()
    if len(grids) > 1:
        grid, warnings = choose_grid(name, grids, subject.is_name, layout)
    table, place = _in_grid(grid, name, subject, layout)
    return [(table.warning(*warnings), place)]


def _in_sheets(
    grids: Sequence[Grid], name: str, subject: Subject, layout: Layout
) -> list[tuple[Table, int]]:
    filled = [grid for grid in grids if grid.rows or grid.fault]
    named = [grid for grid in filled if _is_headed(grid, subject, layout)]
    chosen = (
        [grid for grid in named if not _NOTES.search(grid.sheet)]
        or named
        or [next((grid for grid in filled if _holds(grid, subject)), filled[0])]
    )
    try:
        found = [_in_grid(g, sheet_name(g, name, len(chosen)), subject, layout) for g in chosen]
    except InputError as error:
        if len(filled) == 1:
            raise
        raise InputError(f"{error}. It has several sheets; {choose_sheet(layout)}") from error
    tables, places = zip(*found, strict=True)
    return list(zip(told_of_sheets(tables, filled, name, layout), places, strict=True))


def _is_headed(grid: Grid, subject: Subject, layout: Layout) -> bool:
    """Whether it has entries under a usual header, or a fault that may hide them."""
    if (header := named_header(grid, subject, layout)) is None:
        return not grid.rows
    return bool(grid.fault) or max(grid.rows) > header


def _holds(grid: Grid, subject: Subject) -> bool:
    """Whether the sheet is one of entries, and not of notes or of numbers."""
    if _NOTES.search(grid.sheet):
        return False
    rows = list(grid.rows.values())
    if subject is WORDS:
        return max(map(len, rows)) == 1 and len(rows) > 1 and subject.fills(rows, 0)

    def is_entry(cell: str) -> object:
        return (subject.fits(cell) and STOP.search(cell)) or (
            word_count(cell) > 2 and len(rows) > 1
        )

    return most(any(map(is_entry, row)) for row in rows[1:] or rows)


def _in_grid(grid: Grid, name: str, subject: Subject, layout: Layout) -> tuple[Table, int]:
    if grid.fault:
        raise InputError(grid.fault)
    header = named_header(grid, subject, layout)
    if header is None:
        header = other_header(grid, name, subject, layout)
    table, place = column_in(table_in(grid, name, header), subject, layout)
    only, noun = table.header[0], subject.names[0]
    if header is None:
        table = untitled(table, place)
        if layout.header is None and is_odd_entry(table, place, subject):
            number, skip = min(table.rows), layout.remedy("header", "; {} skips it", "")
            first = f"{table.origin(number)}, {table.rows[number][place][:40]!r}"
            table = table.warning(f"{first}, was read as a {noun}, not a header{skip}")
        return table, place
    may_be_entry = subject.fits(only) or grid.form == "lines" or not subject.is_name(only)
    if layout.header is None and len(table.header) == 1 and may_be_entry and grid.header is None:
        keep = layout.remedy("header", "; --no-header keeps it", "")
        told = f"{table.origin(header)}, {only!r}, was read as a header, not a {noun}{keep}"
        table = table.warning(told)
    return table, place


def column_in(table: Table, subject: Subject, layout: Layout) -> tuple[Table, int]:
    """The table's rows of entries, with warnings about them, and the subject's place."""
    place, noun = _place(table, subject, layout), subject.names[0]
    name, table = table.header[place], _without_summary(by_trial(table, [place]), place, subject)
    if not table.rows:
        raise InputError(f"{table.name} has no {noun} in its column {name!r}; choose another")
    if subject is not WORDS:
        refuse_pieces(table, place)
    if layout.column is None and name and len(table.header) > 1 and not subject.is_name(name):
        table = table.warning(f"the {noun}s of {table.name} were read from its column {name!r}")
    if broken := [n for n, row in table.rows.items() if "\n" in row[place] or "\r" in row[place]]:
        table = table.warning(f"the lines in {table.origin(broken[0])} were read as one {noun}")
    return table, place


def _without_summary(table: Table, place: int, subject: Subject) -> Table:
    """Without the last rows, if they are such as Total and Mean."""

    def is_summary(number: int) -> bool:
        row = table.rows[number]
        label = row[place] or next(filter(None, row), "")
        return _SUMMARY.fullmatch(label) is not None and sum(map(bool, row)) > 1

    last = list(takewhile(is_summary, reversed(table.rows)))
    entries = table.column(place)[: -len(last)]
    if not entries or (subject is WORDS and not most(map(str.islower, entries))):
        return table
    told = f"from {table.origin(last[-1])} on, the rows were skipped as a summary"
    return table.having(table.rows.keys() - last).warning(told)


def _place(table: Table, subject: Subject, layout: Layout) -> int:
    places, rows = range(len(table.header)), list(table.rows.values())
    if layout.column is not None:
        if (place := table.find(layout.column)) is None:
            place = int(layout.column[:9]) - 1
        if place not in places:
            remedy = layout.remedy("column", f"give {{}} 1 to {len(places)}", "")
            raise InputError(f"{table.name} has no column {layout.column[:50]}; {remedy}")
        return place
    for name in subject.names:
        if (place := table.find(name)) is not None and heads(rows, place, subject):
            is_numbered = len(places) > 1 and most(map(str.isdecimal, table.column(place)))
            if not is_numbered:
                return place
    filled = [place for place in places if any(row[place] for row in rows)]
    fitting = [place for place in filled if subject.fills(rows, place)]
    counts = {place: sum(map(bool, table.column(place))) for place in fitting}
    fullest = max(counts.values(), default=0)
    fitting = [place for place in fitting if 2 * counts[place] > fullest]
    if subject is not WORDS and (not fitting or is_sparse(table.column(fitting[0]))):
        for place in filled[:50]:  # to name their column would be no remedy
            refuse_pieces(table, place)
    fitting = fitting or filled or [0]
    is_text = table.unit == "line" or any(LETTER.search(row[fitting[0]]) for row in rows)
    if len(fitting) == 1 and is_text:
        return fitting[0]
    noun, (number, first) = subject.names[0], next(iter(table.rows.items()))
    choices = ", ".join(f"{table.header[p] or p + 1} ({first[p][:30]!r})" for p in fitting[:6])
    remedy = layout.remedy("column", "choose one with {}", f"give one the header {noun!r}")
    raise InputError(
        f"in row {number} of {table.name}, the {noun} may be in any of the columns {choices}; "
        f"{remedy}"
    )
