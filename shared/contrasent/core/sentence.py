"""Sentences as words and closing punctuation, and the edits that a search makes to them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, takewhile
from operator import eq
from typing import Literal, Self, get_args

import regex

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from contrasent.core.wordlist import usual_case

EditKind = Literal["replace", "insert", "delete"]
EDIT_KINDS: tuple[EditKind, ...] = get_args(EditKind)

# By Unicode: what ends a clause, quotes but for those that only open, closing brackets and dashes.
# It gives ellipses no such property.
_MARK = r"(?!\p{Ps})[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Pe}\p{Pd}…‥]"
_CLOSING_MARK = regex.compile(_MARK)
# It is matched backwards, from the end. Marks of direction and of emoji style go with their mark.
_CLOSING = regex.compile(rf"(?r)(?:\s*{_MARK}\p{{Default_Ignorable_Code_Point}}*)*")
_OUTER_PUNCTUATION = regex.compile(r"^\W+|\W+$")  # to `re`, an Indic vowel sign is no letter
_SPACES = re.compile(r"\s+")
_FIRST_LETTER = re.compile(r"\w")

WORDS_REMEMBERED = 2**15  # a search asks the same of the same few thousand words


@dataclass(frozen=True)
class Edit:
    """One change at a position, counted from 0. An insertion goes before the word there.

    It replaces, inserts or deletes `width` words. `word` holds the new ones, with spaces between.
    """

    kind: EditKind
    position: int
    word: str = ""
    width: int = 1

    @property
    def added(self) -> list[str]:
        return self.word.split()

    @property
    def removed(self) -> slice:
        """The places of the words that leave the sentence."""
        return slice(self.position, self.position + (0 if self.kind == "insert" else self.width))


@dataclass(frozen=True)
class Gap:
    """The text on each side of `width` missing words. `right` ends with the closing punctuation.

    `replaces` is the text that stood there, if any did. Fillings with a word of `avoid` are of
    no use, since it would be a repeat.
    """

    left: str
    right: str
    width: int = 1
    replaces: str = ""
    avoid: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentence:
    """Words as white space separates them. Closing punctuation is set aside and never edited.

    `text` is what was read, less any space at its ends. So `closing` includes the space before it,
    and `spaces` has what stands between the words, unless that is always one plain space.
    """

    words: tuple[str, ...]
    closing: str = ""
    spaces: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, name: str = "the sentence", most: int = MAX_SENTENCE_WORDS) -> Self:
        """Read a user's sentence. `name` says which one it is, should it be refused."""
        split_words(text, name, most)
        whole = text.strip()
        body = whole.removesuffix(closing_of(whole)).rstrip()
        if not any(character.isalnum() for character in body):
            raise InputError(f"{name} has no words, only {whole[:40]!r}; write some or remove it")
        if len(whole) - len(body) > MAX_WORD_CHARACTERS:
            raise InputError(f"{name} ends in over {MAX_WORD_CHARACTERS} marks; remove them")
        return cls(tuple(body.split()), whole[len(body) :], _unusual(_SPACES.findall(body)))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def text(self) -> str:
        body = "".join(self._spaced_words()) if self.spaces else " ".join(self.words)
        return body + self.closing

    def closed(self) -> "Sentence":
        """With a full stop, if it has no closing punctuation."""
        return self if self.closing else replace(self, closing=".")

    def prefixes(self, start: int = 0, stop: int | None = None) -> list[str]:
        """The text after word 1, ..., after word n, or a slice of those."""
        if self.spaces:
            return list(accumulate(self._spaced_words()))[start:stop]
        return [" ".join(self.words[: last + 1]) for last in range(len(self.words))[start:stop]]

    def shared_prefixes(self, other: "Sentence") -> int:
        if self.spaces or other.spaces:
            return shared_words(self.prefixes(), other.prefixes())
        return shared_words(self.words, other.words)

    def beginning(self, words: int) -> "Sentence":
        """A text to read for the first `words`: the whole, if they would end in a comma.

        That would be read back as its closing.
        """
        head = Sentence(self.words[:words], "", _unusual(self.spaces[: words - 1]))
        return self if closing_of(head.words[-1]) else head

    def part(self, start: int, stop: int) -> "Sentence":
        """Of the words. Only the last part has the closing."""
        closing = self.closing if stop >= len(self) else ""
        return Sentence(self.words[start:stop], closing, self.spaces[start : stop - 1])

    def words_after(self, edit: Edit) -> tuple[str, ...]:
        left, right = self._around(edit)
        words = (*left, *edit.added, *right)
        return words if edit.position else (capitalised(words[0]), *words[1:])

    def edited(self, edit: Edit) -> "Sentence":
        words = self.words_after(edit)
        if not self.spaces:
            return Sentence(words, self.closing)
        spaces = self._spaces_before()
        kept = spaces[edit.removed][: len(edit.added)]
        spaces[edit.removed] = [*kept, *[" "] * (len(edit.added) - len(kept))]
        return Sentence(words, self.closing, _unusual(spaces[1:]))

    def gap(self, kind: EditKind, position: int, width: int = 1) -> Gap:
        """The gap that a replacement or an insertion at this position would fill."""
        edit = Edit(kind, position, width=width)
        left, right = self._around(edit)
        replaces = (usual_case(self.words[0]), *self.words[1:])[edit.removed]
        # Without a full stop, a masked model spends its prediction for the last word on one.
        closing = self.closed().closing
        return Gap(" ".join(left), " ".join(right) + closing, width, " ".join(replaces))

    def _spaced_words(self) -> list[str]:
        """Each with the white space before it."""
        later = zip(self._spaces_before()[1:], self.words[1:], strict=True)
        return [*self.words[:1], *(space + word for space, word in later)]

    def _spaces_before(self) -> list[str]:
        """For each word. The first has the space that it would get after a new first word."""
        return [" ", *(self.spaces or [" "] * (len(self) - 1))]

    def _around(self, edit: Edit) -> tuple[tuple[str, ...], tuple[str, ...]]:
        left, right = self.words[: edit.position], self.words[edit.position :]
        if edit.kind != "insert":
            return left, right[edit.width :]
        return left, right if left else (usual_case(right[0]), *right[1:])


