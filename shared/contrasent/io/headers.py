"""Telling a header, and a title above it, from the entries of a list."""

import re
from collections.abc import Callable, Sequence
from itertools import islice, pairwise

from contrasent.core.errors import InputError
from contrasent.io.grids.grid import HEADER_WITHIN, Grid
from contrasent.io.layout import Layout
from contrasent.io.numbering import is_marked
from contrasent.io.numbers import is_number
from contrasent.io.prefixes import has_blank
from contrasent.io.subjects import (
    DIGIT,
    LETTER,
    STOP,
    UNSPACED,
    WORDS,
    Subject,
    heads,
    mostly,
    word_count,
)
from contrasent.io.tables import MISSING, Table, listed, most, name_key
from contrasent.schemas.columns import id_column

_ITEM_ID = re.compile(r"i[0-9a-f]{8}")  # as a list of vetoes has, among its sentences
_TITLE_LINES = 3  # the most that plain text can have above a header
_LONGEST = 6  # words, of a header
_SAMPLE = 1000  # rows
_MARKS: Sequence[Callable[[str], object]] = (STOP.search, is_marked, has_blank)  # of an entry


def named_header(grid: Grid, subject: Subject, layout: Layout) -> int | None:
    """The widest row near the top that names the subject, above a column of such entries."""
    if grid.header is not None:
        return grid.header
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
                is_plain = grid.form == "lines" and cells[place].islower()
                is_entry |= is_plain or any(map(is_number, cells))
            if grid.form == "lines" and above:
                is_entry |= above > _TITLE_LINES or not mostly(STOP, below, place)
            is_header = layout.header or not is_entry or _heads_numbers(cells, below, subject)
            if is_header and heads(below, place, subject):
                found.append((-_width(cells), subject.names.index(name_key(cells[place])), number))
    if not found:
        return None
    widest = [one for one in found if one[0] == min(found)[0]]
    if widest[0][0] < -1:
        return widest[0][2]
    # Of a title and a header of one cell each, the header is next to the entries, or better named.
    numbers = {number for *_, number in widest}
    titles = {number for (number, _), (under, _) in pairwise(top) if under in numbers}
    return min(one for one in widest if one[2] not in titles)[2]


