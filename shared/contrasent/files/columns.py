"""Finding the column of sentences or of words, in a file that may lack a header, or be text."""

from contrasent.core.errors import InputError
from contrasent.files.grids.formats import grids_of, text_of
from contrasent.files.headers import header_doubts, named_header, other_header, untitled
from contrasent.files.layout import Layout
from contrasent.files.separators import choose_grid
from contrasent.files.subjects import LETTER, Subject, heads
from contrasent.files.tables import (
    LackingColumnError,
    Table,
    parse_table,
    table_in,
    unread,
)

_SUMMARIES = ("Total", "TOTAL", "Sum", "Mean", "Average")


def find_column(data: bytes, name: str, subject: Subject, layout: Layout) -> tuple[Table, int]:
    """The file as a table, and the subject's place in it. What was guessed is in its warnings."""
    if layout.column is not None and not layout.column.isdecimal():
        if layout.header is False:
            raise InputError("with --no-header, columns have no names; give --column a number")
        try:
            table = parse_table(data, name, [layout.column], layout)
        except LackingColumnError as error:
            remedy = layout.remedy("column", "give {} one of these, or a number", "rename it")
            raise InputError(f"{error.cause}; {remedy}") from error
        return column_in(table, subject, layout)

    grids, warnings = list(grids_of(data, name, layout)), list[str]()
    if len(grids) > 1 and grids[0].form == "delimited":
        grid, warnings = choose_grid(text_of(data, name), name, grids, subject.is_name, layout)
        grids = [grid]
    headers = {n: named_header(grid, subject, layout) for n, grid in enumerate(grids)}
    named = {n: header for n, header in headers.items() if header is not None}
    candidates = [grids[n] for n in named] or [grid for grid in grids if grid.rows]
    if not candidates:
        raise InputError(f"{name} is empty; write one {subject.names[0]} a line")
    grid = candidates[0]
    header = named[min(named)] if named else other_header(grid, name, subject, layout)
    table, place = column_in(table_in(grid, name, header), subject, layout)
    if header is None:
        table = untitled(table, place)
        warnings += [] if layout.header is False else header_doubts(grid, table, place, subject)
    elif layout.header is None and len(table.header) == 1:
        only, noun = table.header[0], subject.names[0]
        if subject.is_name(only) and (subject.fits(only) or grid.form == "lines"):
            warnings += [f"{table.origin(header)}, {only!r}, was read as a header, not a {noun}"]
    return table.warning(*warnings, *unread(candidates, name, layout)), place


def column_in(table: Table, subject: Subject, layout: Layout) -> tuple[Table, int]:
    """The table, with warnings about the subject's column, and that column's place."""
    place, noun = _place(table, subject, layout), subject.names[0]
    name, cells = table.header[place], {n: row[place] for n, row in table.rows.items()}
    if layout.column is None and name and not subject.is_name(name):
        table = table.warning(f"the {noun}s of {table.name} were read from its column {name!r}")
    odd = [n for n, cell in cells.items() if cell == "NA" and not subject.fits(cell)][:1]
    if len(table.header) > 1 and cells[max(cells)] in _SUMMARIES:
        odd.append(max(cells))
    table = table.warning(*(f"{table.origin(n)}, {cells[n]!r}, was read as a {noun}" for n in odd))
    if broken := [n for n, cell in cells.items() if "\n" in cell or "\r" in cell]:
        table = table.warning(f"the lines in {table.origin(broken[0])} were read as one {noun}")
    return table, place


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
            return place
    filled = [place for place in places if any(row[place] for row in rows)]
    fitting = [place for place in filled if subject.fills(rows, place)] or filled or [0]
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
