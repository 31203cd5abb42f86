"""Choosing a set in rows: an item of each group and any controls, all within the tolerances.

The program is that of `matching`, with a 0 or 1 for each possible row in place of each item. A
small pool's rows are all listed, so its answer is exact. A large one has billions, and column
generation finds those that matter: the linear relaxation puts a price on each item, and the rows
that are bargains at these prices join it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from contrasent.core.files import Values
from contrasent.study.matching import GAP, Program, System, solved

Row = tuple[int, ...]  # places, in rising order
Shape = tuple[int, ...]  # the groups of a row's members, by their numbers
Places = NDArray[np.intp]

_MOST_LISTED = 2000
_LOOSE_GAP = 0.005
_PATIENCE = 3  # rounds, which together must gain that share of the total
# Where the best item is worth 1: the cost of an empty place, and the worth of one in its old row.
_PENALTY, _FAMILIAR = 100, 0.001
_TINY = 1e-6


class Matched(NamedTuple):
    rows: list[Row]
    in_time: bool


def shapes_of(sizes: Sequence[int]) -> Counter[Shape]:
    """Of the rows. The last size is of the controls, which are dealt out, one at most an item."""
    *groups, controls = sizes
    rows = [[g for g, size in enumerate(groups) if n < size] for n in range(max(groups))]
    seats = [row for turn in range(len(groups)) for row in rows if turn < len(row)]
    for row in seats[:controls]:
        row.append(len(groups))
    return Counter(map(tuple, rows))


class Partners:
    """The program's last group is the controls. `earlier` rows stay, where that costs nothing."""

    def __init__(
        self,
        program: Program,
        points: Values,  # (criteria, items)
        tolerances: Sequence[float],
        earlier: Iterable[Collection[int]],
    ) -> None:
        self._program, self._of_items, self._size = program, program.system(), points.shape[1]
        self._points, self._reach = points, np.add(tolerances, 1e-9)[:, None]
        self._started = monotonic()
        self._shapes = shapes_of([group.size for group in program.groups])
        self._groups = np.zeros(self._size, np.intp)
        for number, group in enumerate(program.groups):
            self._groups[list(group.places)] = number
        clashes = _incidence(program.clashes, self._size)
        self._barred = (clashes @ clashes.T + sparse.eye_array(self._size)).tocsr()
        self._earlier = {row for own in earlier for row in self._rows_among(own)}

    def best(self, values: Sequence[float]) -> Matched | None:
        """None if it finds no set. It raises TimeoutError if it cannot tell."""
        worth = np.array(values, float) / (max(map(abs, values)) or 1)
        worth[list(self._program.kept)] = 0  # so that the gap is a share of what is left to choose
        rows, in_time = list(islice(self._rows_among(range(self._size)), _MOST_LISTED + 1)), True
        if is_large := len(rows) > _MOST_LISTED:
            rows, in_time = self._generated(worth)
        gap = _LOOSE_GAP if is_large else GAP
        if rows and (found := solved(*self._over(rows, worth), len(rows), self._left(), gap)):
            chosen = [row for row, share in zip(rows, found[0], strict=False) if share > 0.5]
            return Matched(chosen, in_time and found[1])
        if not in_time:
            raise TimeoutError
        return None

    def _generated(self, worth: Values) -> Matched:
        """Rows to choose among. Half the time is left for that."""
        rows, totals = dict.fromkeys(sorted(self._earlier)), []
        while True:
            prices, total, is_full = _relaxed(*self._over(list(rows), worth), self._left())
            totals.append(total)
            own, items, shapes = np.split(prices, np.cumsum([len(self._of_items.low), self._size]))
            net = worth + (own @ self._of_items.matrix)[: self._size] + items
            found = (
                islice(self._bargains(shape, net, price), 3 * count + 10)
                for (shape, count), price in zip(self._shapes.items(), shapes, strict=True)
            )
            gain = totals[-1 - _PATIENCE] - total if len(totals) > _PATIENCE else np.inf
            in_time = self._left() > self._program.seconds / 2
            goes_on = gain > _LOOSE_GAP * abs(total) and (in_time or not is_full)
            if not (new := [row for row in chain(*found) if row not in rows] if goes_on else []):
                return Matched(list(rows) if is_full else [], in_time or not is_full)
            rows |= dict.fromkeys(new)

    def _bargains(self, shape: Shape, net: Values, price: float) -> Iterator[Row]:
        """Rows that would raise the total. They share no item, to be of use together."""
        groups = self._program.groups
        tops = np.array([net[list(group.places)].max(initial=-np.inf) for group in groups])
        losses, room = tops[self._groups] - net, tops[list(shape)].sum() + price - _TINY
        order = np.argsort(losses, kind="stable")
        free = order[np.isin(self._groups[order], shape) & (losses[order] < room)]
        taken: set[int] = set()
        for place in free.tolist():
            is_spare = self._groups[place] == len(groups) - 1 and place not in self._program.kept
            if is_spare or place in taken:
                continue
            row = next(self._with(place, shape, free, losses, room), None)
            taken.update(row or [place])
            free = free[~np.isin(free, row or [place])]
            if row:
                yield tuple(sorted(row))

    def _rows_among(self, places: Collection[int]) -> Iterator[Row]:
        free, losses = np.array(places, np.intp), np.zeros(self._size)
        found = (self._filled(shape, free, losses, np.inf) for shape in self._shapes)
        return (tuple(sorted(row)) for row in chain(*found))

    def _filled(self, shape: Shape, free: Places, losses: Values, room: float) -> Iterator[Row]:
        """Every row whose losses add up to less than `room`. `free` is in order of loss."""
        if not shape:
            yield ()
            return
        self._left()
        groups = self._groups[free]
        spots = {group: np.flatnonzero(groups == group) for group in shape}
        if not all(map(len, spots.values())):
            return
        spare = room - sum(losses[free[spots[group][0]]] for group in shape)
        scarcest = min(spots.values(), key=len)
        is_left = np.ones(len(free), bool)
        for spot in scarcest[losses[free[scarcest]] - losses[free[scarcest[0]]] < spare]:
            yield from self._with(int(free[spot]), shape, free[is_left], losses, room)
            is_left[spot] = False

    def _with(
        self, place: int, shape: Shape, free: Places, losses: Values, room: float
    ) -> Iterator[Row]:
        """Those of the rows that have this item."""
        rest = list(shape)
        rest.remove(self._groups[place])
        partners = self._near(place, free) if rest else free
        for others in self._filled(tuple(rest), partners, losses, room - losses[place]):
            yield (place, *others)

    def _near(self, place: int, free: Places) -> Places:
        distances = np.abs(self._points.take(free, 1) - self._points[:, [place]])
        may_join = np.ones(self._size, bool)
        may_join[self._barred.indices[slice(*self._barred.indptr[place : place + 2])]] = False
        return free[(distances <= self._reach).all(0) & may_join[free]]

    def _over(self, rows: Sequence[Row], worth: Values) -> tuple[System, Values]:
        """With its costs. Its constraints are the program's, each item's, and each shape's."""
        own, size, shapes = self._of_items, self._size, list(self._shapes)
        members = _incidence(rows, size)
        kinds = [[shapes.index(tuple(sorted(self._groups[list(row)])))] for row in rows]
        blocks = [
            [own.matrix[:, :size] @ members, own.matrix[:, size:]],
            [members, None],
            [_incidence(kinds, len(shapes)), None],
        ]
        system = System(
            sparse.block_array(blocks, format="csr"),
            [*own.low, *own.least[:size], *[0] * len(shapes)],
            [*own.high, *own.most[:size], *self._shapes.values()],
            [*[0] * len(rows), *own.least[size:]],
            [*[np.inf] * len(rows), *own.most[size:]],  # the items bound them, and so get prices
        )
        gains = worth @ members + [_FAMILIAR * len(row) * (row in self._earlier) for row in rows]
        return system, np.r_[-gains, np.zeros(len(own.least) - size)]

    def _left(self) -> float:
        if (seconds := self._started + self._program.seconds - monotonic()) <= 0:
            raise TimeoutError
        return seconds


