"""A masked model's log-probabilities of words, given words on both sides of them.

A word's pieces are always read from left to right, with its later ones masked.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from contrasent.core.protocols import WordReadout
from contrasent.models.readouts.masked import MaskedReadout
from contrasent.models.rows import Row
from contrasent.models.speller import Pieces, Units

_Read = tuple[Pieces, int, int]  # a whole input, the index of a mask, and the piece wanted there


def both_ways(
    readout: MaskedReadout, sentences: Sequence[Units], how: WordReadout
) -> list[list[float]]:
    """Each word's, and then the closing punctuation's, which is one more word here."""
    numbers: dict[_Read, int] = {}
    terms = []  # for each sentence and unit: the numbers of its reads
    for units in sentences:
        own: list[list[int]] = [[] for _ in units]
        for place, hidden in _visits([n for n, unit in enumerate(units) if unit], how):
            reads = _reads(readout, units, place, hidden)
            own[place] += [numbers.setdefault(read, len(numbers)) for read in reads]
        terms.append(own)

    places: dict[Pieces, dict[int, int]] = defaultdict(dict)
    for (pieces, index, _), number in numbers.items():
        places[pieces][number] = index
    rows = [Row.chain(pieces, reads) for pieces, reads in places.items()]
    found = readout.pick_from(rows, [np.array([piece]) for *_, piece in numbers])
    return [[sum(float(found[n][0]) for n in reads) / how.rounds for reads in own] for own in terms]


def _visits(places: list[int], how: WordReadout) -> Iterator[tuple[int, Collection[int]]]:
    """Each word to read, with the others that are hidden meanwhile."""
    if how.name == "pll":
        yield from ((place, ()) for place in places)
        return
    # Sentences of one length get the same orders, so that chance plays less part in a difference.
    rng = np.random.default_rng([how.order_seed, len(places)])
    for _ in range(how.orders):
        order = rng.permutation(places).tolist()
        yield from ((place, order[n + 1 :]) for n, place in enumerate(order))


def _reads(
    readout: MaskedReadout, units: Units, place: int, hidden: Collection[int]
) -> Iterator[_Read]:
    """A hidden word is one mask, since more would give away that it is rare."""
    mask, (opening, ending) = (readout.mask,), readout.frame
    shown = [mask if n in hidden else unit for n, unit in enumerate(units)]
    left, word, right = sum(shown[:place], opening), units[place], sum(shown[place + 1 :], ())
    for n, piece in enumerate(word):
        yield left + word[:n] + mask * (len(word) - n) + right + ending, len(left) + n, piece
