"""What a table's column holds: sentences, words, a running text in parts, or numbers."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, islice, pairwise

from contrasent.core.errors import InputError
from contrasent.io.cells import DIGIT, LETTER, STOP, UNSPACED, most, word_count
from contrasent.io.tables import Table, name_key
from contrasent.io.text import Decimal

Runs = list[list[str]]  # a column's cells, in groups that may each be a sentence

SAMPLE = 1000  # rows, which tell what a column is like
_OF_SENTENCES = """
    sentence text stimulus prefix seed_sentence sentence_text sentences stimuli
    satz sätze zin zinnen phrase phrases frase frases frasi oración oraciones oracion sentença
    zdanie zdania věta mening setning sætning lause mondat cümle предложение 句子 文 문장
"""
_OF_WORDS = """
    word spelling token words
    wort wörter woord woorden mot mots palabra palabras palavra parola słowo slovo слово 単語 단어
"""

NUMBER = r"_?(n|no|nr|num|number|index|id)"
_ITEM = re.compile(rf"(item|trial|sent|sentence|satz|story|passage)({NUMBER})?|id")
REGION = re.compile(rf"(zone|region|segment|chunk)({NUMBER})?")
POSITION = re.compile(rf"(word|token)?_?(position|pos)|(word|token|w|ia){NUMBER}")

_WITH_POINT = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}’", "-  '")
_SWAPPED = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Kind:
    """A kind of entry: the headers that it goes by, best first, and what its cells look like."""

    noun: str
    names: Sequence[str]
    fits: Callable[[str], object]
    is_surely: Callable[[str], object]  # as a title would not be

    def is_name(self, cell: str) -> bool:
        return name_key(cell) in self.names

    def fills(self, rows: Iterable[Sequence[str]], place: int) -> bool:
        cells = (row[place] for row in rows if len(row) > place and row[place])
        return most(map(self.fits, islice(cells, SAMPLE)))

    def may_be_in(self, rows: Sequence[Sequence[str]], place: int) -> bool:
        """A column that is named so may hold numbers or labels, with the entries in another."""
        if self.fills(rows, place) or mostly(STOP, rows, place):
            return True
        others = [p for p in range(max(map(len, rows), default=0)) if self.fills(rows, p)]
        return not any(mostly(DIGIT, rows, place) or mostly(STOP, rows, other) for other in others)


def _is_word(cell: str) -> object:
    return word_count(cell) == 1 and LETTER.search(cell)


def _has_words(cell: str) -> object:
    return word_count(cell) > 1 and LETTER.search(cell)  # as a date and a time have not


SENTENCES = Kind("sentence", _OF_SENTENCES.split(), _has_words, STOP.search)
WORDS = Kind("word", _OF_WORDS.split(), _is_word, _is_word)


def sentence_column(names: Sequence[str]) -> str | None:
    """The one that is a usual header of sentences. None if none is, or several are."""
    found = list(filter(SENTENCES.is_name, names))
    return found[0] if len(found) == 1 else None


def is_sparse(cells: Iterable[str]) -> bool:
    return most(not cell for cell in cells)


def mostly(mark: re.Pattern[str], rows: Iterable[Sequence[str]], place: int) -> bool:
    return most(len(row) > place and mark.search(row[place]) for row in islice(rows, SAMPLE))


def refuse_running_text(table: Table, place: int) -> None:
    """One that is laid out with a word or a region a row, as reading times are."""
    table = replace(table, rows=dict(islice(table.rows.items(), SAMPLE)))
    name, cells = table.header[place], table.column(place)
    if len(cells) < 2 or not most(map(LETTER.search, cells)) or most(map(STOP.search, cells)):
        return
    if most(second.startswith(f"{first} ") for first, second in pairwise(cells)):
        return  # prefixes that grow
    places = [p for p in range(len(table.header[:100])) if p != place]
    others = [(name_key(table.header[p]), table.column(p)) for p in places]
    gaps = [number - n for n, number in enumerate(table.rows)]
    groupings = [_runs(cells, gaps), *(_runs(cells, own) for _, own in others)]
    remedy = "join each sentence into one row, or give `surprisal` the columns to join them `by`"
    if not (_has_stops(cells) or any(len(runs) > 1 and _read_on(runs) for runs in groupings)):
        if not _is_numbered(cells, name, others):
            return
        remedy += ", or to score each alone list them by themselves under the header 'sentence'"
    for p in reversed(places):
        if SENTENCES.is_name(table.header[p]) and SENTENCES.fills(table.rows.values(), p):
            remedy = f"read its column {table.header[p]!r}"
    parts = f"a word or a phrase a {table.unit} ({cells[0][:20]!r}, {cells[1][:20]!r})"
    cause = f"{table.name} has {parts}, and each would be read without those before it"
    raise InputError(f"{cause}; {remedy}")


def decimal_marks(cell: str) -> dict[Decimal, str]:
    """Those under which the cell is a number, each with the number's spelling with a point."""
    plain = cell.translate(_PLAIN)
    spellings: dict[Decimal, str] = {"point": plain, "comma": plain.translate(_SWAPPED)}
    return {mark: text for mark, text in spellings.items() if _WITH_POINT.fullmatch(text)}


