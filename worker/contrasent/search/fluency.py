"""How readable a sentence must be, by a model outside the cohort."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain

from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordlist import word_counts
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_surprisals
from contrasent.search.scored import Scored, beats

# All in nats. Loss alone lets slips of grammar through, since a mean hides one bad word. But the
# judge finds such a word less likely in its place than its frequency alone would make it.
MISFIT = 0.5
# More than this for the closing punctuation means that the sentence breaks off.
_CLOSING = 2.0
# A sentence's first words cost more than its later ones, which must then make up for them.
_HEAD_START = 5.0
# A seed's own word, or ending, may be this much more surprising than it was in the seed.
_SEED_SLACK = 0.5


@dataclass(frozen=True)
class Fluency:
    """The seed always passes, so one that is above the ceiling is a start from which to descend."""

    max_loss: float
    max_surprisal: float
    misfit: float = MISFIT

    def rate(self, scored: Scored, words: int | None = None) -> Asking[Scored]:
        """With the judge's surprisals, of only the first `words` if the sentence has more."""
        sentence = scored.sentence
        whole = sentence.closed()
        if words is not None and words < len(sentence):
            (found,) = yield from ask_surprisals([whole.beginning(words)])
            return replace(scored, surprisals=found[:words], over_ceiling=False)
        (found,) = yield from ask_surprisals([whole])
        rated = replace(scored, surprisals=found)
        return replace(rated, over_ceiling=beats(rated.loss, self.max_loss))

    def passes(self, rated: Scored, seed: Scored) -> bool:
        """As far as it was rated."""
        own, words = _own_limits(seed.sentence, seed.surprisals), _units(rated.sentence)
        # The first word has no context to misfit.
        limits = chain([self.max_surprisal], map(self._limit, words[1:]))
        for word, surprisal, limit in zip(words, rated.surprisals, limits, strict=False):
            if surprisal > max(limit, own.get(word, 0)):
                return False
        as_seed = sum(seed.surprisals[: len(rated.surprisals)]) + _SEED_SLACK
        ceiling = max(self.max_loss, seed.loss)
        if len(rated.surprisals) > len(rated.sentence):
            return not beats(rated.loss, ceiling)
        return not _overspent(rated, ceiling) or sum(rated.surprisals) <= as_seed

    def overspent(self, rated: Scored) -> float:
        """The nats by which a sentence's beginning is on course to end above the ceiling."""
        return _overspent(rated, self.max_loss)

    def _limit(self, word: str) -> float:
        if not word:
            return _CLOSING
        return min(self.max_surprisal, _by_frequency().get(word, math.inf) + self.misfit)


def _overspent(rated: Scored, ceiling: float) -> float:
    words = len(rated.surprisals)
    share = min(1, words / len(rated.sentence))
    allowance = ceiling * words + _HEAD_START * (1 - share) - _CLOSING / 2 * share
    return max(0, sum(rated.surprisals) - allowance)


@lru_cache(256)
def _own_limits(seed: Sentence, surprisals: tuple[float, ...]) -> dict[str, float]:
    own: dict[str, float] = {}
    for word, surprisal in zip(_units(seed), surprisals, strict=True):
        own[word] = max(own.get(word, 0), surprisal + _SEED_SLACK)
    return own


def _units(sentence: Sentence) -> list[str]:
    """The empty one stands for the closing punctuation."""
    return [*(bare(word) or word for word in sentence.words), ""]


@cache
def _by_frequency() -> dict[str, float]:
    counts = word_counts()
    total = sum(counts.values())
    return {word.casefold(): math.log(total / count) for word, count in counts.items()}
