"""Sentences as words and closing punctuation, and the edits that a search makes to them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from contrasent.core.wordlist import usual_case

EditKind = Literal["replace", "insert", "delete"]

CLOSING_MARKS = ".!?…,;:-–—\"'”’»)]}。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}"
_OUTER_PUNCTUATION = re.compile(r"^\W+|\W+$")
_FIRST_LETTER = re.compile(r"\w")


@dataclass(frozen=True)
class Edit:
    """One change at a position, counted from 0. An insertion goes before the word there."""

    kind: EditKind
    position: int
    word: str = ""


@dataclass(frozen=True)
class Gap:
    """The text on each side of a missing word. `right` ends with the closing punctuation."""

    left: str
    right: str


@dataclass(frozen=True)
class Sentence:
    """Words as white space separates them. Closing punctuation is set aside and never edited."""

    words: tuple[str, ...]
    closing: str = ""

    @classmethod
    def parse(cls, text: str, name: str = "the sentence") -> Self:
        """Read a user's sentence. `name` says which one it is, should it be refused."""
        whole = unicodedata.normalize("NFC", " ".join(split_words(text, name)))
        body = whole.rstrip(CLOSING_MARKS + " ")
        if not any(character.isalnum() for character in body):
            raise InputError(f"{name} has no words, only {whole[:40]!r}; write some or remove it")
        return cls(tuple(body.split()), whole[len(body) :].replace(" ", ""))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def text(self) -> str:
        return " ".join(self.words) + self.closing

    def prefixes(self) -> list[str]:
        """The text after word 1, ..., after word n."""
        return [" ".join(self.words[: end + 1]) for end in range(len(self))]

    def edited(self, edit: Edit) -> "Sentence":
        left, right = self._around(edit.kind, edit.position)
        words = left + right if edit.kind == "delete" else (*left, edit.word, *right)
        if edit.position == 0:
            words = (capitalised(words[0]), *words[1:])
        return Sentence(words, self.closing)

    def gap(self, kind: EditKind, position: int) -> Gap:
        """The gap that a replacement or an insertion at this position would fill."""
        left, right = self._around(kind, position)
        # Without a full stop, a masked model spends its prediction for the last word on one.
        return Gap(" ".join(left), " ".join(right) + (self.closing or "."))

    def _around(self, kind: EditKind, position: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        left = self.words[:position]
        if kind != "insert":
            return left, self.words[position + 1 :]
        if position == 0:
            return left, (usual_case(self.words[0]), *self.words[1:])
        return left, self.words[position:]


def parse_all(texts: Iterable[str]) -> list[Sentence]:
    """A request's sentences. One that is refused is named by its place, from 1."""
    return [Sentence.parse(text, f"sentence {n}") for n, text in enumerate(texts, 1)]


def split_words(text: str, name: str) -> list[str]:
    """The words of a user's text, which must be neither empty, overlong nor damaged."""
    words = text.split()
    if not words:
        raise InputError(f"{name} is empty; write some words or remove it")
    if len(words) > MAX_SENTENCE_WORDS:
        raise InputError(
            f"{name} has {len(words)} words; the limit is {MAX_SENTENCE_WORDS}, so split it"
        )
    for word in words:
        if len(word) > MAX_WORD_CHARACTERS:
            raise InputError(
                f"{name} has a word of {len(word)} characters, {word[:20]!r}...; "
                f"the limit is {MAX_WORD_CHARACTERS}, so put spaces between the words"
            )
        for character in word:
            if unicodedata.category(character) in ("Cc", "Cs"):
                raise InputError(
                    f"{name} holds U+{ord(character):04X}, which is not text; "
                    "remove it, or check the text's encoding"
                )
    return words


def capitalised(word: str) -> str:
    """The word as it is written at the start of a sentence."""
    return _FIRST_LETTER.sub(lambda letter: letter[0].title(), word, count=1)


def bare(word: str) -> str:
    """The word without its case and outer punctuation: two with the same bare form are repeats."""
    return _OUTER_PUNCTUATION.sub("", word).casefold()
