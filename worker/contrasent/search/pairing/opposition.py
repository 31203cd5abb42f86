"""Pairs of natural sentences that two models rank oppositely."""

import heapq
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contrasent.core.materials import Values

# A sum over a sentence is rounded otherwise in another batch, which must not change the order.
_DECIMALS = 2


class Opposed(NamedTuple):
    """The first model prefers the first sentence, and the second the second, both by `margin`."""

    margin: float
    models: tuple[int, int]
    places: tuple[int, int]


def opposed_pairs(log_probs: Values, lengths: NDArray[np.intp], top: int) -> list[Opposed]:
    """From (sentences, models), up to `top` for each two models, which take turns to choose.

    A pair's sentences are of one length, and no sentence is in two pairs.
    """
    free = np.ones(len(lengths), dtype=np.bool_)
    choosers = {
        models: _widest_first(log_probs[:, models[0]], log_probs[:, models[1]], lengths, free)
        for models in combinations(range(log_probs.shape[1]), 2)
    }
    found = []
    for _ in range(top):
        for models, chooser in choosers.items():
            if (best := next(chooser, None)) is not None:
                margin, first, second = best
                free[[first, second]] = False
                found.append(Opposed(margin, models, (first, second)))
    return sorted(found, key=lambda pair: -round(pair.margin, _DECIMALS))


def _widest_first(
    a: Values, b: Values, lengths: NDArray[np.intp], free: NDArray[np.bool_]
) -> Iterator[tuple[float, int, int]]:
    """Among the sentences that are `free` when it is asked.

    The heap bounds each first sentence's margin, so few are tried with every partner.
    """
    alike = {length: np.flatnonzero(lengths == length) for length in np.unique(lengths)}
    lean = a - b
    least = {length: lean[places].min() for length, places in alike.items()}
    heap = [(-round((lean[i] - least[n]) / 2, _DECIMALS), i) for i, n in enumerate(lengths)]
    heapq.heapify(heap)
    while heap:
        bound, first = heapq.heappop(heap)
        if not free[first]:
            continue
        others = alike[lengths[first]]
        margins = np.minimum(a[first] - a[others], b[others] - b[first]) * free[others]
        best = int(np.argmax(margins.round(_DECIMALS)))
        if (margin := margins[best].round(_DECIMALS)) >= -bound and margin > 0:
            yield float(margins[best]), first, int(others[best])
        elif margin > 0:
            heapq.heappush(heap, (-margin, first))
