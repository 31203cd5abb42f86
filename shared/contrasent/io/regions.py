"""Tables with a word or a region a row, and the texts that their rows make."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from contrasent.core.columns import squashed
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_PASSAGE_WORDS
from contrasent.core.sentence import Sentence, closing_of, is_closing
from contrasent.core.typography import straightened, tidied
from contrasent.io.cells import DIGIT, MISSING, cloze_prefix, most, refuse_formula
from contrasent.io.contents import SAMPLE, SENTENCES, WORDS
from contrasent.io.ordering import Ordering
from contrasent.io.output import unmarked
from contrasent.io.tables import Table, listed, name_key

Token = tuple[str, int | None]  # with its row, unless it is only context

_NAMES = ("target", "target_word", "ia_label", "content", "text", "phrase", "segment", "region")
_CLITIC = re.compile(r"(?i)(n't|'(s|d|m|re|ve|ll))\W*|%\W*")
_OPENING = re.compile(r"[(\[{$£¿¡«“‘„]+")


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
    samples = {p: table.column(p)[:SAMPLE] for p in range(len(table.header)) if p not in taken}
    kinds = {p: len(set(cells)) for p, cells in samples.items() if most(map(_is_text, cells))}
    names = {name_key(table.header[place]): place for place in kinds}
    # A column of regions or targets may hold their labels, which are few.
    varied = [place for place in kinds if 2 * kinds[place] > max(kinds.values())]
    named = [names[name] for name in WORDS.names if name in names]
    named += [names[name] for name in _NAMES if names.get(name) in varied]
    if not named and len(varied) != 1:
        cause = f"say which `column` of {table.name} has the words"
        raise InputError(f"{cause}: {listed(table.header)}")
    return [*named, *varied][0]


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
    ordering = Ordering(table, place, cells)
    whole = [p for p, name in enumerate(table.header) if SENTENCES.is_name(name) and p != place]
    for rows in groups.values():
        tokens: list[Token] = [(word, row) for row in rows for word in cells[row].split()]
        ordering.require_one_text(rows)
        if sentence := _sentence(table, rows, whole, tokens):
            text = sentence if as_typed else tidied(sentence)
            tokens = _completed(tokens, text, table.origin(rows[0]))
        else:
            ordering.require_no_gap(rows)
        yield _passage(tokens, f"the text from {table.origin(rows[0])}")


def passages_after(table: Table, place: int, context: str, as_typed: bool) -> Iterator[Passage]:
    """Each row is a text: its context, and then its target."""
    contexts = _cells(table, table.place(context), as_typed)
    targets = {row: cell for row, cell in _cells(table, place, as_typed).items() if cell}
    if most(
        f" {contexts[row]}".rstrip(".?!").endswith(f" {cell}") for row, cell in targets.items()
    ):
        cause = f"the contexts in {table.name} end with their targets, which would be read twice"
        raise InputError(f"{cause}; cut each before its target")
    for row, target in targets.items():
        before = cloze_prefix(contexts[row], table.origin(row), as_typed=True)
        tokens: list[Token] = [(w, None) for w in (before if as_typed else tidied(before)).split()]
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


def _sentence(table: Table, rows: Sequence[int], places: list[int], tokens: list[Token]) -> str:
    """The whole text, if a column has it. Such a column may also hold a title or a question."""
    for place in places:
        text, *others = {unmarked(table.rows[row][place]) for row in rows}
        known = set() if others else set(map(squashed, text.split()))
        if len(known) > 1 and most(squashed(word) in known for word, _ in _joined(tokens)):
            return text
    return ""


def _completed(tokens: list[Token], sentence: str, origin: str) -> list[Token]:
    """As the sentence spells them, and with its words that have no row, such as the first."""
    joined, words = (
        _joined(tokens),
        [word for word, _ in _joined([(w, None) for w in sentence.split()])],
    )
    if [word for word, _ in joined] == words:
        return tokens
    own, keys = [squashed(word) for word, _ in joined], list(map(squashed, words))
    starts = [n for n in range(len(keys) - len(own) + 1) if keys[n : n + len(own)] == own]
    places = _places(own, keys)
    latest = [len(keys) - 1 - n for n in reversed(_places(own[::-1], keys[::-1]))]
    if len(starts) == 1:
        places = list(range(starts[0], starts[0] + len(own)))
    elif not places or places != latest:
        raise InputError(
            f"the rows from {origin} differ from their sentence, and it is not clear which of its "
            "words they are; give each of its words a row, or drop that column"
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
            words[-1] = words[-1][0] + text, words[-1][1]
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
