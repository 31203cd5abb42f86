"""Controversy: how far the models' next-word distributions differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from contrasent.core.protocols import LogProbs
from contrasent.core.sentence import Sentence
from contrasent.search.questions import Asking, NextWords, Request


@dataclass(frozen=True)
class Scored:
    """A sentence, with its controversy after word 1, ..., after word n."""

    sentence: Sentence
    positions: tuple[float, ...]

    @property
    def score(self) -> float:
        return fmean(self.positions)


@dataclass(frozen=True)
class Controversy:
    """The Jensen-Shannon divergence in nats. Weights are equal unless given, and are normalised."""

    weights: Sequence[float] | None = None

    def divergence(self, log_probs: LogProbs) -> float:
        """H(sum w P) - sum w H(P), from (models, words)."""
        probs = np.exp(log_probs.astype(np.float64))
        probs /= probs.sum(-1, keepdims=True)
        mixture = np.average(probs, axis=0, weights=self.weights)
        return max(
            0.0, float(_entropy(mixture) - np.average(_entropy(probs), weights=self.weights))
        )

    def evaluate(self, sentence: Sentence, parent: Scored | None = None) -> Asking[Scored]:
        """Score a sentence, asking only about the prefixes that `parent` does not share."""
        known = (
            dict(zip(parent.sentence.prefixes(), parent.positions, strict=True)) if parent else {}
        )
        prefixes = sentence.prefixes()
        if new := [prefix for prefix in prefixes if prefix not in known]:
            distributions = yield Request(NextWords(), new)
            known.update(zip(new, map(self.divergence, distributions), strict=True))
        return Scored(sentence, tuple(known[prefix] for prefix in prefixes))


def _entropy(probs: NDArray[np.float64]) -> NDArray[np.float64]:
    logs = np.log(probs, out=np.zeros_like(probs), where=probs > 0)
    return np.asarray(-(probs * logs).sum(-1))
