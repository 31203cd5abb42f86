"""A style reference's own words and phrases, and where it would use them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from contrasent.core.aims import Style
from contrasent.core.sentence import CLOSING_MARKS, bare, unpunctuated
from contrasent.core.wordlist import usual_case, word_counts

Phrase = tuple[str, ...]  # of bare words

EDGE = "|"  # stands before a passage's first word, and after its last
_ORDER = 3
_DISCOUNT = 0.75
_LONGEST_PHRASE = 2
_NEIGHBOURS = 40  # phrases that are tried from each side of a gap


class Phrasebook:
    """A trigram model with absolute discounting, which falls back on general English."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._next: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self._after: dict[str, Counter[Phrase]] = defaultdict(Counter)
        self._before: dict[str, Counter[Phrase]] = defaultdict(Counter)
        self._cases: dict[str, Counter[str]] = defaultdict(Counter)
        for passage in passages:
            written = [word for word in passage.replace("--", " ").split() if bare(word)]
            self._count((EDGE, *map(bare, written), EDGE))
            for earlier, word in zip([".", *written], written, strict=False):
                if earlier[-1] not in CLOSING_MARKS:  # else a capital may be the clause's
                    self._cases[bare(word)][unpunctuated(word)] += 1
        self._totals = {context: after.total() for context, after in self._next.items()}

    def phrases(self, left: Sequence[str], right: Sequence[str]) -> list[Phrase]:
        """The commonest that it has beside one of these neighbours."""
        sides = self._after.get(left[-1], Counter()), self._before.get(right[0], Counter())
        return list(dict.fromkeys(p for side in sides for p, _ in side.most_common(_NEIGHBOURS)))

    def fit(self, left: Sequence[str], phrase: Phrase, right: Sequence[str]) -> float:
        """The log-probability of the phrase, and of the words that it bears on."""
        context = tuple(left[1 - _ORDER :])
        words = (*context, *phrase, *right[: _ORDER - 1])
        return sum(
            math.log(self._probability(words[max(0, at + 1 - _ORDER) : at], words[at]))
            for at in range(len(context), len(words))
        )

    def written(self, phrase: Phrase) -> str:
        """In mid-sentence case."""
        return " ".join(
            self._cases[word].most_common(1)[0][0]
            if word in self._cases
            else usual_case(word.capitalize())
            for word in phrase
        )

    def _count(self, words: Phrase) -> None:
        for at in range(1, len(words)):
            for start in range(max(0, at + 1 - _ORDER), at + 1):
                self._next[words[start:at]][words[at]] += 1
            for end in range(at + 1, min(at + _LONGEST_PHRASE + 1, len(words))):
                self._after[words[at - 1]][words[at:end]] += 1
                self._before[words[end]][words[at:end]] += 1

    def _probability(self, context: Phrase, word: str) -> float:
        lower = self._probability(context[1:], word) if context else _in_general(word)
        if (total := self._totals.get(context)) is None:
            return lower
        seen = self._next[context]
        return (max(0, seen[word] - _DISCOUNT) + _DISCOUNT * len(seen) * lower) / total


@lru_cache(4)
def phrasebook_of(style: Style) -> Phrasebook:
    return Phrasebook(style.passages)


def _in_general(word: str) -> float:
    counts = word_counts()
    return (counts.get(word) or counts.get(word.capitalize(), 1)) / 5e7
