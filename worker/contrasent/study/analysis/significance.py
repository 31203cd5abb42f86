"""Paired tests between models, for one experiment or for many at once."""

from itertools import combinations, product
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from contrasent.core.maps import Values

FEWEST = 6  # subjects or items: with fewer, no two-sided p can be under 0.05
_MOST_ENUMERATED = 13  # as in SciPy, which is too slow at it for a simulation
_ROWS_AT_ONCE = 500
DECIMALS = 10  # so that differences that are equal count as tied


def paired_over(subjects: int) -> Literal["subjects", "items"]:
    return "subjects" if subjects >= FEWEST else "items"


def p_values(differences: Values, *, rough: bool = False) -> Values:
    """Wilcoxon's, along the last axis. If `rough`, a large sample's is by the normal curve."""
    differences = differences.round(DECIMALS)
    found, some = np.ones(differences.shape[:-1]), differences.any(-1)
    if not some.any():
        return found
    rows = differences[some]
    if rows.shape[1] <= _MOST_ENUMERATED:
        found[some] = _enumerated(_signed_ranks(rows))
    elif rough:
        found[some] = stats.wilcoxon(rows, method="approx", axis=-1).pvalue
    else:  # one by one, since SciPy chooses a method for all rows at once
        found[some] = [stats.wilcoxon(row).pvalue for row in rows]
    return found


def corrected(p: Values) -> Values:
    return np.asarray(stats.false_discovery_control(p, axis=-1) if p.shape[-1] > 1 else p)


def pairs_of(count: int) -> NDArray[np.intp]:
    """(2, pairs): the first and the second model of each comparison."""
    return np.array(list(combinations(range(count), 2)), dtype=np.intp).reshape(-1, 2).T


def beats(differences: Values, q: Values, alpha: float, models: int) -> NDArray[np.bool_]:
    """From (..., pairs, units) to (..., models, models): where the row's is significantly better.

    The test is of ranks, which a few outliers can set against the mean. Then neither is better.
    """
    by_mean = np.sign(differences.mean(-1).round(DECIMALS))
    by_rank = np.sign(_signed_ranks(differences.round(DECIMALS)).sum(-1))
    leads = np.where((q < alpha) & (by_mean == by_rank), by_mean, 0)
    first, second = pairs_of(models)
    found = np.zeros((*q.shape[:-1], models, models), dtype=np.bool_)
    found[..., first, second], found[..., second, first] = leads > 0, leads < 0
    return found


def winners(beaten: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """From `beats` to (..., models). A winner has rivals, and beats them all."""
    rivals = beaten.shape[-1] - 1
    return np.asarray((beaten.sum(-1) == rivals) & (rivals > 0))


def best_shares(means: Values) -> Values:
    """From (experiments, models): how often each is highest. A tie is shared out."""
    best = means.round(DECIMALS) == means.round(DECIMALS).max(1, keepdims=True)
    return np.asarray((best / best.sum(1, keepdims=True)).mean(0))


def _signed_ranks(differences: Values) -> Values:
    """Differences of 0 take no rank."""
    zeros = (differences == 0).sum(-1, keepdims=True)
    return np.asarray((stats.rankdata(np.abs(differences), axis=-1) - zeros) * np.sign(differences))


def _enumerated(ranks: Values) -> Values:
    """The share of all assignments of signs whose sum is as far from 0."""
    signs = np.array(list(product((-1.0, 1.0), repeat=ranks.shape[1]))).T
    parts = (ranks[start : start + _ROWS_AT_ONCE] for start in range(0, len(ranks), _ROWS_AT_ONCE))
    return np.concatenate(
        [(np.abs(part @ signs) >= np.abs(part.sum(1, keepdims=True))).mean(1) for part in parts]
    )