def numbers_in(table: Table, place: int, option: str, decimal: Decimal | None) -> list[float]:
    """`option` is the one that chooses the column. `decimal` settles only cells such as 1,234."""
    column, cells = f"column {table.header[place]!r} of {table.name}", table.cells(place)
    is_typed = table.form in ("sheet", "records")  # so that a point is a decimal point
    marked = {n: cell for n, cell in cells.items() if "," in cell or ("." in cell and not is_typed)}
    unsure = {n: cell for n, cell in marked.items() if len(decimal_marks(cell)) > 1}
    told = (decimal or _decimal_mark(table, place, unsure, column)) if unsure else "point"
    values = []
    for number, cell in cells.items():
        spellings = decimal_marks(cell)
        text = spellings[told] if number in unsure else next(iter(spellings.values()), "")
        values.append(float(re.sub("[, ']", "", text)) if text else math.nan)
        if not abs(values[-1]) < 1e30:
            cause = f"row {number} has {cell[:30]!r} in {column}, which is no usable number"
            remedy = f"mend or remove the row, or name other columns with `{option}`"
            raise InputError(f"{cause}; {remedy}")
    return values


def _runs(cells: Sequence[str], keys: Iterable[object]) -> Runs:
    pairs = zip(keys, cells, strict=False)
    return [[cell for _, cell in run] for _, run in groupby(pairs, lambda pair: pair[0])]


def _has_stops(cells: Sequence[str]) -> bool:
    """Whether stops end what began some rows above."""
    runs = _runs(cells, accumulate((bool(STOP.search(cell)) for cell in cells), initial=0))
    closed = [run for run in runs if len(run) > 1 and STOP.search(run[-1])]
    if _are_words(cells) and 2 * sum(map(len, closed)) > len(cells):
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


def _is_numbered(cells: list[str], name: str, others: Sequence[tuple[str, list[str]]]) -> bool:
    """Whether the table tells that several cells make one item, or their places in it."""
    has_places = any(
        steps and (POSITION.fullmatch(key) or REGION.fullmatch(key) or min(steps) < -1)
        for key, steps in ((key, _steps(own)) for key, own in others)
    )
    if name_key(name) in ("sentence", "prefix") and not has_places:
        return False
    has_versions = any(
        key.startswith("cond") and most(a != b for a, b in pairwise(own)) for key, own in others
    )
    has_items = not has_versions and any(
        _ITEM.fullmatch(key) and all(own) and 2 * len(_runs(cells, own)) <= len(cells)
        for key, own in others
    )
    if _are_words(cells):
        is_text = _read_on([cells]) and len(set(map(str.casefold, cells))) < len(cells)
        return (is_text and not has_versions) or has_items or has_places or WORDS.is_name(name)
    if most(map(_has_capital, cells)) or not most(word_count(cell) <= 4 for cell in cells):
        return False
    regions = [own for key, own in others if REGION.fullmatch(key)]
    starts_again = any(step < 0 for own in regions for step in _steps(own))
    has_a_region_a_row = any(len(_runs(cells, own)) == len(cells) for own in regions)
    return starts_again or (has_items and (has_a_region_a_row or _read_on([cells])))


def _are_words(cells: Sequence[str]) -> bool:
    return most(word_count(c) == 1 and not (len(c) > 3 and UNSPACED.search(c)) for c in cells)


def _has_capital(cell: str) -> bool:
    return cell.lstrip("\"'“‘„«¿¡")[:1].isupper()


def _steps(cells: Sequence[str]) -> list[int]:
    """From each number to the next, if the column counts on in most rows."""
    if not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return []
    steps = [second - first for first, second in pairwise(map(int, cells))]
    return steps if most(step == 1 for step in steps) else []


def _decimal_mark(table: Table, place: int, unsure: dict[int, str], column: str) -> Decimal:
    """1,234 and 1.234 can be read in two ways. The column may tell, or else the table."""

    def sure_in(cells: Iterable[str]) -> set[Decimal]:
        return {min(marks) for marks in map(decimal_marks, cells) if len(marks) == 1}

    own = table.column(place)
    sure = sure_in(own) or sure_in(cell for row in table.rows.values() for cell in row)
    mark: Decimal = "comma" if sure == {"comma"} else "point"
    # A stray 1,234 among decimal points may be a slip, and only a 1,234.5 shows that it is not.
    if any("," in cell and "." in cell for cell in own) and len(sure) == 1:
        return mark
    group, word = (".", "point") if mark == "comma" else (",", "comma")
    for number, cell in unsure.items():
        if group in cell:
            cause = f"{cell!r} in {column}, whose {word} may mark decimals or thousands"
            remedy = 'say which with `decimal="comma"` or `decimal="point"`'
            raise InputError(f"row {number} has {cause}; {remedy}")
    return mark
