"""Objectives give a sentence the score that a search raises. core/parts.py names them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from contrasent.core.errors import ModelError
from contrasent.core.files import Values
from contrasent.core.limits import SHORTEST_CLOZE
from contrasent.core.sentence import Sentence
from contrasent.search.asking import Asking, ask_responses, ask_screened, ask_word_next
from contrasent.search.divergence import Measured, ask_divergences
from contrasent.search.part import Context, Part, answered
from contrasent.search.state import Scored

_WORD_NEXT = 0.9  # the least probability, under every model, that a trial goes on with a word
_ROUGH = 0.01  # under a finer tolerance than this, a score is taken in float64


class Objective(Part, ABC):
    @abstractmethod
    def evaluate(
        self, sentence: Sentence, parent: Scored | None = None, tolerance: float = 0, words: int = 0
    ) -> Asking[Scored]:
        """`parent` is a sentence that may begin alike, scored at this `tolerance` or a finer.

        Given a number of `words`, an objective with a value for each prefix may stop after those.
        """

    def _checked(self, value: float, text: str) -> float:
        if not math.isfinite(value):
            raise ModelError(f"{type(self).__name__} gives {value} for {text!r}; it must be finite")
        return float(value)


class PrefixObjective(Objective):
    """The mean, over a sentence's prefixes, of a measure of the next-word distributions."""

    @abstractmethod
    def at_prefix(self, probabilities: Values) -> float:
        """From (models, words). Each row sums to 1."""

    def evaluate(
        self, sentence: Sentence, parent: Scored | None = None, tolerance: float = 0, words: int = 0
    ) -> Asking[Scored]:
        """Asks only about the prefixes that the parent does not share."""
        parent, end = parent or Scored(sentence, ()), words or len(sentence)
        known = min(sentence.shared_prefixes(parent.sentence), len(parent.coverage), end)
        positions, coverage = parent.positions[:known], parent.coverage[:known]
        new = sentence.prefixes(known, end)
        found = yield from self._measured(new, tolerance)
        for prefix, (value, shares) in zip(new, found, strict=True):
            positions, coverage = (*positions, self._checked(value, prefix)), (*coverage, shares)
        return Scored(sentence, positions, coverage=coverage)

    def _measured(self, prefixes: Sequence[str], tolerance: float) -> Asking[list[Measured]]:
        found = yield from ask_screened(prefixes, tolerance)
        return [(self.at_prefix(probabilities), shares) for probabilities, shares in found]


class SentenceObjective(Objective):
    """One value for the whole sentence."""

    @abstractmethod
    def of_sentence(self, sentence: Sentence) -> float | Asking[float]: ...

    def evaluate(
        self, sentence: Sentence, parent: Scored | None = None, tolerance: float = 0, words: int = 0
    ) -> Asking[Scored]:
        if parent and parent.sentence == sentence:
            return Scored(sentence, (), parent.whole)
        value = yield from answered(self.of_sentence(sentence))
        return Scored(sentence, (), self._checked(value, sentence.text))


class JensenShannon(PrefixObjective):
    def at_prefix(self, probabilities: Values) -> float:
        """Controversy: H(sum w P) - sum w H(P), in nats (thesis, 2.1.1)."""
        weights = np.array(self.context.weights)
        divergence = _entropy(weights @ probabilities) - weights @ _entropy(probabilities)
        return max(0.0, float(divergence))

    def _measured(self, prefixes: Sequence[str], tolerance: float) -> Asking[list[Measured]]:
        if tolerance < _ROUGH:
            return super()._measured(prefixes, tolerance)
        return ask_divergences(prefixes, tolerance, tuple(self.context.weights))


