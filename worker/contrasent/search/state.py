"""All that a search remembers. It is the stored checkpoint, so new fields need defaults."""

from dataclasses import dataclass, field, replace

from contrasent.core.sentence import Edit
from contrasent.search.scored import Scored, beats, pareto_front, ranked_in
from contrasent.search.yields import Yields


@dataclass(frozen=True)
class Move:
    """An accepted edit, the number of the evaluation that found it, and what it gave."""

    evaluation: int
    edit: Edit
    sentence: str
    score: float


@dataclass(frozen=True)
class SearchState:
    """`iterations` is the random state too: each iteration seeds its own generator with it.

    Exact scores alone go into `initial`, `best`, `history`, `best_scores` (each after its
    evaluation's number), `shortlist` (the best that beat the seed, highest first) and `front`.
    `leads` and `lead_front` are the last two by screened scores, which wait to be confirmed.
    """

    initial: Scored
    current: Scored
    best: Scored
    warnings: tuple[str, ...] = ()
    history: tuple[Move, ...] = ()
    iterations: int = 0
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

    beam: tuple[Scored, ...] = ()  # empty between sweeps
    finished: tuple[Scored, ...] = ()  # the drafts of this sweep that await a verdict
    cursor: int = 0
    yields: Yields = field(default_factory=dict)

    def noting(self, candidate: Scored, room: int) -> "SearchState":
        """Having seen the candidate's exact score. The shortlist has `room` places."""
        if not candidate.improves_on(self.initial):
            return self
        state = replace(
            self,
            shortlist=_listed(self.shortlist, candidate, room),
            front=pareto_front(self.front, candidate),
        )
        if not beats(candidate.rank, self.best.rank):
            return state
        scores = (*self.best_scores, (self.evaluations, candidate.score))
        return replace(state, best=candidate, best_iteration=self.iterations, best_scores=scores)

    def leading(self, candidate: Scored, room: int) -> "SearchState":
        """Having seen the candidate's screened score."""
        if not candidate.improves_on(self.initial):
            return self
        leads = _listed(self.leads, candidate, room)
        return replace(
            self,
            leads=leads,
            lead_front=pareto_front(self.lead_front, candidate),
            best_iteration=self.iterations if leads[0] is candidate else self.best_iteration,
        )


def _listed(best: tuple[Scored, ...], candidate: Scored, room: int) -> tuple[Scored, ...]:
    if any(other.sentence == candidate.sentence for other in best):
        return best
    return ranked_in(best, candidate, lambda scored: scored.rank)[:room]
