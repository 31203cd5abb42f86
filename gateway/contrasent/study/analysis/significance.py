"""From the leads between each two models to a winner, for one experiment or for many at once."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from contrasent.core.materials import Values
from contrasent.study.analysis.leads import DECIMALS


def corrected(p: Values) -> Values:
    return np.asarray(stats.false_discovery_control(p, axis=-1) if p.shape[-1] > 1 else p)


def pairs_of(count: int) -> NDArray[np.intp]:
    """(2, pairs): the first and the second model of each comparison."""
    return np.array(list(combinations(range(count), 2)), dtype=np.intp).reshape(-1, 2).T


def winners(leads: Values, p: Values, alpha: float, models: int) -> NDArray[np.bool_]:
    """From (..., pairs) to (..., models). A winner has rivals, and beats them all."""
    signs = np.where(corrected(p) < alpha, np.sign(leads), 0)
    first, second = np.eye(models)[pairs_of(models)]
    return np.asarray((signs @ (first - second) == models - 1) & (models > 1))


def best_shares(means: Values) -> Values:
    """From (experiments, models): how often each is highest. A tie is shared out."""
    best = means.round(DECIMALS) == means.round(DECIMALS).max(1, keepdims=True)
    return np.asarray((best / best.sum(1, keepdims=True)).mean(0))