def other_header(grid: Grid, name: str, subject: Subject, layout: Layout) -> int | None:
    """The first row that is no title, if it is unlike those below."""
    widths = sorted(map(_width, grid.rows.values()))
    least = min(2, widths[len(widths) // 2])
    number, first = next((n, r) for n, r in grid.rows.items() if _width(r) + (not r[0]) >= least)
    if layout.header is False:
        return None
    if widths[-1] == 1 and subject is not WORDS and (titled := _under_title(grid, subject)):
        return titled
    if layout.header:
        return number
    below = [row for n, row in grid.rows.items() if n > number]
    if widths[-1] > 1 or not first[0]:
        is_header = _heads_table(first, below, subject)
    elif subject is WORDS:
        is_header = _is_table(grid) and bool(_heads_numbers(first, below, WORDS))
    else:
        is_header = _heads_sentences(first[0], [row[0] for row in below], subject)
        if is_header is None and not (_is_table(grid) or first[0].endswith(":")):
            is_header = False  # plain text seldom has one
    if is_header is not None:
        return number if is_header else None
    remedy = layout.remedy(
        "header", "say which with {} or --no-header", f"put the header {subject.names[0]!r} on top"
    )
    unit = "line" if grid.form == "lines" else "row"
    raise InputError(
        f"{unit} {number} of {name}, {listed(first)}, may be a header or not; {remedy}"
    )


def is_odd_entry(table: Table, place: int, subject: Subject) -> bool:
    """Whether the first entry, though it was read as one, is unlike the rest."""
    first, *below = table.column(place)
    if subject is not WORDS:
        is_lone = word_count(first) == 1 and _heads_sentences(first, below, subject) is None
        return is_lone or _lacks_their_marks(first, below)
    is_alone = table.form in ("sheet", "delimited") and len(table.header) == 1
    return is_alone and first.istitle() and len(below) > 1 and all(map(str.islower, below))


def _is_table(grid: Grid) -> bool:
    return grid.form in ("sheet", "delimited")


def _under_title(grid: Grid, subject: Subject) -> int | None:
    """The second row of a single column, if it is a header and the first is no sentence."""
    cells = [row[0] for row in islice(grid.rows.values(), HEADER_WITHIN)]
    if len(cells) < 4 or not all(map(STOP.search, cells[2:4])):
        return None
    is_titled = _heads_sentences(cells[0], cells[2:], subject) is not False
    return (
        list(grid.rows)[1] if is_titled and _heads_sentences(cells[1], cells[2:], subject) else None
    )


def _heads_table(
    first: Sequence[str], below: Sequence[Sequence[str]], subject: Subject
) -> bool | None:
    """None, here and below, if it cannot be told."""
    places = [place for place in range(len(first)) if subject.fills(below, place)]
    own = [first[place] for place in places]
    others = set(first) - set(own)
    if any(map(STOP.search, own)):
        return False
    heads_numbers = _heads_numbers(first, below, subject)
    has_stops = most(any(map(STOP.search, row)) for row in below)
    longest = max(map(word_count, own), default=0)
    has_name = longest <= 3 and any(subject.is_name(w) for cell in own for w in cell.split())
    is_short = has_name or longest <= (3 if has_stops else 1)
    # R and pandas leave the column of row numbers without a name.
    if id_column(others) or heads_numbers or (not first[0] and mostly(DIGIT, below, 0)):
        return True if has_stops or is_short or longest == 2 else None
    if not own or any(map(subject.is_surely, own)):
        return False
    if is_short and len(own) > 1:
        return True
    if heads_numbers is False:
        return False
    cells = _column(below, places[0])
    if longest == 1 and len(cells) > 1 and min(map(word_count, cells)) > 2:
        return True
    is_header = _heads_sentences(own[0], cells, subject)
    has_capital = any(
        first[place][:1].isupper() and column and all(map(str.islower, column))
        for place in range(len(first))
        for column in [_column(below, place)]
        if place not in places
    )
    if has_capital and longest <= _LONGEST and not _begins_alike(own[0], cells):
        return is_header is not False or None
    return None if is_header is False and longest == 1 else is_header


def _heads_sentences(first: str, below: Sequence[str], subject: Subject) -> bool | None:
    """A bare word above whole sentences is their header. A few words may be either."""
    length, below = word_count(first), below[:_SAMPLE]
    if length > _LONGEST or any(has(first) for has in _MARKS) or _ITEM_ID.fullmatch(first):
        return False
    if not most(word_count(cell) > 1 or STOP.search(cell) for cell in below):
        return False
    if _begins_alike(first, below) and not first.endswith(":"):
        return False
    is_named = any(map(subject.is_name, first.split()))
    if _lacks_their_marks(first, below):
        is_word = length == 1 and not UNSPACED.search(first)
        return is_word or (is_named and length == 2) or None
    is_shortest = length < min(map(word_count, below))
    return None if length <= 3 and (is_named or is_shortest) else False


def _lacks_their_marks(first: str, below: Sequence[str]) -> bool:
    has_none = not (any(has(first) for has in _MARKS) or _ITEM_ID.fullmatch(first))
    return has_none and any(most(map(has, below[:_SAMPLE])) for has in _MARKS)


def _begins_alike(first: str, below: Sequence[str]) -> bool:
    return any(cell.split()[:1] == first.split()[:1] for cell in below[:_SAMPLE])


def _column(rows: Sequence[Sequence[str]], place: int) -> list[str]:
    return [row[place] for row in rows[:_SAMPLE] if len(row) > place and row[place]]


def untitled(table: Table, place: int) -> Table:
    """Without the rows on top that have only a first cell, where the entries are in another."""
    start = next((n for n, row in table.rows.items() if any(row[1:])), 0)
    title = [row for n, row in table.rows.items() if n < start]
    if not place or not 0 < len(title) <= _TITLE_LINES:
        return table
    return table.having(range(start, max(table.rows) + 1)).titled(title[0], start)


def _heads_numbers(
    cells: Sequence[str], rows: Sequence[Sequence[str]], subject: Subject
) -> bool | None:
    """Whether the row has names where those below have numbers. None if they have none."""
    votes = [
        LETTER.search(cell) and not (DIGIT.search(cell) and mostly(LETTER, rows, place))
        for place, cell in enumerate(cells)
        if cell not in ("", "nan", *MISSING)
        and not subject.fills(rows, place)
        and mostly(DIGIT, rows, place)
    ]
    return all(votes) if votes else None


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