class Cloze(JensenShannon):
    """The information in one cloze answer, at the sentence's best cut. It is 0 if there is none.

    All the probability outside the vocabulary counts as one more word. A cut must ask for a word,
    or the search would set a model that expects a full stop against one that cannot.

    A tolerance bounds this distribution too. The words that go unread, as they are or as they are
    guessed, hold at most that share of the coverage, and only their mass can be misplaced.
    """

    def evaluate(
        self, sentence: Sentence, parent: Scored | None = None, tolerance: float = 0, words: int = 0
    ) -> Asking[Scored]:
        scored = yield from super().evaluate(sentence, parent, tolerance, words)
        prefixes, values = sentence.prefixes(), scored.positions
        cuts = range(SHORTEST_CLOZE - 1, len(values) if words else len(sentence) - 1)
        for cut in sorted(cuts, key=lambda place: -values[place]):
            if (yield from self._asks_for_a_word(prefixes[cut], scored, cut, parent)):
                return replace(scored, whole=values[cut])
        return replace(scored, whole=0.0)

    def _asks_for_a_word(
        self, prefix: str, scored: Scored, cut: int, parent: Scored | None
    ) -> Asking[bool]:
        if not prefix[-1].isalnum():
            return False
        if min(scored.coverage[cut]) * (1 - self.context.error_bound) >= _WORD_NEXT:
            return True
        if parent and parent.whole is not None and prefix in parent.sentence.prefixes()[:-1]:
            # The parent's cuts were tried from the best down, so those above its own have failed.
            was_tried = cut < len(parent.positions) and parent.positions[cut] >= parent.whole
            if was_tried:
                return parent.positions[cut] == parent.whole
        (chance,) = yield from ask_word_next([prefix])
        return chance >= _WORD_NEXT

    def _measured(self, prefixes: Sequence[str], tolerance: float) -> Asking[list[Measured]]:
        found = yield from ask_screened(prefixes, tolerance)
        return [(self._with_rest(probabilities, shares), shares) for probabilities, shares in found]

    def _with_rest(self, probabilities: Values, coverage: Sequence[float]) -> float:
        shares = np.array(coverage)[:, None]
        return self.at_prefix(np.hstack([probabilities * shares, 1 - shares]))


class Cosine(PrefixObjective):
    def at_prefix(self, probabilities: Values) -> float:
        return _mean_pairwise(_cosine_distance, probabilities, self.context)


class BrainRms(SentenceObjective):
    """The RMS difference of the responses that the models predict, in their own unit."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        return _mean_pairwise(_rms_distance, _aligned(predicted, self.context), self.context)


class BrainCosine(SentenceObjective):
    """Of the deviations from the mean response, whose offset would make all vectors alike."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        deviations = [p - m.means for p, m in zip(predicted, self.context.maps, strict=True)]
        return _mean_pairwise(_cosine_distance, _aligned(deviations, self.context), self.context)


class Drive(SentenceObjective):
    """One predicted response, averaged over the models."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (predicted,) = yield from ask_responses([sentence])
        places = [fitted.responses.index(self.context.response) for fitted in self.context.maps]
        chosen = [values[place] for values, place in zip(predicted, places, strict=True)]
        return float(np.dot(chosen, self.context.weights))


class Suppress(Drive):
    """A search always raises its score, so this is the response with its sign changed."""

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        return -(yield from super().of_sentence(sentence))


def _mean_pairwise(distance: Callable[..., float], vectors: Values, context: Context) -> float:
    """Over (models, values). A pair's weight is the product of its models' weights."""
    distances = [distance(a, b) for a, b in combinations(vectors, 2)]
    weights = [a * b for a, b in combinations(context.weights, 2)]
    return float(np.average(distances, weights=weights))


def _cosine_distance(a: Values, b: Values) -> float:
    """From 0 to 2. A vector of zeros has no direction, and differs from none."""
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.clip(1 - a @ b / lengths, 0, 2)) if lengths else 0.0


def _rms_distance(a: Values, b: Values) -> float:
    return float(np.sqrt(np.mean((a - b) ** 2)))


def _entropy(probabilities: Values) -> Values:
    logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))  # so that 0 log 0 is 0
    return np.asarray(-(probabilities * logs).sum(-1))


def _aligned(by_model: list[Values], context: Context) -> Values:
    """(models, responses). Maps may hold the same responses in different orders."""
    pairs = zip(by_model, context.maps, strict=True)
    return np.array([values[np.argsort(fitted.responses)] for values, fitted in pairs])
