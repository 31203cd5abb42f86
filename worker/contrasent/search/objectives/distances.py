"""Distances between the models' vectors, averaged over the pairs of models."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from contrasent.core.materials import Values


def mean_pairwise(
    distance: Callable[[Values, Values], float], vectors: Values, weights: Sequence[float]
) -> float:
    """Over (models, values). A pair's weight is the product of its models' weights."""
    pairs = list(combinations(range(len(vectors)), 2))
    distances = [distance(vectors[a], vectors[b]) for a, b in pairs]
    return float(np.average(distances, weights=[weights[a] * weights[b] for a, b in pairs]))


def cosine_distance(a: Values, b: Values) -> float:
    """From 0 to 2. A vector of zeros has no direction, and differs from none."""
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.clip(1 - a @ b / lengths, 0, 2)) if lengths else 0.0


def rms_distance(a: Values, b: Values) -> float:
    return float(np.sqrt(np.mean((a - b) ** 2)))
