"""Finding the column of sentences or of words, in a file that may lack a header, or be text."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import PurePath

from contrasent.core.columns import id_column
from contrasent.core.errors import InputError
from contrasent.io import tables
from contrasent.io.cells import LETTER, STOP, most, word_count
from contrasent.io.contents import SENTENCES, WORDS, Kind, is_sparse, refuse_running_text
from contrasent.io.formats import SEPARATORS, read_grids, read_tables
from contrasent.io.headers import TITLE_LINES, is_odd_entry, named_header, other_header
from contrasent.io.platforms import by_trial
from contrasent.io.tables import Grid, LackingColumnError, Table
from contrasent.io.text import DATA, File, InMemory, Layout, Limit, read_bytes

Found = tuple[Table, int]  # with the place of its entries. What was guessed is in its warnings

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_QUOTED_CELL = re.compile(r'"(?:[^"]|""|\\")*"')
_SUMMARY = re.compile(
    r"((Grand )?Totals?|TOTALS?|Sum|SUM|Mean|MEAN|Average|AVERAGE|Median|SD|Summe|Gesamt):?"
)
_NOTES = re.compile(
    r"\b(read.?me|about|notes?|info(rmation)?|instructions?|legend|codebook|cover|licen[cs]e"
    r"|overview|description|hinweise|anleitung)\b",
    re.IGNORECASE,
)


def find_columns(file: File, kind: Kind, limit: Limit, layout: Layout) -> list[Found]:
    """The file as a table, or each of its sheets that has such entries."""
    if layout.column is not None and not layout.column.isdecimal():
        if layout.header is False:
            raise InputError("with `header=False`, columns have no names; give `column` a number")
        found = read_tables(file, [layout.column], limit, layout)
        return [_column_in(table, kind, layout) for table in found]
    grids = read_grids(file, limit, layout)
    if not any(grid.rows for grid in grids):
        faults = (grid.fault for grid in reversed(grids) if grid.fault)
        raise InputError(next(faults, f"{file} is empty; write one {kind.noun} a line"))
    if grids[0].form == "sheet":
        return _in_sheets([grid for grid in grids if grid.rows or grid.fault], kind, layout)
    return [_in_grid(grids[0] if len(grids) == 1 else _reading(grids, kind, layout), kind, layout)]


def find_responses(file: File, names: Sequence[str], layout: Layout) -> Found:
    file = InMemory(str(file), read_bytes(file, DATA.size))  # standard input can be read only once
    try:  # the responses' names help to tell which sheet it is
        named = read_tables(file, [layout.column or SENTENCES.noun, *names], DATA, layout)
        return _column_in(tables.only_one(named, file.name, layout), SENTENCES, layout)
    except LackingColumnError:
        found, places = zip(*find_columns(file, SENTENCES, DATA, layout), strict=True)
        return tables.only_one(found, file.name, layout), places[0]


def _column_in(table: Table, kind: Kind, layout: Layout) -> Found:
    """Of a table whose header is known, the rows that are entries."""
    place = _place(table, kind, layout)
    name, table = table.header[place], _without_summary(by_trial(table, [place]), place, kind)
    if not table.rows:
        raise InputError(f"{table.name} has no {kind.noun} in its column {name!r}; choose another")
    if kind is not WORDS:
        refuse_running_text(table, place)
    if layout.column is None and name and len(table.header) > 1 and not kind.is_name(name):
        told = f"the {kind.noun}s of {table.name} were read from its column {name!r}"
        table = table.warning(told)
    if broken := [n for n, cell in table.cells(place).items() if "\n" in cell or "\r" in cell]:
        told = f"the lines in {table.origin(broken[0])} were read as one {kind.noun}"
        table = table.warning(told)
    return table, place


def _reading(readings: Sequence[Grid], kind: Kind, layout: Layout) -> Grid:
    """Whether a text's commas, semicolons and tabs divide columns, or belong to its sentences.

    Text stays plain unless it has tabs, a name such as list.csv, ids, a usual header, or quotes
    that only a program would write.
    """
    *grids, plain = readings
    if known := [grid for grid in grids if grid.header_row is not None]:
        return max(known, key=lambda grid: len(grid.rows[grid.header_row or 0]))
    lines = [line for (line,) in islice(plain.rows.values(), 500)]
    suffix = PurePath(plain.name).suffix.lower()
    is_table = suffix in _TABLE_SUFFIXES or layout.column not in (None, "1")
    dividing = [grid for grid in grids if _divides_most(grid.separator, lines, is_table)]
    top = "\n".join(lines[: tables.HEADER_WITHIN]).replace('"', "")
    for grid in grids:
        for cells in grid.top.values():
            if len(cells) > 1 and any(map(kind.is_name, cells)):
                is_tight = cells[1] and grid.separator.join(cells[:2]) in top
                is_even = most(len(row) == len(cells) for row in grid.rows.values())
                is_likely = is_table or grid.separator == "\t" or id_column(cells)
                if is_tight or (is_even and is_likely) or grid in dividing:
                    return grid
    if dividing and (is_table or dividing[0].separator == "\t"):
        return dividing[0]
    by_tabs, *others = grids
    for grid in others if suffix == ".csv" else dividing:
        widths = set(map(len, grid.rows.values()))
        if grid in dividing or (not grid.fault and len(widths) == 1 and widths != {1}):
            if most(re.fullmatch(r"\S*\d\S*", first) for first, *_ in grid.rows.values()):
                return grid  # whose rows begin with ids
            raise _doubt(grid, layout)
    return by_tabs if is_table else _unquoted(plain, by_tabs, kind, layout)


def _divides_most(separator: str, lines: Sequence[str], is_table: bool) -> bool:
    """In prose, a comma is followed by a space or a closing quote, or groups thousands."""
    if separator == "\t":
        return most("\t" in line for line in lines)
    unquoted = (re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "_", line) for line in lines)
    divided = [re.search(rf"{separator}[^\s”’']", line) for line in unquoted]
    # A table's last column may be empty in all rows but one.
    ended = [is_table and line.endswith(separator) for line in lines]
    return any(divided) and most(map(any, zip(divided, ended, strict=True)))


def _doubt(grid: Grid, layout: Layout) -> InputError:
    mark = next(name for name in SEPARATORS if SEPARATORS[name] == grid.separator)
    row = grid.origin(next((n for n, cells in grid.rows.items() if len(cells) > 1), 1))
    choice = f'say which with `{{0}}="{mark}"` or `{{0}}="none"`'
    in_file = "give a table a header, or save a list as plain text"
    remedy = layout.remedy("separator", choice, in_file)
    return InputError(f"{row} has a {mark}, which may divide columns or be text; {remedy}")


def _unquoted(plain: Grid, by_tabs: Grid, kind: Kind, layout: Layout) -> Grid:
    """R puts quotes around every line, and Excel around those with a comma or a quote."""
    lines = [line for (line,) in plain.rows.values()]
    quoted = [line for line in lines if line.startswith('"')]
    if not quoted or not all(map(_QUOTED_CELL.fullmatch, quoted)):
        return plain
    if any(kind.is_name(line[1:-1]) or re.search(r'""\w', line) for line in quoted):
        return by_tabs
    if len(lines) > 1 and quoted in (lines, [line for line in lines if "," in line]):
        told = f"the quotes around lines of {plain.name} were taken for Excel's or R's"
        return by_tabs.warning(told + layout.remedy("separator", '; `{}="none"` keeps them'))
    return plain


def _in_sheets(sheets: Sequence[Grid], kind: Kind, layout: Layout) -> list[Found]:
    def is_headed(grid: Grid) -> bool:
        """Whether it has entries under a usual header, or a fault that may hide them."""
        header = named_header(grid, kind, layout)
        return not grid.rows if header is None else bool(grid.fault) or max(grid.rows) > header

    named = list(filter(is_headed, sheets))
    holding = (grid for grid in sheets if not _NOTES.search(grid.sheet) and _holds(grid, kind))
    chosen = [grid for grid in named if not _NOTES.search(grid.sheet)] or named
    try:
        chosen = list(tables.named_apart(chosen or [next(holding, sheets[0])]))
        found, places = zip(*(_in_grid(grid, kind, layout) for grid in chosen), strict=True)
    except InputError as error:
        if len(sheets) == 1:
            raise
        remedy = tables.choose_sheet(layout)
        raise InputError(f"{error}. It has several sheets; {remedy}") from error
    return list(zip(tables.told_of_sheets(found, sheets, layout), places, strict=True))


def _holds(sheet: Grid, kind: Kind) -> bool:
    """Whether it is one of entries, and not of notes or of numbers."""
    rows = list(sheet.rows.values())
    if kind is WORDS:
        return max(map(len, rows)) == 1 and len(rows) > 1 and kind.fills(rows, 0)

    def is_entry(cell: str) -> object:
        return (kind.fits(cell) and STOP.search(cell)) or (word_count(cell) > 2 and len(rows) > 1)

    return most(any(map(is_entry, row)) for row in rows[1:] or rows)


def _in_grid(grid: Grid, kind: Kind, layout: Layout) -> Found:
    if grid.fault:
        raise InputError(grid.fault)
    if (header := named_header(grid, kind, layout)) is None:
        header = other_header(grid, kind, layout)
    table, place = _column_in(tables.table_in(grid, header), kind, layout)
    # A title has only a first cell, so it can be told if the entries are in another.
    start = next((n for n, row in table.rows.items() if any(row[1:])), 0)
    if header is None and place and sum(n < start for n in table.rows) <= TITLE_LINES:
        table = table.without_title(start)
    if layout.header is not None or grid.header_row is not None:
        return table, place
    if header is None and is_odd_entry(table, place, kind):
        number, skip = min(table.rows), layout.remedy("header", "; `{}=True` skips it")
        first = f"{table.origin(number)}, {table.rows[number][place][:40]!r}"
        return table.warning(f"{first}, was read as a {kind.noun}, not a header{skip}"), place
    name, *others = table.header
    may_be_entry = kind.fits(name) or grid.form == "lines" or not kind.is_name(name)
    if header is not None and may_be_entry and not others:
        told = f"{table.origin(header)}, {name!r}, was read as a header, not a {kind.noun}"
        return table.warning(told + layout.remedy("header", "; `{}=False` keeps it")), place
    return table, place


def _without_summary(table: Table, place: int, kind: Kind) -> Table:
    """Without the last rows, if they are such as Total and Mean."""

    def is_summary(number: int) -> object:
        filled = list(filter(None, row := table.rows[number]))
        return len(filled) > 1 and _SUMMARY.fullmatch(row[place] or filled[0])

    last = set(takewhile(is_summary, reversed(table.rows)))
    entries = table.column(place)[: -len(last)]
    if not entries or (kind is WORDS and not most(map(str.islower, entries))):
        return table
    told = f"from {table.origin(min(last))} on, the rows were skipped as a summary"
    return table.without(last).warning(told)


def _place(table: Table, kind: Kind, layout: Layout) -> int:
    places, rows = range(len(table.header)), list(table.rows.values())
    if layout.column is not None:
        if (place := table.find(layout.column)) is None:
            place = int(layout.column[:9]) - 1
        if place not in places:
            remedy = layout.remedy("column", f"give `{{}}` 1 to {len(places)}")
            raise InputError(f"{table.name} has no column {layout.column[:50]}; {remedy}")
        return place
    for place in map(table.find, kind.names):
        if place is not None and kind.may_be_in(rows, place):
            is_numbered = len(places) > 1 and most(map(str.isdecimal, table.column(place)))
            if not is_numbered:
                return place
    filled = [place for place in places if any(row[place] for row in rows)]
    counts = {p: sum(map(bool, table.column(p))) for p in filled if kind.fills(rows, p)}
    fullest = max(counts.values(), default=0)
    fitting = [place for place, count in counts.items() if 2 * count > fullest]
    if kind is not WORDS and (not fitting or is_sparse(table.column(fitting[0]))):
        for place in filled[:50]:  # to name their column would be no remedy
            refuse_running_text(table, place)
    fitting = fitting or filled or [0]
    is_text = table.unit == "line" or any(map(LETTER.search, table.column(fitting[0])))
    if len(fitting) == 1 and is_text:
        return fitting[0]
    choices = ", ".join(f"{table.header[p] or p + 1} ({rows[0][p][:30]!r})" for p in fitting[:6])
    remedy = layout.remedy("column", "choose one with `{}`", f"give one the header {kind.noun!r}")
    cause = f"the {kind.noun} may be in any of the columns {choices}"
    raise InputError(f"in row {min(table.rows)} of {table.name}, {cause}; {remedy}")
