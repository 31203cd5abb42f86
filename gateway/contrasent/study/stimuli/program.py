"""Choosing items as a mixed-integer linear program.

The variables are a 0 or 1 for each item and then, for each feature, the lowest of the groups' means
and the amount by which its tolerance is exceeded.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from contrasent.study.stimuli.documents import Feature

_INFEASIBLE = 2
_GAP = 1e-4  # the share of the total controversy that the solver may leave


class Group(NamedTuple):
    places: Sequence[int]
    size: int  # how many of them to choose


class Solution(NamedTuple):
    chosen: list[int]
    excess: dict[Feature, float]
    proven: bool  # the solver finished


class _Row(NamedTuple):
    terms: Mapping[int, float]
    low: float
    high: float


@dataclass(frozen=True)
class Program:
    """Each method gives None if there is no solution, and raises TimeoutError if it cannot tell."""

    features: Sequence[Mapping[Feature, float]]  # of each item
    tolerances: Mapping[Feature, float]
    groups: Sequence[Group]
    clashes: Sequence[Collection[int]]
    kept: Collection[int]
    seconds: float

    def best(self, values: Sequence[float]) -> Solution | None:
        scale = max(map(abs, values)) or 1
        costs = {place: -value / scale for place, value in enumerate(values)}
        return self._solve(costs, [*self._sizes(True), *self._matching()])

    def loosest(self) -> Solution | None:
        """A set that exceeds the tolerances least."""
        rows = [*self._sizes(True), *self._matching()]
        costs = {self._excess(f): 1 / max(0.1, most) for f, most in self.tolerances.items()}
        return self._solve(costs, rows, excess=np.inf)

    def fullest(self) -> Solution | None:
        """As many as there is room for in the groups, unmatched."""
        return self._solve(dict.fromkeys(range(len(self.features)), -1), self._sizes(False))

    def _sizes(self, exact: bool) -> Iterable[_Row]:
        return (_Row(dict.fromkeys(g.places, 1), g.size * exact, g.size) for g in self.groups)

    def _matching(self) -> Iterable[_Row]:
        for feature, tolerance in self.tolerances.items():
            for group in (group for group in self.groups if group.size):
                above = {
                    place: self.features[place][feature] / group.size for place in group.places
                }
                above[self._excess(feature) - 1] = -1
                yield _Row(above, 0, np.inf)
                yield _Row(above | {self._excess(feature): -1}, -np.inf, tolerance)

    def _excess(self, feature: Feature) -> int:
        return len(self.features) + 2 * list(self.tolerances).index(feature) + 1

    def _solve(
        self, costs: Mapping[int, float], given: Iterable[_Row], excess: float = 0
    ) -> Solution | None:
        items, features = len(self.features), len(self.tolerances)
        size = items + 2 * features
        rows = [*given, *(_Row(dict.fromkeys(clash, 1), 0, 1) for clash in self.clashes)]
        cells = [(v, n, place) for n, row in enumerate(rows) for place, v in row.terms.items()]
        values, numbers, places = map(np.array, zip(*cells, strict=True))
        matrix = sparse.csr_array((1.0 * values, (numbers, places)), shape=(len(rows), size))
        found = milp(
            [costs.get(place, 0) for place in range(size)],
            constraints=LinearConstraint(matrix, [r.low for r in rows], [r.high for r in rows]),
            integrality=(np.arange(size) < items).astype(np.intp),
            bounds=Bounds(
                [*(place in self.kept for place in range(items)), *[-np.inf, 0] * features],
                [*[1] * items, *[np.inf, excess] * features],
            ),
            options={"time_limit": self.seconds, "mip_rel_gap": _GAP},
        )
        if found.status == _INFEASIBLE:
            return None
        if found.x is None:
            raise TimeoutError
        return Solution(
            np.flatnonzero(found.x[:items] > 0.5).tolist(),
            {feature: float(found.x[self._excess(feature)]) for feature in self.tolerances},
            bool(found.success),
        )
