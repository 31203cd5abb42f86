"""Sentences with their scores, and how scores compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from contrasent.core.sentence import Sentence

T = TypeVar("T")

# Rounding differs between batches, so scores this close count as equal, and the earlier one wins.
NEAR_TIE = 1e-5


@dataclass(frozen=True)
class Scored:
    """A sentence, with a value after word 1, ..., after word n, or else one for the `whole`."""

    sentence: Sentence
    positions: tuple[float, ...]
    whole: float | None = None

    @property
    def score(self) -> float:
        return fmean(self.positions) if self.whole is None else self.whole


def beats(later: float, earlier: float) -> bool:
    return later > earlier + NEAR_TIE


def ranked_in(ranked: Sequence[T], item: T, value: Callable[[T], float]) -> tuple[T, ...]:
    """The items, highest value first, with this one ahead of the first that it beats."""
    beaten = (place for place, other in enumerate(ranked) if beats(value(item), value(other)))
    place = next(beaten, len(ranked))
    return (*ranked[:place], item, *ranked[place:])
