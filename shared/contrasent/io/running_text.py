"""Refusing a text that is laid out with a word or a region a row, as reading times are."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, islice, pairwise

from contrasent.core.errors import InputError
from contrasent.io.subjects import LETTER, SENTENCES, STOP, UNSPACED, WORDS, word_count
from contrasent.io.tables import Table, most, name_key

_NUMBER = r"_?(n|no|nr|num|number|index|id)"
_ITEM = re.compile(rf"(item|trial|sent|sentence|satz|story|passage)({_NUMBER})?|id")
_POSITION = re.compile(rf"(word|token)?_?(position|pos)|(word|token|w|ia){_NUMBER}")
_REGION = re.compile(rf"(zone|region|segment|chunk)({_NUMBER})?")
_SAMPLE = 1000  # rows

Runs = list[list[str]]  # the cells, in groups that may each be a sentence


def refuse_pieces(table: Table, place: int) -> None:
    cells = table.column(place)[:_SAMPLE]
    if len(cells) < 2 or not most(map(LETTER.search, cells)) or most(map(STOP.search, cells)):
        return
    if most(second.startswith(f"{first} ") for first, second in pairwise(cells)):
        return  # prefixes that grow
    others = {
        p: (name_key(name), [row[p] for row in islice(table.rows.values(), _SAMPLE)])
        for p, name in enumerate(table.header[:100])
        if p != place
    }
    gaps = [number - n for n, number in enumerate(islice(table.rows, _SAMPLE))]
    groupings = [_runs(cells, gaps), *(_runs(cells, own) for _, own in others.values())]
    remedy = "join each sentence into one row"
    if not (_has_stops(cells) or any(len(runs) > 1 and _read_on(runs) for runs in groupings)):
        if name_key(table.header[place]) in ("sentence", "prefix") and not any(
            _is_position(*other) for other in others.values()
        ):
            return
        if not _is_numbered(cells, table.header[place], list(others.values())):
            return
        remedy += ", or to score each alone list them by themselves under the header 'sentence'"
    rows = list(islice(table.rows.values(), _SAMPLE))
    if whole := [
        p for p in others if SENTENCES.is_name(table.header[p]) and SENTENCES.fills(rows, p)
    ]:
        remedy = f"read its column {table.header[whole[0]]!r}"
    raise InputError(
        f"{table.name} has a word or a phrase a {table.unit} ({cells[0][:20]!r}, "
        f"{cells[1][:20]!r}), and each would be read without those before it; {remedy}"
    )


def _runs(cells: Sequence[str], keys: Iterable[object]) -> Runs:
    pairs = zip(keys, cells, strict=False)
    return [[cell for _, cell in run] for _, run in groupby(pairs, lambda pair: pair[0])]


def _has_stops(cells: Sequence[str]) -> bool:
    """Whether stops end what began some rows above."""
    runs = _runs(cells, accumulate((bool(STOP.search(cell)) for cell in cells), initial=0))
    closed = [run for run in runs if len(run) > 1 and STOP.search(run[-1])]
    if closed and most(map(_is_word, cells)) and 2 * sum(map(len, closed)) > len(cells):
        return len(closed) > 1 or _has_capital(closed[0][0])
    return bool(closed) and _read_on(runs)


def _read_on(runs: Runs) -> bool:
    """Whether each begins with a capital, and goes on in short cells without one."""
    later = [cell for run in runs for cell in run[1:]]
    return (
        most(len(run) > 1 and _has_capital(run[0]) and not STOP.search(run[0]) for run in runs)
        and most(cell[:1].islower() or not LETTER.search(cell) for cell in later)
        and most(word_count(cell) <= 4 for cell in later)
    )


def _is_numbered(cells: Sequence[str], name: str, others: Sequence[tuple[str, list[str]]]) -> bool:
    """Whether the table tells that several cells make one item, or their places in it."""
    has_versions = any(
        key.startswith("cond") and most(a != b for a, b in pairwise(own)) for key, own in others
    )
    has_items = not has_versions and any(
        _ITEM.fullmatch(key) and all(own) and 2 * len(_runs(cells, own)) <= len(cells)
        for key, own in others
    )
    if most(map(_is_word, cells)):
        is_text = _read_on([list(cells)]) and len(set(map(str.casefold, cells))) < len(cells)
        has_places = any(_is_position(*other) for other in others)
        return (is_text and not has_versions) or has_items or has_places or WORDS.is_name(name)
    if most(map(_has_capital, cells)) or not most(word_count(cell) <= 4 for cell in cells):
        return False
    return any(
        _REGION.fullmatch(key)
        and (
            (has_items and len(_runs(cells, own)) == len(cells)) or min(_steps(own), default=0) < 0
        )
        for key, own in others
    ) or (has_items and _read_on([list(cells)]))


def _is_word(cell: str) -> bool:
    return word_count(cell) == 1 and not (len(cell) > 3 and UNSPACED.search(cell))


def _has_capital(cell: str) -> bool:
    return cell.lstrip("\"'“‘„«¿¡")[:1].isupper()


def _is_position(name: str, cells: Sequence[str]) -> bool:
    """It counts on, and is named so or starts again."""
    steps = _steps(cells)
    return bool(steps and (_POSITION.fullmatch(name) or _REGION.fullmatch(name) or min(steps) < -1))


def _steps(cells: Sequence[str]) -> list[int]:
    """From each number to the next, if the column counts on in most rows."""
    if not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return []
    steps = [second - first for first, second in pairwise(map(int, cells))]
    return steps if most(step == 1 for step in steps) else []
