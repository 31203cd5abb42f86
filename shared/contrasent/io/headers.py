"""Telling a header, and a title above it, from the entries of a list."""

import re
from collections.abc import Sequence
from itertools import pairwise

from contrasent.core.columns import id_column
from contrasent.core.errors import InputError
from contrasent.io.cells import DIGIT, LETTER, MISSING, SIGNS, STOP, UNSPACED, most, word_count
from contrasent.io.contents import SAMPLE, WORDS, Kind, decimal_marks, mostly
from contrasent.io.tables import Grid, Table, listed, name_key
from contrasent.io.text import Layout

TITLE_LINES = 3  # the most that plain text, or a table without a header, can have above it
_LONGEST = 6  # words, of a header
_ITEM_ID = re.compile(r"i[0-9a-f]{8}")  # as a list of vetoes has, among its sentences


def named_header(grid: Grid, kind: Kind, layout: Layout) -> int | None:
    """The widest row near the top that names the kind, above a column of such entries."""
    if grid.header_row is not None or grid.form == "values" or layout.header is False:
        return grid.header_row
    top = grid.top
    named = [
        number
        for number, cells in top.items()
        for place, cell in enumerate(cells)
        if kind.is_name(cell) and _heads_its_column(grid, number, place, kind, layout)
    ]
    widest = max(named, key=lambda number: _width(top[number]), default=None)
    if widest is None or _width(top[widest]) > 1:
        return widest
    # Of a title and a header of one cell each, the header is next to the entries, or better named.
    titles = {number for number, under in pairwise(top) if under in named}
    headers = (number for number in named if number not in titles)
    return min(headers, key=lambda number: kind.names.index(name_key("".join(top[number]))))


