"""A style reference's own words and phrases, and where it would use them."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from contrasent.core.dreaming import Style
from contrasent.core.sentence import bare, closing_of, outer_marks, unpunctuated
from contrasent.core.wordkinds import FUNCTION_WORDS
from contrasent.core.wordlist import in_general, usual_case

Phrase = tuple[str, ...]  # of bare words

EDGE = "|"  # stands before a passage's first word, and after its last
PAUSE = ","  # stands for any mark that ends a clause, across which words do not belong together
_CLAUSE_MARK = re.compile(r"[,;:.!?—…]")
_ORDER = 3
_DISCOUNT = 0.75
_LONGEST_PHRASE = 2
_RARE = 4e-6  # a share of general English
_NEIGHBOURS = 60  # phrases that are tried from each side of a gap


class Phrasebook:
    """A trigram model with absolute discounting, which falls back on general English."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._next: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self._after: dict[str, Counter[Phrase]] = defaultdict(Counter)
        self._before: dict[str, Counter[Phrase]] = defaultdict(Counter)
        self._cases: dict[str, Counter[str]] = defaultdict(Counter)
        for passage in passages:
            text = passage.replace("--", "— ")
            self._count((EDGE, *ended(tokens(text))))
            written = text.split()
            for earlier, word in zip([".", *written], written, strict=False):
                if not closing_of(earlier):  # else a capital may be the clause's
                    self._cases[bare(word)][unpunctuated(word)] += 1
        self._totals = {context: after.total() for context, after in self._next.items()}
        self._words = sorted(self._next[()])

    def beside(self, left: str, right: str) -> list[Phrase]:
        """The commonest phrases that it has after the one word or before the other."""
        sides = self._after.get(left, Counter()), self._before.get(right, Counter())
        return [phrase for side in sides for phrase, _ in side.most_common(_NEIGHBOURS)]

    def beginning_with(self, stem: str) -> list[str]:
        later = islice(self._words, bisect_left(self._words, stem), None)
        return list(takewhile(lambda word: word.startswith(stem), later))

    def fit(self, left: Sequence[str], phrase: Phrase, right: Sequence[str]) -> float:
        """The log-probability of the phrase, and of the words that it bears on."""
        context = tuple(left[1 - _ORDER :])
        words = (*context, *phrase, *right[: _ORDER - 1])
        return sum(
            math.log(self._probability(words[max(0, at + 1 - _ORDER) : at], words[at]))
            for at in range(len(context), len(words))
        )

    def marks(self, word: str) -> float:
        """How far the word is a mark of the style: the nats by which it is commoner than elsewhere.

        A content word may be common for the topic's sake, so it must be rare elsewhere too.
        """
        share = in_general(word)
        usual = share if word in FUNCTION_WORDS else share * max(1, share / _RARE)
        return max(0, math.log(self._probability((), word) / usual))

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
                if PAUSE not in words[at:end]:
                    self._after[words[at - 1]][words[at:end]] += 1
                    self._before[words[end]][words[at:end]] += 1

    def _probability(self, context: Phrase, word: str) -> float:
        total = self._totals.get(context, 0)
        if not context:
            # That a rare word is missing says little: one would not have expected it anyway.
            count, share = self._next[()][word], in_general(word)
            return count / total if count else share / (1 + total * share)
        lower = self._probability(context[1:], word)
        if not total:
            return lower
        seen = self._next[context]
        return (max(0, seen[word] - _DISCOUNT) + _DISCOUNT * len(seen) * lower) / total


@lru_cache(4)
def phrasebook_of(style: Style) -> Phrasebook:
    return Phrasebook(style.passages)


def tokens(text: str) -> list[str]:
    """Its bare words, and its pauses."""
    found: list[str] = []
    for word in text.split():
        before, core, after = outer_marks(word)
        found += [bare(core)] if core else []
        if _CLAUSE_MARK.search(after if core else before) and found[-1:] != [PAUSE]:
            found.append(PAUSE)
    return found


def ended(words: Sequence[str]) -> Phrase:
    """The edge takes the place of a last pause, which a text may or may not write."""
    return (*(words[:-1] if words and words[-1] == PAUSE else words), EDGE)