Sentences = Sequence[Sentence]


def shared_words(a: Sequence[str], b: Sequence[str]) -> int:
    """With how many words they begin alike."""
    return sum(takewhile(bool, map(eq, a, b)))


def _unusual(spaces: Sequence[str]) -> tuple[str, ...]:
    return tuple(spaces) if any(space != " " for space in spaces) else ()


def closing_of(text: str) -> str:
    """The closing punctuation at its end, with any white space before and within it."""
    return str(_CLOSING.match(text)[0])


def is_closing(text: str) -> bool:
    """Whether it has nothing but closing punctuation, if anything."""
    return closing_of(text) == text


def begins_closing(text: str) -> bool:
    return _CLOSING_MARK.match(text) is not None


def plain_form(text: str) -> str:
    """The same for texts that differ only in their spacing, or in how accents are encoded."""
    whole = unicodedata.normalize("NFC", " ".join(text.split()))
    closing = closing_of(whole)
    return whole.removesuffix(closing) + closing.replace(" ", "")


def parse_all(texts: Iterable[str], most: int = MAX_SENTENCE_WORDS) -> list[Sentence]:
    """A request's sentences. One that is refused is named by its place, from 1."""
    return [Sentence.parse(text, f"sentence {n}", most) for n, text in enumerate(texts, 1)]


def split_words(text: str, name: str, most: int = MAX_SENTENCE_WORDS) -> list[str]:
    """The words of a user's text, which must be neither empty, overlong nor damaged."""
    words = text.split()
    if not words:
        raise InputError(f"{name} is empty; write some words or remove it")
    if (size := len(words)) > most:
        raise InputError(f"{name} has {size} words; the limit is {most}, so split it")
    if max(map(len, _SPACES.findall(text.strip())), default=0) > MAX_WORD_CHARACTERS:
        raise InputError(f"{name} has over {MAX_WORD_CHARACTERS} spaces in a row; remove them")
    for word in words:
        if len(word) > MAX_WORD_CHARACTERS:
            raise InputError(
                f"{name} has a word of {len(word)} characters, {word[:20]!r}...; "
                f"the limit is {MAX_WORD_CHARACTERS}, so put spaces between the words"
            )
        for character in "" if word.isprintable() else word:
            if unicodedata.category(character) in ("Cc", "Cs"):
                raise InputError(
                    f"{name} holds U+{ord(character):04X}, which is not text; "
                    "remove it, or check the text's encoding"
                )
    return words


def capitalised(word: str) -> str:
    """The word as it is written at the start of a sentence."""
    return _FIRST_LETTER.sub(lambda letter: letter[0].title(), word, count=1)


@lru_cache(WORDS_REMEMBERED)
def bare(word: str) -> str:
    """The word without its case and outer punctuation: two with the same bare form are repeats."""
    return unpunctuated(word).casefold()


@lru_cache(WORDS_REMEMBERED)
def outer_marks(word: str) -> tuple[str, str, str]:
    """The punctuation before the word proper, that word, and the punctuation after it."""
    core: str = _OUTER_PUNCTUATION.sub("", word)
    return word.partition(core) if core else (word, "", "")


def unpunctuated(word: str) -> str:
    """The word without its outer punctuation, and with plain apostrophes."""
    return outer_marks(word)[1].replace("’", "'")