def _relaxed(system: System, costs: Values, seconds: float) -> tuple[Values, float, bool]:
    """Each constraint's price, the least cost, and whether it leaves no place empty."""
    low, high = np.array(system.low, float), np.array(system.high, float)
    empty = sparse.eye_array(len(low), format="csr")[:, low > 0]
    matrix = sparse.hstack([system.matrix, empty], format="csr")
    # Most constraints are of items in no row yet, and few lower bounds can bind.
    upper = np.flatnonzero(np.isfinite(high) & (np.diff(matrix.indptr) > 0))
    lower = np.flatnonzero((low > 0) | np.isinf(high))
    inequalities: Any = sparse.vstack([matrix[upper], -matrix[lower]])  # the stubs want it dense
    found = linprog(
        np.r_[costs, [_PENALTY] * empty.shape[1]],
        inequalities,
        np.r_[high[upper], -low[lower]],
        bounds=[*zip(system.least, system.most, strict=True), *[(0, np.inf)] * empty.shape[1]],
        options={"time_limit": seconds},
    )
    if found.x is None or found.fun is None or not found.success:
        raise TimeoutError
    prices = np.zeros(len(low))
    prices[upper] += found.ineqlin.marginals[: len(upper)]
    prices[lower] -= found.ineqlin.marginals[len(upper) :]
    return prices, found.fun, bool(found.x[len(costs) :].sum() < _TINY)


def _incidence(sets: Sequence[Collection[int]], size: int) -> sparse.csr_array:
    """(size, sets)"""
    ends, places = np.cumsum([0, *map(len, sets)]), np.fromiter(chain(*sets), np.intp)
    return sparse.csc_array((np.ones(len(places)), places, ends), shape=(size, len(sets))).tocsr()