def other_header(grid: Grid, kind: Kind, layout: Layout) -> int | None:
    """The first row that is no title, if it is unlike those below."""
    if layout.header is False or not grid.rows:
        return None
    widths = sorted(map(_width, grid.rows.values()))
    least = min(2, widths[len(widths) // 2])
    number, first = next((n, r) for n, r in grid.rows.items() if _width(r) + (not r[0]) >= least)
    if widths[-1] == 1 and kind is not WORDS and _has_title_and_header(grid, kind):
        return list(grid.top)[1]
    if layout.header:
        return number
    below = [row for n, row in grid.rows.items() if n > number]
    is_table = grid.form in ("sheet", "delimited")
    if widths[-1] > 1 or not first[0]:
        is_header = _heads_table(first, below, kind)
    elif kind is WORDS:
        is_header = is_table and bool(_heads_numbers(first, below, kind))
    else:
        is_header = _heads_sentences(first[0], [row[0] for row in below[:SAMPLE]], kind)
        if not (is_table or first[0].endswith(":")):
            is_header = bool(is_header)  # plain text seldom has one
    if is_header is None:
        choice = "say which with `{0}=True` or `{0}=False`"
        remedy = layout.remedy("header", choice, f"put the header {kind.noun!r} on top")
        cause = f"{grid.origin(number)}, {listed(first)}, may be a header or not"
        raise InputError(f"{cause}; {remedy}")
    return number if is_header else None


def is_odd_entry(table: Table, place: int, kind: Kind) -> bool:
    """Whether the first entry, though it was read as one, is unlike the rest."""
    first, *below = table.column(place)
    if kind is WORDS:
        is_alone = table.form in ("sheet", "delimited") and len(table.header) == 1
        return is_alone and first.istitle() and len(below) > 1 and all(map(str.islower, below))
    is_lone = word_count(first) == 1 and _heads_sentences(first, below[:SAMPLE], kind) is None
    return is_lone or (not _has_sign(first) and _share_a_sign(below[:SAMPLE]))


def _heads_its_column(grid: Grid, number: int, place: int, kind: Kind, layout: Layout) -> bool:
    """Whether a cell that has a usual name is a header, and not an entry that is spelt so."""
    cells = grid.rows[number]
    above = [row for n, row in grid.top.items() if n < number]
    below = [row for n, row in grid.top.items() if n > number]
    peers = [row for row in above if _width(row) == _width(cells)]
    is_entry = bool(peers) and (not below or any(map(kind.is_surely, _column(peers, place))))
    if kind.fits(cells[place]):  # as the word "word" does
        is_plain = grid.form == "lines" and cells[place].islower()
        is_entry |= is_plain or any(map(decimal_marks, cells))
    if grid.form == "lines" and above:
        is_entry |= len(above) > TITLE_LINES or not mostly(STOP, below, place)
    is_header = layout.header or not is_entry or _heads_numbers(cells, below, kind)
    return bool(is_header) and kind.may_be_in(below, place)


def _has_title_and_header(grid: Grid, kind: Kind) -> bool:
    """Whether the second row of a single column is a header, and the first is no sentence."""
    cells = [row[0] for row in grid.top.values()]
    if len(cells) < 4 or not all(map(STOP.search, cells[2:4])):
        return False
    title, header = (_heads_sentences(cell, cells[2:], kind) for cell in cells[:2])
    return title is not False and header is True


def _heads_table(first: list[str], below: list[list[str]], kind: Kind) -> bool | None:
    """None, here and below, if it cannot be told."""
    places = [place for place in range(len(first)) if kind.fills(below, place)]
    own = [first[place] for place in places]
    if any(map(STOP.search, own)):
        return False
    heads_numbers = _heads_numbers(first, below, kind)
    has_stops = most(any(map(STOP.search, row)) for row in below)
    has_name = any(kind.is_name(word) for cell in own for word in cell.split())
    longest = max(map(word_count, own), default=0)
    # R and pandas leave the column of row numbers without a name.
    is_numbered = not first[0] and mostly(DIGIT, below, 0)
    is_short = longest <= (3 if has_stops or has_name else 1)
    if id_column(set(first) - set(own)) or heads_numbers or is_numbered:
        return has_stops or is_short or longest == 2 or None
    if not own or any(map(kind.is_surely, own)):
        return False
    if is_short and len(own) > 1:
        return True
    if heads_numbers is False:
        return False
    cells = _column(below, places[0])
    if longest == 1 and len(cells) > 1 and min(map(word_count, cells)) > 2:
        return True
    is_header = _heads_sentences(own[0], cells, kind)
    capitals = [p for p, cell in enumerate(first) if cell[:1].isupper() and p not in places]
    is_capitalised = any(set(map(str.islower, _column(below, p))) == {True} for p in capitals)
    if is_capitalised and longest <= _LONGEST and not _begins_alike(own[0], cells):
        return is_header is not False or None
    return None if is_header is False and longest == 1 else is_header


def _heads_sentences(first: str, below: Sequence[str], kind: Kind) -> bool | None:
    """A bare word above whole sentences is their header. A few words may be either."""
    length = word_count(first)
    are_sentences = most(word_count(cell) > 1 or STOP.search(cell) for cell in below)
    is_like_them = _has_sign(first) or (_begins_alike(first, below) and not first.endswith(":"))
    if length > _LONGEST or is_like_them or not are_sentences:
        return False
    is_named = any(map(kind.is_name, first.split()))
    if _share_a_sign(below):
        return (length == 1 and not UNSPACED.search(first)) or (is_named and length == 2) or None
    is_shortest = length < min(map(word_count, below))
    return None if length <= 3 and (is_named or is_shortest) else False


def _heads_numbers(cells: list[str], rows: list[list[str]], kind: Kind) -> bool | None:
    """Whether the row has names where those below have numbers. None if they have none."""
    votes = [
        LETTER.search(cell) and not (DIGIT.search(cell) and mostly(LETTER, rows, place))
        for place, cell in enumerate(cells)
        if cell not in ("", "nan", *MISSING)
        and not kind.fills(rows, place)
        and mostly(DIGIT, rows, place)
    ]
    return all(votes) if votes else None


def _has_sign(cell: str) -> bool:
    return any(has(cell) for has in SIGNS) or _ITEM_ID.fullmatch(cell) is not None


def _share_a_sign(cells: Sequence[str]) -> bool:
    return any(most(map(has, cells)) for has in SIGNS)


def _begins_alike(first: str, below: Sequence[str]) -> bool:
    return any(cell.split()[:1] == first.split()[:1] for cell in below)


def _column(rows: Sequence[Sequence[str]], place: int) -> list[str]:
    return [row[place] for row in rows[:SAMPLE] if len(row) > place and row[place]]


def _width(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
