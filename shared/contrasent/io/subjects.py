"""What a column of sentences, or of words, is called and looks like."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from contrasent.io.tables import most, name_key

STOP = re.compile(r"[.!?…。\uff01\uff1f؟।]\W*$")
LETTER = re.compile(r"[^\W\d_]")
DIGIT = re.compile(r"\d")
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, kana and Han

_SAMPLE = 1000  # cells, which tell what a column is like


@dataclass(frozen=True)
class Subject:
    """What is sought: the headers that it goes by, best first, and what its cells look like."""

    names: Sequence[str]
    fits: Callable[[str], object]
    is_surely: Callable[[str], object]  # as a title would not be

    def is_name(self, cell: str) -> bool:
        return name_key(cell) in self.names

    def fills(self, rows: Iterable[Sequence[str]], place: int) -> bool:
        cells = (row[place] for row in rows if len(row) > place and row[place])
        return most(map(self.fits, islice(cells, _SAMPLE)))


def word_count(cell: str) -> int:
    """Up to ten, which is enough to tell a sentence."""
    return len(cell.split(maxsplit=9))


def _is_word(cell: str) -> bool:
    return word_count(cell) == 1 and LETTER.search(cell) is not None


def _has_words(cell: str) -> bool:
    """As a date and a time have not."""
    return word_count(cell) > 1 and LETTER.search(cell) is not None


_OF_SENTENCES = """
    sentence text stimulus prefix seed_sentence sentence_text sentences stimuli
    satz sätze zin zinnen phrase phrases frase frases frasi oración oraciones oracion sentença
    zdanie zdania věta mening setning sætning lause mondat cümle предложение 句子 文 문장
"""
_OF_WORDS = """
    word spelling token words
    wort wörter woord woorden mot mots palabra palabras palavra parola słowo slovo слово 単語 단어
"""
SENTENCES = Subject(_OF_SENTENCES.split(), _has_words, STOP.search)
WORDS = Subject(_OF_WORDS.split(), _is_word, _is_word)


def is_sparse(cells: Sequence[str]) -> bool:
    return most(not cell for cell in cells)


def heads(rows: Sequence[Sequence[str]], place: int, subject: Subject) -> bool:
    """A column that is named so may hold numbers or labels, with the entries in another."""
    if subject.fills(rows, place) or mostly(STOP, rows, place):
        return True
    others = [p for p in range(max(map(len, rows), default=0)) if subject.fills(rows, p)]
    return not any(mostly(DIGIT, rows, place) or mostly(STOP, rows, other) for other in others)


def mostly(mark: re.Pattern[str], rows: Iterable[Sequence[str]], place: int) -> bool:
    return most(mark.search("".join(row[place : place + 1])) for row in islice(rows, _SAMPLE))
