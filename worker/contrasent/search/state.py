"""Scored sentences, how scores compare, and all that a search remembers of them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import TypeVar

from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Edit, Sentence

T = TypeVar("T")
# By word: the sum of its gains, each in SDs among its rivals, and their number.
Yields = Mapping[str, tuple[float, int]]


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

    def edited(self, edit: Edit, strain: float = 0.0, risk: float = 0.0) -> "Scored":
        """Not scored yet, and without a verdict."""
        trail = (*self.trail, edit)
        return Scored(self.sentence.edited(edit), (), trail=trail, strain=strain, risk=risk)

    def with_values(self, found: "Scored") -> "Scored":
        """With those of a fresh evaluation."""
        return replace(self, positions=found.positions, whole=found.whole, coverage=found.coverage)


@dataclass(frozen=True)
class Move:
    """An accepted edit, the number of the evaluation that found it, and what it gave."""

    evaluation: int
    edit: Edit
    sentence: str
    score: float


@dataclass(frozen=True)
class SearchState:
    """The stored checkpoint, so new fields need defaults. `iterations` is the random state too.

    Exact scores alone go into `initial`, `best`, `history`, `best_scores` (each after its
    evaluation's number), `shortlist` (the best that beat the seed, highest first) and `front`.
    `leads` and `lead_front` are the last two by screened scores, which wait to be confirmed.
    """

    initial: Scored
    current: Scored
    best: Scored
    warnings: tuple[str, ...] = ()
    history: tuple[Move, ...] = ()
    iterations: int = 0  # each seeds its own generator
    best_iteration: int = 0
    evaluations: int = 0
    seconds: float = 0.0
    readings: int = 0
    empty_pools: int = 0  # in a row
    best_scores: tuple[tuple[int, float], ...] = ()
    shortlist: tuple[Scored, ...] = ()
    front: tuple[Scored, ...] = ()
    stop_reason: str | None = None

    leads: tuple[Scored, ...] = ()
    lead_front: tuple[Scored, ...] = ()
    confirmed: tuple[str, ...] = ()
    confirmed_at: int = 0  # the evaluations by then
    exact_seconds: float = 0.0  # what the seed's score took
    confirming_seconds: float = 0.0  # and the confirmations, in all

    beam: tuple[Scored, ...] = ()  # empty between sweeps
    finished: tuple[Scored, ...] = ()  # the drafts of this sweep that await a verdict
    cursor: int = 0
    yields: Yields = field(default_factory=dict)

    def noting(self, candidate: Scored, room: int) -> "SearchState":
        """Having seen the candidate's exact score. The shortlist has `room` places."""
        if not candidate.improves_on(self.initial):
            return self
        shortlist = _listed(self.shortlist, candidate, room)
        state = replace(self, shortlist=shortlist, front=_pareto_front(self.front, candidate))
        if not beats(candidate.rank, self.best.rank):
            return state
        scores = (*self.best_scores, (self.evaluations, candidate.score))
        return replace(state, best=candidate, best_iteration=self.iterations, best_scores=scores)

    def leading(self, candidate: Scored, room: int) -> "SearchState":
        """Having seen the candidate's screened score."""
        if not candidate.improves_on(self.initial):
            return self
        leads = _listed(self.leads, candidate, room)
        state = replace(self, leads=leads, lead_front=_pareto_front(self.lead_front, candidate))
        return replace(state, best_iteration=self.iterations) if leads[0] is candidate else state


def beats(later: float, earlier: float) -> bool:
    return bool(later > earlier + NEAR_TIE)


def ranked(items: Iterable[T], value: Callable[[T], float]) -> tuple[T, ...]:
    """Highest value first. Each in its turn goes ahead of the first that it beats."""
    order: list[T] = []
    floors: list[float] = []  # the least value up to each place
    for item in items:
        own = value(item)
        place = bisect_left(floors, True, key=partial(beats, own))
        order.insert(place, item)
        floors.insert(place, min(own, floors[place - 1]) if place else own)
    return tuple(order)


def _listed(best: tuple[Scored, ...], candidate: Scored, room: int) -> tuple[Scored, ...]:
    if any(other.sentence == candidate.sentence for other in best):
        return best
    return ranked([*best, candidate], lambda scored: scored.rank)[:room]


def _pareto_front(front: tuple[Scored, ...], candidate: Scored) -> tuple[Scored, ...]:
    """Those that no other matches in both score and loss, highest score first."""

    def covers(a: Scored, b: Scored) -> bool:
        return not (beats(b.score, a.score) or beats(a.loss, b.loss))

    if not candidate.surprisals or any(covers(other, candidate) for other in front):
        return front
    rest = [other for other in front if not covers(candidate, other)]
    return ranked([*rest, candidate], lambda scored: scored.score)
