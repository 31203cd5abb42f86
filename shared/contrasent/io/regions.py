"""Tables with a word or a region a row, and the texts that their rows make."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_PASSAGE_WORDS
from contrasent.core.sentence import Sentence, bare, closing_of, is_closing
from contrasent.core.typography import straightened, tidied
from contrasent.io.cells import DIGIT, MISSING, before_blank, most, refuse_formula
from contrasent.io.contents import POSITION, SAMPLE, SENTENCES, WORDS
from contrasent.io.output import unmarked
from contrasent.io.tables import Table, listed, name_key

Token = tuple[str, int | None]  # with its row, unless it is only context

_NAMES = (*WORDS.names, "target", "target_word", "ia_label", "content", "text", "phrase", "region")
_CLITIC = re.compile(r"(?i)(n't|'(s|d|m|re|ve|ll))\W*|%\W*")
_OPENING = re.compile(r"[(\[{$£¿¡«“‘„]+")
_SHORTEST_REPEAT = 3  # rows


@dataclass(frozen=True)
class Passage:
    """`owners` has the row of each of the text's words, and then that of its closing."""

    text: str
    owners: list[int | None]


def text_column(table: Table, column: str | None, others: Sequence[str]) -> int:
    """The place of the words. `others` are the columns that are named for something else."""
    if column is not None:
        is_number = column.isdecimal() and table.find(column) is None
        is_place = is_number and 1 <= int(column) <= len(table.header)
        return int(column) - 1 if is_place else table.place(column)
    taken = set(map(table.place, others))
    textual = {
        name_key(name): place
        for place, name in enumerate(table.header)
        if place not in taken and most(map(_is_text, table.column(place)[:SAMPLE]))
    }
    named = [textual[name] for name in _NAMES if name in textual]
    if not named and len(textual) != 1:
        cause = f"say which `column` of {table.name} has the words"
        raise InputError(f"{cause}: {listed(table.header)}")
    return [*named, *textual.values()][0]


def passages_by(table: Table, place: int, by: Sequence[str], as_typed: bool) -> Iterator[Passage]:
    """Rows that share their values in these columns are one text."""
    groups, keys = defaultdict(list), list(map(table.place, by))
    cells = _cells(table, place, as_typed)
    for number, row in table.rows.items():
        if empty := [name for name, key in zip(by, keys, strict=True) if not row[key]]:
            if cells[number]:
                raise InputError(f"{table.origin(number)} has no {empty[0]}; fill it in")
        elif cells[number]:
            groups[tuple(row[key] for key in keys)].append(number)
    counting = [p for p, name in enumerate(table.header) if POSITION.fullmatch(name_key(name))]
    whole = [p for p, name in enumerate(table.header) if SENTENCES.is_name(name) and p != place]
    for rows in groups.values():
        tokens: list[Token] = [(word, row) for row in rows for word in cells[row].split()]
        steps = [step for p in counting for step in _steps(table, rows, p)]
        _require_one_text(table, rows, cells, steps)
        if (sentence := _sentence(table, rows, whole, as_typed)) is not None:
            tokens = _completed(tokens, sentence, table.origin(rows[0]))
        elif len(tokens) == len(rows):
            for later in (number for number, step in steps if step > 1):
                raise InputError(
                    f"by its position, a word is missing before {table.origin(later)}, which would "
                    "be read without it; add its row, or the whole text in a column 'sentence'"
                )
        yield _passage(tokens, f"the text from {table.origin(rows[0])}")


def passages_after(table: Table, place: int, context: str, as_typed: bool) -> Iterator[Passage]:
    """Each row is a text: its context, and then its target."""
    contexts = _cells(table, table.place(context), as_typed)
    for row, target in _cells(table, place, as_typed).items():
        if target:
            before = contexts[row] if as_typed else tidied(before_blank(contexts[row]))
            tokens: list[Token] = [(word, None) for word in before.split()]
            yield _passage(tokens + [(word, row) for word in target.split()], table.origin(row))


def _is_text(cell: str) -> bool:
    return bool(cell) and (" " in cell or not DIGIT.search(cell))


