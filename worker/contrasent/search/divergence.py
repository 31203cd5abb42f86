"""The Jensen-Shannon divergence of screened candidates, which a search takes by the thousand."""

from collections.abc import Iterator, Sequence

import numpy as np

from contrasent.core.protocols import LogProbs
from contrasent.search.asking import SCORING, Models, question

Measured = tuple[float, tuple[float, ...]]  # a prefix's value, and each model's coverage

_BLOCK = 2**16  # values at a time, which stay in a processor's cache


@question(SCORING)
def ask_divergences(
    models: Models, prefixes: Sequence[str], tolerance: float, weights: tuple[float, ...]
) -> Iterator[Measured]:
    """In float32, whose rounding is far below any screening's error."""
    by_model = models.next_words(prefixes, tolerance)
    step = max(1, _BLOCK // by_model[0].shape[1])
    for start in range(0, len(prefixes), step):
        yield from _divergences([rows[start : start + step] for rows in by_model], weights)


def _divergences(by_model: Sequence[LogProbs], weights: Sequence[float]) -> Iterator[Measured]:
    """A model's entropy comes from the logarithms at hand, so only the mixture's are taken."""
    mixture = np.full_like(by_model[0], np.finfo(np.float32).tiny)  # (prefixes, words)
    entropy, coverage = np.zeros(len(mixture)), []
    ones = np.ones_like(mixture[0])
    for log_probs, weight in zip(by_model, weights, strict=True):
        top = log_probs.max(1)
        shifted = log_probs - top[:, None]
        odds = np.exp(shifted)
        mass = np.vecdot(odds, ones)  # in under half the time of `sum`
        entropy += weight * (np.log(mass, dtype=float) - np.vecdot(odds, shifted) / mass)
        coverage.append(np.minimum(1, mass * np.exp(top, dtype=float)).tolist())
        odds *= (weight / mass)[:, None]
        mixture += odds
    values = np.maximum(0, -np.vecdot(mixture, np.log(mixture)) - entropy)
    return zip(values.tolist(), zip(*coverage, strict=True), strict=True)
