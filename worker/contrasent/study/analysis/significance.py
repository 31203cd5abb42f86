"""Paired tests between models, for one experiment or for many at once."""

from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from contrasent.core.maps import Values

FEWEST_SUBJECTS = 6  # with fewer, no two-sided p can be under 0.05
_DECIMALS = 10  # so that differences that are equal count as tied


def paired_over(subjects: int) -> Literal["subjects", "items"]:
    return "subjects" if subjects >= FEWEST_SUBJECTS else "items"


def p_values(differences: Values, *, rough: bool = False) -> Values:
    """Wilcoxon's, along the last axis. A `rough` one is by the normal approximation."""
    differences = differences.round(_DECIMALS)
    found, some = np.ones(differences.shape[:-1]), differences.any(-1)
    if rough and some.any():
        test = stats.wilcoxon(differences[some], correction=True, method="approx", axis=-1)
        found[some] = test.pvalue
    elif not rough:  # one by one, since SciPy chooses a method for all rows at once
        found[some] = [
            stats.wilcoxon(row).pvalue if len(row) > 1 else 1 for row in differences[some]
        ]
    return found


def corrected(p: Values) -> Values:
    return np.asarray(stats.false_discovery_control(p, axis=-1) if p.shape[-1] > 1 else p)


def pairs_of(count: int) -> NDArray[np.intp]:
    """(2, pairs): the first and the second model of each comparison."""
    return np.array(list(combinations(range(count), 2)), dtype=np.intp).reshape(-1, 2).T


def beats_all(means: Values, q: Values, alpha: float) -> NDArray[np.bool_]:
    """From (..., models) and (..., pairs): whether each is significantly above every other."""
    wins = np.ones(means.shape, dtype=np.bool_)
    for pair, (a, b) in enumerate(pairs_of(means.shape[-1]).T):
        wins[..., a] &= (q[..., pair] < alpha) & (means[..., a] > means[..., b])
        wins[..., b] &= (q[..., pair] < alpha) & (means[..., b] > means[..., a])
    return wins


def best_shares(means: Values) -> Values:
    """From (experiments, models): how often each is highest. A tie is shared out."""
    best = means.round(_DECIMALS) == means.round(_DECIMALS).max(1, keepdims=True)
    return np.asarray((best / best.sum(1, keepdims=True)).mean(0))
