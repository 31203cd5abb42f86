"""Means of models' scores, and whether a lead would hold for other subjects and items."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special, stats

from contrasent.core.files import Values

FEWEST = 6  # subjects, and items: with fewer, no two-sided p can be under 0.05
DECIMALS = 10  # so that equal scores count as tied
_ENUMERATED = 13  # units, up to which every assignment of signs is tried
_FLIPPED = 128  # the largest units. The sum of any others is drawn from the normal curve
_RESAMPLES_AT_ONCE = 250


class Leads(NamedTuple):
    """Each field has a value for each lead. `p` is the largest of the tests'."""

    mean: Values
    margin: Values  # half of the 95% interval
    p: Values
    p_subjects: Values
    p_items: Values


@dataclass(frozen=True, eq=False)
class Crossing:
    """Each trial's subject and item, numbered from 0.

    If scores are not `bounded`, rare items can carry a large part of a lead. Norms have `shares`
    of an item's answers for trials, and no subjects, so their tests are over items alone.
    """

    subject: NDArray[np.intp]
    item: NDArray[np.intp]
    bounded: bool = True
    shares: Values | None = None

    def leads(self, differences: Values) -> Leads:
        """`differences` is (leads, trials): one model's score less another's.

        Its variance is that over subjects plus that over items, as in Clark's (1973) min F'.
        """
        rounded = differences.round(DECIMALS)
        mean = (rounded @ self._weights).round(DECIMALS)
        variance, spread, p_values = np.zeros_like(mean), np.zeros_like(mean), []
        for factor in self._factors:
            units, weights = rounded @ factor, factor.sum(0)  # (leads, units), summing to the mean
            # A unit that weighs more draws the mean to itself, and leaves fewer degrees of freedom.
            residuals = units - mean[:, None] * weights
            own = (residuals**2 / (1 - weights).clip(1e-9)).sum(1)
            degrees = max(1, 1 / (weights**2).sum() - 1)
            t = _t(mean, own)
            tests = [_p(t, degrees), _flip_test(units)]
            tests += [] if self.bounded else [_p(_unskewed(t, residuals), degrees)]
            p_values.append(np.maximum.reduce(tests))
            variance += own
            spread += own**2 / degrees
        pooled = np.maximum(1, variance**2 / np.where(spread > 0, spread, 1))  # Satterthwaite's
        p = np.maximum.reduce([_p(_t(mean, variance), pooled), *p_values])
        margin = np.asarray(special.stdtrit(pooled, 0.975) * np.sqrt(variance), np.float64)
        return Leads(mean, margin, p, p_values[0], p_values[-1])

    @cached_property
    def subject_weights(self) -> Values:
        """They are equal, but less for those who have not `enough` trials.

        Or else one trial of somebody who gave up would count as much as another's hundred.
        """
        trials = np.bincount(self.subject)
        weights = np.minimum(trials, enough(trials))
        return np.asarray(weights / weights.sum())

    @cached_property
    def _weights(self) -> Values:
        """Of each trial in the mean."""
        totals = np.bincount(self.subject, self.sizes)
        return np.asarray(self.sizes * (self.subject_weights / totals)[self.subject])

    @cached_property
    def sizes(self) -> Values:
        """Of the trials. All the items of norms weigh the same."""
        if self.shares is None:
            return np.ones(len(self.item))
        return np.asarray(self.shares / np.bincount(self.item, self.shares)[self.item])

    @cached_property
    def _factors(self) -> list[sparse.csr_array]:
        """The weights, as (trials, subjects) and as (trials, items)."""
        trials = np.arange(len(self._weights))
        factors = (self.subject, self.item) if self.shares is None else (self.item,)
        return [sparse.csr_array((self._weights, (trials, of))) for of in factors]


def numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    """Equal keys get equal numbers, from 0, in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def enough(trials: ArrayLike) -> float:
    """From each subject's number of trials: the fewest of one who did not give up."""
    return float(np.median(np.asarray(trials)) / 2)


