"""Finding the column of sentences or of words, in a file that may lack a header, or be text."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from contrasent.core.errors import InputError
from contrasent.files.grids import Grid, grids_of, text_of
from contrasent.files.layout import Layout
from contrasent.files.numbers import is_number
from contrasent.files.separators import choose_grid
from contrasent.files.tables import (
    HEADER_WITHIN,
    LackingColumnError,
    Table,
    listed,
    most,
    name_key,
    parse_table,
    table_in,
    unread,
)
from contrasent.schemas.columns import id_column

_STOP = re.compile(r"[.!?…。]\W*$")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
_MISSING = ("NA", "N/A", "n/a", "NaN", "nan")
_SUMMARIES = ("Total", "TOTAL", "Sum", "Mean", "Average")
_TITLE_LINES = 3  # the most that plain text can have above a header


@dataclass(frozen=True)
class Subject:
    """What is sought: the headers that it goes by, best first, and what its cells look like."""

    names: Sequence[str]
    fits: Callable[[str], object]
    is_surely: Callable[[str], object]  # as a title would not be

    def is_name(self, cell: str) -> bool:
        return name_key(cell) in self.names

    def fills(self, rows: Iterable[Sequence[str]], place: int) -> bool:
        return most(self.fits(row[place]) for row in rows if any(row[place : place + 1]))


def _is_word(cell: str) -> bool:
    return len(cell.split()) == 1 and _LETTER.search(cell) is not None


_OF_SENTENCES = "sentence text stimulus prefix seed_sentence sentence_text sentences stimuli"
SENTENCES = Subject(_OF_SENTENCES.split(), lambda cell: len(cell.split()) > 1, _STOP.search)
WORDS = Subject(["word", "spelling", "token", "words"], _is_word, _is_word)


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
    headers = {n: _named_header(grid, subject, layout) for n, grid in enumerate(grids)}
    named = {n: header for n, header in headers.items() if header is not None}
    candidates = [grids[n] for n in named] or [grid for grid in grids if grid.rows]
    if not candidates:
        raise InputError(f"{name} is empty; write one {subject.names[0]} a line")
    grid = candidates[0]
    header = named[min(named)] if named else _other_header(grid, name, subject, layout)
    table, place = column_in(table_in(grid, name, header), subject, layout)
    if header is None:
        table = _untitled(table, place)
        warnings += [] if layout.header is False else _doubts(grid, table, place, subject)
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


def _named_header(grid: Grid, subject: Subject, layout: Layout) -> int | None:
    """The widest row near the top that names the subject, above a column of such entries."""
    if grid.form == "records":
        return 0
    if grid.form == "values" or layout.header is False:
        return None
    top = list(islice(grid.rows.items(), HEADER_WITHIN))
    found = []
    for above, (number, cells) in enumerate(top):
        for place in (place for place, cell in enumerate(cells) if subject.is_name(cell)):
            peers = [row for _, row in top[:above] if _width(row) == _width(cells)]
            is_entry = any(subject.is_surely(cell) for row in peers for cell in row[place:][:1])
            below = [row for _, row in top[above + 1 :]]
            is_entry |= bool(peers) and not below
            if subject.fits(cells[place]):  # as the word "word" does
                is_entry |= grid.form == "lines" or any(map(is_number, cells))
            if grid.form == "lines" and above:
                is_entry |= above > _TITLE_LINES or not _has(_STOP, below, place)
            is_header = layout.header or not is_entry or _heads_numbers(cells, below, subject)
            if is_header and _heads(below, place, subject):
                found.append((-_width(cells), subject.names.index(name_key(cells[place])), number))
    if not found:
        return None
    widest = [one for one in found if one[0] == min(found)[0]]
    # Of a title and a header of one cell each, the better name is the header.
    return min(widest)[2] if widest[0][0] == -1 else widest[0][2]


def _heads(rows: Sequence[Sequence[str]], place: int, subject: Subject) -> bool:
    """A column that is named so may hold numbers or labels, with the entries in another."""
    if subject.fills(rows, place) or _has(_STOP, rows, place):
        return True
    others = [p for p in range(max(map(len, rows), default=0)) if subject.fills(rows, p)]
    return not any(_has(_DIGIT, rows, place) or _has(_STOP, rows, other) for other in others)


def _heads_numbers(
    cells: Sequence[str], rows: Sequence[Sequence[str]], subject: Subject
) -> bool | None:
    """Whether the row has names where those below have numbers. None if they have none."""
    votes = [
        _LETTER.search(cell) and not (_DIGIT.search(cell) and _has(_LETTER, rows, place))
        for place, cell in enumerate(cells)
        if cell not in ("", *_MISSING)
        and not subject.fills(rows, place)
        and _has(_DIGIT, rows, place)
    ]
    return all(votes) if votes else None


def _other_header(grid: Grid, name: str, subject: Subject, layout: Layout) -> int | None:
    """The first row that is no title, if it is unlike those below."""
    widths = sorted(map(_width, grid.rows.values()))
    least = min(2, widths[len(widths) // 2])
    number, first = next((n, r) for n, r in grid.rows.items() if _width(r) + (not r[0]) >= least)
    if layout.header is not None or grid.form in ("lines", "values"):
        return number if layout.header else None
    below = [row for n, row in grid.rows.items() if n > number]
    own = [cell for place, cell in enumerate(first) if subject.fills(below, place)]
    others = [cell for cell in first if cell not in own]
    if any(map(_STOP.search, own)):
        return None
    heads_numbers = _heads_numbers(first, below, subject)
    has_stops = most(any(map(_STOP.search, row)) for row in below)
    longest = max((len(cell.split()) for cell in own), default=0)
    has_name = longest <= 3 and any(subject.is_name(w) for cell in own for w in cell.split())
    is_short = has_name or longest <= (3 if has_stops else 1)
    # R and pandas leave the column of row numbers without a name.
    if id_column(others) or heads_numbers or (not first[0] and _has(_DIGIT, below, 0)):
        if has_stops or is_short or longest == 2:
            return number
    elif not own or not is_short or any(map(subject.is_surely, own)):
        return None
    elif len(own) > 1 or heads_numbers is False:
        return number if len(own) > 1 else None
    remedy = layout.remedy(
        "header", "say which with {} or --no-header", f"put the header {subject.names[0]!r} on top"
    )
    raise InputError(f"row {number} of {name}, {listed(first)}, may be a header or not; {remedy}")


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
        if (place := table.find(name)) is not None and _heads(rows, place, subject):
            return place
    filled = [place for place in places if any(row[place] for row in rows)]
    fitting = [place for place in filled if subject.fills(rows, place)] or filled or [0]
    is_text = table.unit == "line" or any(_LETTER.search(row[fitting[0]]) for row in rows)
    if len(fitting) == 1 and is_text:
        return fitting[0]
    noun, (number, first) = subject.names[0], next(iter(table.rows.items()))
    choices = ", ".join(f"{table.header[p] or p + 1} ({first[p][:30]!r})" for p in fitting[:6])
    remedy = layout.remedy("column", "choose one with {}", f"give one the header {noun!r}")
    raise InputError(
        f"in row {number} of {table.name}, the {noun} may be in any of the columns {choices}; "
        f"{remedy}"
    )


def _untitled(table: Table, place: int) -> Table:
    """Without the rows on top that have only a first cell, where the entries are in another."""
    start = next((n for n, row in table.rows.items() if any(row[1:])), 0)
    title = [row for n, row in table.rows.items() if n < start]
    if not place or not 0 < len(title) <= _TITLE_LINES:
        return table
    return table.having(range(start, max(table.rows) + 1)).titled(title[0], start)


def _doubts(grid: Grid, table: Table, place: int, subject: Subject) -> Iterable[str]:
    """About the first rows of a table without a header."""
    first, *below = table.rows.values()
    if subject is WORDS:  # any word could be a header, but for one with its number beside it
        is_odd = grid.form in ("sheet", "delimited") and not any(map(is_number, first))
    else:
        is_odd = len(below) > 1 and _has(_STOP, below, place) and not _STOP.search(first[place])
    noun = subject.names[0]
    for number, row in islice(table.rows.items(), _TITLE_LINES):
        if subject.is_name(row[place]) or (is_odd and row is first):
            yield f"{table.origin(number)}, {row[place][:40]!r}, was read as a {noun}, not a header"


def _has(mark: re.Pattern[str], rows: Iterable[Sequence[str]], place: int) -> bool:
    return most(mark.search("".join(row[place : place + 1])) for row in rows)


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
