"""Finding the column of sentences or of words, in a file that may lack a header, or be text."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from contrasent.core.errors import InputError
from contrasent.files.grids import Grid, grids_of, text_of
from contrasent.files.layout import Layout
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

_STOP = re.compile(r"[.!?…]\W*$")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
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
        return table, table.place(layout.column)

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
    table = table_in(grid, name, header)
    place = _place(table, subject, layout)
    warnings += [*unread(candidates, name, layout), *_doubts(grid, header, table, place, subject)]
    return table.warning(*warnings), place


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
            if subject.fits(cells[place]):  # as the word "word" does
                is_entry |= grid.form == "lines" or any(map(str.isdecimal, cells))
            is_entry |= grid.form == "lines" and above > _TITLE_LINES
            below = [row for _, row in top[above + 1 :]]
            is_header = layout.header or not is_entry or _heads_numbers(cells, below, subject)
            if is_header and _heads(below, place, subject):
                found.append((-_width(cells), subject.names.index(name_key(cells[place])), number))
    if not found:
        return None
    widest = [one for one in found if one[0] == min(found)[0]]
    # Of a title and a header of one cell each, the better name is the header.
    return min(widest)[2] if widest[0][0] == -1 else widest[0][2]


def _heads(rows: Sequence[Sequence[str]], place: int, subject: Subject) -> bool:
    """A column that is named so may hold numbers, with the entries in another."""
    places = range(max(map(len, rows), default=0))
    return subject.fills(rows, place) or not any(subject.fills(rows, other) for other in places)


def _heads_numbers(
    cells: Sequence[str], rows: Sequence[Sequence[str]], subject: Subject
) -> bool | None:
    """Whether the row has words where those below have numbers. None if they have none."""
    own = [
        cell
        for place, cell in enumerate(cells)
        if not subject.fills(rows, place)
        and most(_DIGIT.search("".join(row[place : place + 1])) for row in rows)
    ]
    return all(_LETTER.search(cell) and not _DIGIT.search(cell) for cell in own) if own else None


def _other_header(grid: Grid, name: str, subject: Subject, layout: Layout) -> int | None:
    """The first row that is no title, if it is unlike those below."""
    widths = sorted(map(_width, grid.rows.values()))
    least = min(2, widths[len(widths) // 2])
    number, first = next((n, row) for n, row in grid.rows.items() if _width(row) >= least)
    if layout.header is not None or grid.form in ("lines", "values"):
        return number if layout.header else None
    below = [row for n, row in grid.rows.items() if n > number]
    own = [cell for place, cell in enumerate(first) if subject.fills(below, place)]
    heads_numbers = _heads_numbers(first, below, subject)
    if id_column(first) or heads_numbers:
        return None if any(map(_STOP.search, own)) else number
    has_stops = most(any(map(_STOP.search, row)) for row in below)
    is_short = all(len(cell.split()) <= (3 if has_stops else 1) for cell in own)
    if not own or not is_short or any(map(subject.is_surely, own)):
        return None
    if len(own) > 1 or heads_numbers is False:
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


def _doubts(
    grid: Grid, header: int | None, table: Table, place: int, subject: Subject
) -> Iterable[str]:
    noun, last = subject.names[0], max(table.rows)
    if len(table.header) > 1 and table.rows[last][place] in ("Total", "TOTAL", "Sum"):
        yield f"{table.origin(last)}, {table.rows[last][place]!r}, was read as a {noun}"
    if header is None:
        for number, row in islice(table.rows.items(), _TITLE_LINES):
            if subject.is_name(row[place]):
                yield f"{table.origin(number)}, {row[place]!r}, was read as a {noun}, not a header"
        return
    if title := [cells for number, cells in grid.rows.items() if number < header]:
        start = next(filter(None, title[0]))[:40]
        yield f"what is above {table.origin(header)} was skipped as a title: {start!r}"
    if not subject.is_name(table.header[place]):
        yield f"the {noun}s of {table.name} were read from its column {table.header[place]!r}"
    elif len(table.header) == 1 and (subject.fits(table.header[0]) or grid.form == "lines"):
        yield f"{table.origin(header)}, {table.header[0]!r}, was read as a header, not a {noun}"


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