def _cells(table: Table, place: int, as_typed: bool) -> dict[int, str]:
    found = {}
    for number, cell in table.cells(place).items():
        refuse_formula(cell, table.origin(number))
        text = "" if cell in MISSING else unmarked(cell)
        found[number] = text if as_typed else straightened(text)
    return found


def _steps(table: Table, rows: Sequence[int], place: int) -> list[tuple[int, int]]:
    """Each row after the first, with how far its position is beyond the one before."""
    cells = [table.rows[row][place] for row in rows]
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return []
    return list(zip(rows[1:], (int(b) - int(a) for a, b in pairwise(cells)), strict=True))


def _require_one_text(
    table: Table, rows: Sequence[int], cells: Mapping[int, str], steps: Sequence[tuple[int, int]]
) -> None:
    """Several readers' rows would make a text that repeats itself, and is then easy to predict."""
    text = "".join(f"{cells[row]}\n" for row in rows)
    period = text[: (text + text).index(text, 1)].count("\n") or len(rows)
    is_repeated = _SHORTEST_REPEAT <= period < len(rows) or (period == 1 and len(rows) > 2)
    again = [rows[period]] if is_repeated else []
    runs = [len(list(run)) for _, run in groupby(map(cells.get, rows))]
    again += rows[1:2] if len(runs) > 1 and min(runs) > 1 else []  # sorted by word, not by reader
    for row in again + [row for row, step in steps if step <= 0]:
        raise InputError(
            f"at {table.origin(row)} a text begins again, or its words are out of order; add the "
            "column that tells the texts apart to `by`, such as the subject's, or sort the rows"
        )


def _sentence(table: Table, rows: Sequence[int], places: list[int], as_typed: bool) -> str | None:
    """The whole text, if a column has it."""
    for place in places:
        text, *others = {unmarked(table.rows[row][place]) for row in rows}
        if " " in text and not others:
            return text if as_typed else tidied(text)
    return None


def _completed(tokens: list[Token], sentence: str, origin: str) -> list[Token]:
    """With the sentence's words that have no row, as first words often have not."""
    words, joined = sentence.split(), _joined(tokens)
    own, keys = [bare(word) for word, _ in joined], list(map(bare, words))
    if len(own) >= len(words):
        return tokens
    starts = [n for n in range(len(keys) - len(own) + 1) if keys[n : n + len(own)] == own]
    places = _places(own, keys)
    latest = [len(keys) - 1 - n for n in reversed(_places(own[::-1], keys[::-1]))]
    if len(starts) == 1:
        places = list(range(starts[0], starts[0] + len(own)))
    elif not places or places != latest:
        raise InputError(
            f"the rows from {origin} have only a part of their sentence, and it is not clear "
            "which; give each of its words a row"
        )
    owners = dict(zip(places, (row for _, row in joined), strict=True))
    return [(word, owners.get(place)) for place, word in enumerate(words)]


def _places(some: Sequence[str], words: Sequence[str]) -> list[int]:
    """The earliest at which the words have these, in order. Empty if they lack any."""
    rest = iter(enumerate(words))
    found = [next((n for n, word in rest if word == one), -1) for one in some]
    return [] if -1 in found else found


def _joined(tokens: Sequence[Token]) -> list[Token]:
    """Punctuation and clitics join their word, as readers saw them."""
    words: list[Token] = []
    opening, quotes = "", 0
    for text, row in tokens:
        opens = _OPENING.fullmatch(text) or (text == '"' and not quotes % 2)
        is_dash = not text.strip("-–—")
        quotes += text.count('"')
        if opens:
            opening += text
        elif words and not is_dash and (is_closing(text) or _CLITIC.fullmatch(text)):
            words[-1] = words[-1][0] + text, words[-1][1] if words[-1][1] is not None else row
        else:
            words.append((opening + text, row))
            opening = ""
    return words


def _passage(tokens: Sequence[Token], name: str) -> Passage:
    """A text that breaks off gets a full stop, so that its last word may end a sentence."""
    words = _joined(tokens)
    text = " ".join(word for word, _ in words)
    sentence = Sentence.parse(text, name, MAX_PASSAGE_WORDS)
    closer = tokens[-1][1] if closing_of(text) else None
    return Passage(sentence.closed().text, [*(row for _, row in words[: len(sentence)]), closer])
