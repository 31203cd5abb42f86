"""What groups are matched on, which items clash, and the program that chooses among them.

The program is a mixed-integer linear one. Its variables are a 0 or 1 for each item and then, for
each feature, the lowest of the groups' means and the amount by which its tolerance is exceeded.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from contrasent.core.columns import CONTROL
from contrasent.core.files import Values
from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordlist import word_counts
from contrasent.study.documents import Feature, Item

_ROWS_AT_ONCE = 500
_INFEASIBLE = 2
GAP = 1e-4  # the share of the total controversy that the solver may leave


def features_of(item: Item) -> dict[Feature, float]:
    """Of what a participant sees."""
    sentences = list(map(Sentence.parse, item.shown))
    found: dict[Feature, float] = {
        "length": fmean(map(len, sentences)),
        "frequency": fmean(map(_frequency, sentences)),
    }
    return found if item.loss is None else found | {"fluency": item.loss}


def clashes(items: Sequence[Item], max_overlap: float) -> Iterator[set[int]]:
    """Sets of places whose items are too alike: one at most may be chosen from each."""
    holders: dict[tuple[str, ...], set[int]] = defaultdict(set)
    cut_at: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for place, item in enumerate(items):
        for text in item.sentences:
            holders[bare_words(text)].add(place)
        if item.prefix:
            cut_at[bare_words(item.prefix)].add(place)
    places = list(holders.values())
    near = (places[a] | places[b] for a, b in _overlapping(list(holders), max_overlap))
    # A prefix shows the answer to any that it begins with.
    begun = (
        {place for end in range(len(words)) for place in cut_at.get(words[: end + 1], ())}
        for words in cut_at
    )
    seeded = (
        {place} | {n for n in holders.get(bare_words(seed), ()) if items[n].group == CONTROL}
        for place, item in enumerate(items)
        for seed in item.seeds
    )
    return (clash for clash in (*places, *begun, *seeded, *near) if len(clash) > 1)


def bare_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in map(bare, text.split()) if word) or (text,)


class Group(NamedTuple):
    places: Sequence[int]
    size: int  # how many of them to choose


class Solution(NamedTuple):
    chosen: list[int]
    excess: dict[Feature, float]
    proven: bool  # the solver finished


class System(NamedTuple):
    """low <= matrix @ variables <= high, and least <= variables <= most."""

    matrix: sparse.csr_array
    low: Sequence[float]
    high: Sequence[float]
    least: Sequence[float]
    most: Sequence[float]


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
        return self._solve(costs, self._matching())

    def loosest(self) -> Solution | None:
        """A set that exceeds the tolerances least."""
        costs = {self._excess(f): 1 / max(0.1, most) for f, most in self.tolerances.items()}
        return self._solve(costs, self._matching(), excess=np.inf)

    def fullest(self) -> Solution | None:
        """As many as there is room for in the groups, unmatched."""
        rows = (_Row(dict.fromkeys(places, 1), 0, size) for places, size in self.groups)
        return self._solve(dict.fromkeys(range(len(self.features)), -1), rows)

    def system(self) -> System:
        """What `best` obeys."""
        return self._system(self._matching(), 0)

    def _matching(self) -> Iterable[_Row]:
        """Each group has its size, and its means lie within the tolerances of the lowest."""
        yield from (_Row(dict.fromkeys(places, 1), size, size) for places, size in self.groups)
        for feature, tolerance in self.tolerances.items():
            for places, size in (group for group in self.groups if group.size):
                above = {place: self.features[place][feature] / size for place in places}
                above[self._excess(feature) - 1] = -1
                yield _Row(above, 0, np.inf)
                yield _Row(above | {self._excess(feature): -1}, -np.inf, tolerance)

    def _excess(self, feature: Feature) -> int:
        return len(self.features) + 2 * list(self.tolerances).index(feature) + 1

    def _system(self, given: Iterable[_Row], excess: float) -> System:
        items, features = len(self.features), len(self.tolerances)
        rows = [*given, *(_Row(dict.fromkeys(clash, 1), 0, 1) for clash in self.clashes)]
        cells = [(v, n, place) for n, row in enumerate(rows) for place, v in row.terms.items()]
        values, numbers, places = map(np.array, zip(*cells, strict=True))
        shape = len(rows), items + 2 * features
        return System(
            sparse.csr_array((1.0 * values, (numbers, places)), shape=shape),
            [row.low for row in rows],
            [row.high for row in rows],
            [*(place in self.kept for place in range(items)), *[-np.inf, 0] * features],
            [*[1] * items, *[np.inf, excess] * features],
        )

    def _solve(
        self, costs: Mapping[int, float], given: Iterable[_Row], excess: float = 0
    ) -> Solution | None:
        items, system = len(self.features), self._system(given, excess)
        every = np.array([costs.get(place, 0) for place in range(len(system.least))], float)
        if (found := solved(system, every, items, self.seconds)) is None:
            return None
        values, proven = found
        return Solution(
            np.flatnonzero(values[:items] > 0.5).tolist(),
            {feature: float(values[self._excess(feature)]) for feature in self.tolerances},
            proven,
        )


def solved(
    system: System, costs: Values, whole: int, seconds: float, gap: float = GAP
) -> tuple[Values, bool] | None:
    """The variables, of which the first are `whole` numbers, and whether the solver finished."""
    found = milp(
        costs,
        constraints=LinearConstraint(system.matrix, system.low, system.high),
        integrality=(np.arange(len(system.least)) < whole).astype(np.intp),
        bounds=Bounds(system.least, system.most),
        options={"time_limit": seconds, "mip_rel_gap": gap},
    )
    if found.status == _INFEASIBLE:
        return None
    if found.x is None:
        raise TimeoutError
    return found.x, bool(found.success)


def _frequency(sentence: Sentence) -> float:
    """The mean Zipf value. The list has no contractions, so they do not count."""
    words = [w for word in sentence.words for w in re.split(r"[^\w']+", bare(word)) if w]
    zipf, unseen = _zipf_values()
    return fmean([zipf.get(word, unseen) for word in words if "'" not in word] or [unseen])


@cache
def _zipf_values() -> tuple[dict[str, float], float]:
    """log10 of a word's count in a billion, with one added to each, and that of an unseen word."""
    counts = word_counts()
    unseen = math.log10(1e9 / (sum(counts.values()) + len(counts)))
    return {w.casefold(): unseen + math.log10(n + 1) for w, n in counts.items()}, unseen


def _overlapping(sentences: Sequence[Sequence[str]], most: float) -> Iterator[tuple[int, int]]:
    """Those of which one has more than this share of its distinct words in the other."""
    distinct = list(map(set, sentences))
    sizes = np.array(list(map(len, distinct)))
    rows = np.repeat(np.arange(len(sizes)), sizes)
    columns = np.unique([word for words in distinct for word in words], return_inverse=True)[1]
    holds = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)))
    for start in range(0, len(sentences), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        shared = (holds[some] @ holds.T).toarray()
        near = shared / np.minimum(sizes[some, None], sizes) > most
        yield from ((start + a, b) for a, b in np.argwhere(np.triu(near, start + 1)).tolist())
