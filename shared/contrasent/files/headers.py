"""Telling a header, and a title above it, from the entries of a list."""

from collections.abc import Iterable, Sequence
from itertools import islice

from contrasent.core.errors import InputError
from contrasent.files.grids.grid import Grid
from contrasent.files.layout import Layout
from contrasent.files.numbers import is_number
from contrasent.files.subjects import DIGIT, LETTER, STOP, WORDS, Subject, heads, mostly
from contrasent.files.tables import (
    HEADER_WITHIN,
    Table,
    listed,
    most,
    name_key,
)
from contrasent.schemas.columns import id_column

_MISSING = ("NA", "N/A", "n/a", "NaN", "nan")
_TITLE_LINES = 3  # the most that plain text can have above a header


def named_header(grid: Grid, subject: Subject, layout: Layout) -> int | None:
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
                is_entry |= above > _TITLE_LINES or not mostly(STOP, below, place)
            is_header = layout.header or not is_entry or _heads_numbers(cells, below, subject)
            if is_header and heads(below, place, subject):
                found.append((-_width(cells), subject.names.index(name_key(cells[place])), number))
    if not found:
        return None
    widest = [one for one in found if one[0] == min(found)[0]]
    # Of a title and a header of one cell each, the better name is the header.
    return min(widest)[2] if widest[0][0] == -1 else widest[0][2]


def other_header(grid: Grid, name: str, subject: Subject, layout: Layout) -> int | None:
    """The first row that is no title, if it is unlike those below."""
    widths = sorted(map(_width, grid.rows.values()))
    least = min(2, widths[len(widths) // 2])
    number, first = next((n, r) for n, r in grid.rows.items() if _width(r) + (not r[0]) >= least)
    if layout.header is not None or grid.form in ("lines", "values"):
        return number if layout.header else None
    below = [row for n, row in grid.rows.items() if n > number]
    own = [cell for place, cell in enumerate(first) if subject.fills(below, place)]
    others = [cell for cell in first if cell not in own]
    if any(map(STOP.search, own)):
        return None
    heads_numbers = _heads_numbers(first, below, subject)
    has_stops = most(any(map(STOP.search, row)) for row in below)
    longest = max((len(cell.split()) for cell in own), default=0)
    has_name = longest <= 3 and any(subject.is_name(w) for cell in own for w in cell.split())
    is_short = has_name or longest <= (3 if has_stops else 1)
    # R and pandas leave the column of row numbers without a name.
    if id_column(others) or heads_numbers or (not first[0] and mostly(DIGIT, below, 0)):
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


def untitled(table: Table, place: int) -> Table:
    """Without the rows on top that have only a first cell, where the entries are in another."""
    start = next((n for n, row in table.rows.items() if any(row[1:])), 0)
    title = [row for n, row in table.rows.items() if n < start]
    if not place or not 0 < len(title) <= _TITLE_LINES:
        return table
    return table.having(range(start, max(table.rows) + 1)).titled(title[0], start)


def header_doubts(grid: Grid, table: Table, place: int, subject: Subject) -> Iterable[str]:
    """About the first rows of a table without a header."""
    first, *below = table.rows.values()
    if subject is WORDS:  # any word could be a header, but for one with its number beside it
        is_odd = grid.form in ("sheet", "delimited") and not any(map(is_number, first))
    else:
        is_odd = len(below) > 1 and mostly(STOP, below, place) and not STOP.search(first[place])
    noun = subject.names[0]
    for number, row in islice(table.rows.items(), _TITLE_LINES):
        if subject.is_name(row[place]) or (is_odd and row is first):
            yield f"{table.origin(number)}, {row[place][:40]!r}, was read as a {noun}, not a header"


def _heads_numbers(
    cells: Sequence[str], rows: Sequence[Sequence[str]], subject: Subject
) -> bool | None:
    """Whether the row has names where those below have numbers. None if they have none."""
    votes = [
        LETTER.search(cell) and not (DIGIT.search(cell) and mostly(LETTER, rows, place))
        for place, cell in enumerate(cells)
        if cell not in ("", *_MISSING)
        and not subject.fills(rows, place)
        and mostly(DIGIT, rows, place)
    ]
    return all(votes) if votes else None


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
