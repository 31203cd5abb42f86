"""What a column of sentences, or of words, is called and looks like."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from contrasent.files.tables import (
    most,
    name_key,
)

STOP = re.compile(r"[.!?…。]\W*$")
LETTER = re.compile(r"[^\W\d_]")
DIGIT = re.compile(r"\d")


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
    return len(cell.split()) == 1 and LETTER.search(cell) is not None


_OF_SENTENCES = "sentence text stimulus prefix seed_sentence sentence_text sentences stimuli"
SENTENCES = Subject(_OF_SENTENCES.split(), lambda cell: len(cell.split()) > 1, STOP.search)
WORDS = Subject(["word", "spelling", "token", "words"], _is_word, _is_word)


def heads(rows: Sequence[Sequence[str]], place: int, subject: Subject) -> bool:
    """A column that is named so may hold numbers or labels, with the entries in another."""
    if subject.fills(rows, place) or mostly(STOP, rows, place):
        return True
    others = [p for p in range(max(map(len, rows), default=0)) if subject.fills(rows, p)]
    return not any(mostly(DIGIT, rows, place) or mostly(STOP, rows, other) for other in others)


def mostly(mark: re.Pattern[str], rows: Iterable[Sequence[str]], place: int) -> bool:
    return most(mark.search("".join(row[place : place + 1])) for row in rows)
