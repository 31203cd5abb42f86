"""How well each model did on each trial, and the means of that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from contrasent.core.materials import Values
from contrasent.study.analysis.leads import Crossing, Leads

_RESAMPLES_AT_ONCE = 250


def numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    """Equal keys get equal numbers, from 0, in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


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

    def among(self, chosen: Sequence[bool]) -> "Scores":
        places = np.flatnonzero(chosen).tolist()
        return replace(
            self,
            values=self.values[:, places],
            subjects=[self.subjects[place] for place in places],
            items=[self.items[place] for place in places],
            groups=[self.groups[place] for place in places],
        )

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
        return Crossing(numbered(self.subjects), numbered(self.items), self.bounded)

    @cached_property
    def _cells(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        """For each row, the sums and the counts: (subjects, items)."""
        places = self._crossing.subject, self._crossing.item
        return [
            (
                sparse.csr_array((np.nan_to_num(row), places)),
                sparse.csr_array((1.0 - np.isnan(row), places)),
            )
            for row in self.values
        ]


def _ratio(sums: Values, counts: Values) -> Values:
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