@dataclass(frozen=True, eq=False)
class Scores:
    """`values` is (rows, trials): the models, and then any ceiling's lower and upper bound.

    A bound may be NaN on an item that no other subject had. The next three have a trial each.
    """

    models: Sequence[str]
    values: Values
    subjects: Sequence[str]
    items: Sequence[Hashable]
    groups: Sequence[str]
    bounded: bool = True
    shares: Values | None = None

    def among(self, chosen: Sequence[bool]) -> "Scores":
        subjects, groups = (list(compress(own, chosen)) for own in (self.subjects, self.groups))
        values, items = self.values[:, np.flatnonzero(chosen)], list(compress(self.items, chosen))
        shares = None if self.shares is None else self.shares[np.flatnonzero(chosen)]
        return Scores(self.models, values, subjects, items, groups, self.bounded, shares)

    @property
    def shape(self) -> tuple[int, int]:
        """How many subjects and items there are."""
        return len(set(self.subjects)), len(set(self.items))

    def by_subject(self) -> Values:
        """(rows, subjects)."""
        return np.array([_ratio(sums.sum(1), counts.sum(1)) for sums, counts in self._cells])

    def leads(self, first: Sequence[int], second: Sequence[int]) -> Leads:
        """Of each of the `first` rows over the one of the `second`."""
        return self._crossing.leads(self.values[list(first)] - self.values[list(second)])

    def means(self) -> Values:
        """For each row. Subjects count by their `subject_weights`."""
        return self._weighted(*(np.ones((count, 1)) for count in self.shape))[:, 0]

    def resampled(self, count: int, rng: np.random.Generator) -> Values:
        """The means, (rows, resamples), with subjects and items each drawn with replacement."""
        parts = []
        for start in range(0, count, _RESAMPLES_AT_ONCE):
            size = min(_RESAMPLES_AT_ONCE, count - start)
            draws = (rng.multinomial(n, np.full(n, 1 / n), size).T for n in self.shape)
            parts.append(self._weighted(*(draw.astype(np.float64) for draw in draws)))
        found = np.concatenate(parts, axis=1)
        return found[:, ~np.isnan(found[0])]  # without those whose subjects had none of the items

    def _weighted(self, subjects: Values, items: Values) -> Values:
        """The weights are (subjects, resamples) and (items, resamples)."""
        found = []
        subjects = subjects * self._crossing.subject_weights[:, None]
        for sums, counts in self._cells:
            own = _ratio(sums @ items, counts @ items)
            found.append(_ratio(np.nansum(subjects * own, 0), (subjects * ~np.isnan(own)).sum(0)))
        return np.array(found)

    @cached_property
    def _crossing(self) -> Crossing:
        return Crossing(numbered(self.subjects), numbered(self.items), self.bounded, self.shares)

    @cached_property
    def _cells(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        """For each row, the sums and the counts: (subjects, items)."""
        places, sizes = (self._crossing.subject, self._crossing.item), self._crossing.sizes
        parts = ((sizes * np.nan_to_num(row), sizes * ~np.isnan(row)) for row in self.values)
        return [(sparse.csr_array((a, places)), sparse.csr_array((n, places))) for a, n in parts]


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


def _t(mean: Values, variance: Values) -> Values:
    return np.asarray(mean / np.sqrt(variance + 1e-40))


def _p(t: Values, degrees: Values | float) -> Values:
    return np.asarray(2 * special.stdtr(degrees, -np.abs(t)))


def _unskewed(t: Values, residuals: Values) -> Values:
    """Hall's (1992) transformation. A sample with few of the rare units seems too sure."""
    skew = (residuals**3).sum(1) / ((residuals**2).sum(1) + 1e-20) ** 1.5  # of the sum
    return np.asarray(t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6)


def _flip_test(units: Values) -> Values:
    """For each row, the share of all assignments of signs whose sum is as far from 0.

    It needs no normal curve, which units that side wholly with one model or the other do not fit.
    """
    sizes = -np.sort(-np.abs(units))
    rest = np.sqrt((sizes[:, _FLIPPED:] ** 2).sum(1, keepdims=True))
    sizes = np.hstack([rest, sizes[:, :_FLIPPED]])
    least = np.abs(units.sum(1, keepdims=True)) - 10**-DECIMALS
    return np.asarray((np.abs(sizes @ _signs()[: sizes.shape[1]]) >= least).mean(1))


@cache
def _signs() -> Values:
    """(1 + units, assignments), with the rest's row first. The largest unit's sign can stay."""
    count, rng = 2 ** (_ENUMERATED - 1), np.random.default_rng(0)
    every = np.arange(count) >> np.arange(_ENUMERATED)[::-1, None] & 1
    drawn = rng.integers(2, size=(_FLIPPED - _ENUMERATED, count))
    return np.vstack([rng.normal(size=count), 1 - 2 * every, 1 - 2 * drawn])


def _ratio(sums: Values, counts: Values) -> Values:
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
