"""Sentences with their scores, and how scores compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TypeVar

from contrasent.core.sentence import Edit, Sentence

T = TypeVar("T")

# Rounding differs between batches, so scores this close count as equal, and the earlier one wins.
NEAR_TIE = 1e-5


@dataclass(frozen=True)
class Scored:
    """A sentence, with a value after word 1, ..., after word n, or else one for the `whole`.

    While a sweep is under way, the values stop where the sweep stands. With each comes every
    model's `coverage`, and `unearned` sums those for which that is too low. `trail` has the edits
    from the seed, if the history lacks them.

    The rest is the judge's. `strain` is its surprise as it wrote the draft, in nats, and `risk`
    how ill it thinks that the draft bodes. `doubt` is the part of the gain over the seed that it
    expects to be lost, since the sentence may not be fit.
    """

    sentence: Sentence
    positions: tuple[float, ...]
    whole: float | None = None
    coverage: tuple[tuple[float, ...], ...] = ()
    unearned: float = 0.0
    trail: tuple[Edit, ...] = ()

    strain: float = 0.0
    risk: float = 0.0
    surprisals: tuple[float, ...] = ()
    fitness: float | None = None
    doubt: float = 0.0

    @property
    def loss(self) -> float:
        return sum(self.surprisals) / len(self.sentence)

    @property
    def score(self) -> float:
        return fmean(self.positions) if self.whole is None else self.whole

    @property
    def reward(self) -> float:
        return self.score - self.unearned / len(self.sentence)

    @property
    def rank(self) -> float:
        return self.reward - self.doubt

    def improves_on(self, seed: "Scored") -> bool:
        return beats(self.score, seed.score) and beats(self.reward, seed.reward)

    def with_values(self, found: "Scored") -> "Scored":
        """With those of a fresh evaluation."""
        return replace(self, positions=found.positions, whole=found.whole, coverage=found.coverage)


def beats(later: float, earlier: float) -> bool:
    return bool(later > earlier + NEAR_TIE)


def ranked_in(items: Sequence[T], item: T, value: Callable[[T], float]) -> tuple[T, ...]:
    """The items, highest value first, with this one ahead of the first that it beats."""
    beaten = (place for place, other in enumerate(items) if beats(value(item), value(other)))
    place = next(beaten, len(items))
    return (*items[:place], item, *items[place:])


def ranked(items: Sequence[T], value: Callable[[T], float]) -> list[T]:
    """Highest value first."""
    values = list(map(value, items))
    order: tuple[int, ...] = ()
    for place in range(len(items)):
        order = ranked_in(order, place, values.__getitem__)
    return [items[place] for place in order]


def pareto_front(front: tuple[Scored, ...], candidate: Scored) -> tuple[Scored, ...]:
    """Those that no other matches in both score and loss, highest score first."""

    def covers(a: Scored, b: Scored) -> bool:
        return not (beats(b.score, a.score) or beats(a.loss, b.loss))

    if not candidate.surprisals or any(covers(other, candidate) for other in front):
        return front
    rest = [other for other in front if not covers(candidate, other)]
    return ranked_in(rest, candidate, lambda scored: scored.score)
