"""What each word has brought so far in a run. Models that differ after it once often do again."""

from collections.abc import Mapping, Sequence

import numpy as np

# By word: the sum of its gains, each in SDs among its rivals, and their number.
Yields = Mapping[str, tuple[float, int]]


def expected(yields: Yields, word: str) -> float:
    """Shrunk towards 0, and with some hope for a word that was seldom tried."""
    total, count = yields.get(word, (0, 0))
    return (total + 0.2) / (count + 1)


def updated(yields: Yields, words: Sequence[str], gains: Sequence[float]) -> Yields:
    if len(words) < 2 or not (spread := float(np.std(gains))):
        return yields
    found, mean = dict(yields), float(np.mean(gains))
    for word, gain in zip(words, gains, strict=True):
        total, count = found.get(word, (0, 0))
        found[word] = total + (gain - mean) / spread, count + 1
    return found
