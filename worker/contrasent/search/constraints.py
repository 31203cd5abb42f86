"""Which edits a search may make."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import regex

from contrasent.core.sentence import (
    WORDS_REMEMBERED,
    Edit,
    EditKind,
    Sentence,
    bare,
    closing_of,
    unpunctuated,
)
from contrasent.core.wordkinds import is_name, is_offensive
from contrasent.core.wordlist import fragments
from contrasent.search.part import Part

_PAIRED_MARK = regex.compile(r"(?!['’])[\p{Quotation_Mark}\p{Ps}\p{Pe}]|^'|['’]\W*$")
_JOINER = re.compile(r"(?<=.)['’-](?=.)")


class Rule(Protocol):
    @abstractmethod
    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        """`sentence` is as it stands; `sentence.edited(edit)` is what it would become."""


class Constraint(Part, Rule, ABC):
    """A rule that is plugged in."""


@dataclass(frozen=True)
class Places:
    """Which kinds of edit may be made, and where.

    A frozen place keeps its word, so the length cannot change between it and the end of the
    sentence from which it is counted.
    """

    kinds: Collection[EditKind]
    frozen: Collection[int] = ()

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind not in self.kinds or edit.removed.stop > len(sentence):
            return False
        return all(self._spares(place, len(sentence), edit) for place in self.frozen)

    def _spares(self, place: int, length: int, edit: Edit) -> bool:
        before, after = place % length < edit.position, place % length >= edit.removed.stop
        if edit.kind == "replace":
            return before or after
        return before if place >= 0 else after


@dataclass(frozen=True)
class Length:
    min_words: int
    max_words: int

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind == "insert":
            return len(sentence) + edit.width <= self.max_words
        return edit.kind != "delete" or len(sentence) - edit.width >= self.min_words


@dataclass(frozen=True)
class WholeWords:
    """An edit adds as many words as it spans, of letters and inner apostrophes or hyphens."""

    any_number: bool = False

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if edit.kind == "delete":
            return True
        added = edit.added
        return (self.any_number or len(added) == edit.width) and all(map(_is_whole, added))


@lru_cache(WORDS_REMEMBERED)
def _is_whole(word: str) -> bool:
    return _JOINER.sub("", word).isalpha() and word not in fragments()


class NoRepeats:
    """No edit adds a word that the sentence already has. A seed's own repeats may stay."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._allowed = set(map(bare, allowed))

    def taken(self, sentence: Sentence) -> tuple[str, ...]:
        return tuple(word for word in map(bare, sentence.words) if word not in self._allowed)

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        added = list(map(bare, edit.added))
        if added and added == list(map(bare, sentence.words[edit.removed])):
            return False  # it would change nothing
        new = [word for word in added if word not in self._allowed]
        return len(set(new).difference(map(bare, sentence.words))) == len(new)


class Blocked:
    """No edit adds one of these words, or an obscenity unless allowed. A seed's own may stay."""

    def __init__(self, words: Iterable[str], allow_obscenities: bool) -> None:
        self._words, self._allow_obscenities = set(map(bare, words)), allow_obscenities

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        is_decent = self._allow_obscenities or not any(map(is_offensive, edit.added))
        return is_decent and self._words.isdisjoint(map(bare, edit.added))


class NoNames:
    """Models differ over names by their spelling, which says little about language."""

    def __init__(self, seed: Sentence) -> None:
        self._own = set(map(unpunctuated, seed.words[1:]))

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        places = ((at, w) for at, w in enumerate(edit.added, edit.position) if w not in self._own)
        return not any(is_name(word, first=place == 0) for place, word in places)


class ByWords:
    """Rules that heed only an edit's words, and whether they come first, are asked once of each."""

    def __init__(self, *rules: Rule) -> None:
        self._rules = rules
        self._verdicts: dict[tuple[str, str, int, bool], bool] = {}

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        key = edit.word, edit.kind, edit.width, edit.position == 0
        if key not in self._verdicts:
            self._verdicts[key] = all(rule.allows(sentence, edit) for rule in self._rules)
        return self._verdicts[key]


class SoundPunctuation:
    """No edit takes away half of a pair of quotes or brackets, or leaves a mark at an edge.

    A comma left at the end would be scored as part of its word, and read back as closing.
    """

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        if any(map(_PAIRED_MARK.search, sentence.words[edit.removed])):
            return False
        if edit.kind != "delete":
            return True
        rest = sentence.words[: edit.position] + sentence.words[edit.removed.stop :]
        return bool(rest and bare(rest[0]) and bare(rest[-1])) and not closing_of(rest[-1])
