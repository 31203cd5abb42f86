"""A style reference's own words and phrases, and where it would use them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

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
# The shares of a substitute's evidence which a word before the sentence needs, where it seldom
# breaks the grammar, and which any edit needs with no allowance for its words' rarity elsewhere.
_FOR_OPENING, _FOR_ANY_EDIT = 0.4, 0.2


class Phrasebook:
    """A trigram model with absolute discounting, which falls back on general English."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._next: dict[Phrase, Counter[str]] = defaultdict(Counter)
        self._after: dict[str, Counter[Phrase]] = defaultdict(Counter)
        self._before: dict[str, Counter[Phrase]] = defaultdict(Counter)
        cases: dict[str, Counter[str]] = defaultdict(Counter)
        for passage in passages:
            text = passage.replace("--", "— ")
            self._count((EDGE, *ended(tokens(text))))
            written = text.split()
            for earlier, word in zip([".", *written], written, strict=False):
                if not closing_of(earlier):  # else a capital may be the clause's
                    cases[bare(word)][unpunctuated(word)] += 1
        self._cases = {word: seen.most_common(1)[0][0] for word, seen in cases.items()}
        self._totals = {context: after.total() for context, after in self._next.items()}
        self._words = sorted(self._next[()])

    def beside(self, left: str, right: str) -> list[Phrase]:
        """The commonest phrases that it has after the one word or before the other."""
        sides = self._after.get(left, Counter()), self._before.get(right, Counter())
        return [phrase for side in sides for phrase, _ in side.most_common(_NEIGHBOURS)]

    def beginning_with(self, stem: str) -> list[str]:
        return [word for word in self._words if word.startswith(stem)]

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
        return " ".join(self._cases.get(word, usual_case(word.capitalize())) for word in phrase)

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


@dataclass(frozen=True)
class Place:
    """A gap, in bare words. `prices` has the substitutes for each of the `old` ones."""

    book: Phrasebook
    evidence: float
    left: Phrase
    old: Phrase
    right: Phrase
    prices: Sequence[Mapping[str, float]]

    def rivals(self) -> list[Phrase]:
        phrases = self.book.beside(self.left[-1], self.right[0])
        phrases += zip(*self.prices[:1], strict=True)
        return [p for p in phrases if len(p) >= len(self.old) and set(p).isdisjoint(self.old)]

    def gain(self, new: Phrase) -> float:
        fit = self.book.fit
        return fit(self.left, new, self.right) - fit(self.left, self.old, self.right)

    def merit(self, new: Phrase) -> float:
        """Above 0 if it is worth a try. Each word of a phrase must earn its own place."""
        best, opens = -math.inf, self.left == (EDGE,) and not self.old
        for partners in combinations(range(len(new)), len(self.old)):
            bonuses = [-self.evidence * (_FOR_OPENING if opens else 1)] * len(new)
            stays: list[Phrase] = [()] * len(new)
            for at, was, prices in zip(partners, self.old, self.prices, strict=True):
                # A word gains by being rare in general English, or the commonest would always win.
                rarity = math.log(in_general(was) / in_general(new[at]))
                bonuses[at] = rarity - prices.get(new[at], math.inf) - self.evidence
                stays[at] = (was,)
            gain = self.gain(new) if min(bonuses) > -math.inf else -math.inf
            if gain > _FOR_ANY_EDIT * self.evidence:
                without = [(*new[:at], *stays[at], *new[at + 1 :]) for at in range(len(new))]
                own = [gain - self.gain(rest) + b for rest, b in zip(without, bonuses, strict=True)]
                best = max(best, min(gain + sum(bonuses), *own))
        return best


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
