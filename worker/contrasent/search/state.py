"""All that a search remembers. It is the stored checkpoint, so new fields need defaults."""

from dataclasses import dataclass, replace

from contrasent.core.sentence import Edit
from contrasent.search.scored import Scored, beats, ranked_in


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

    `best_scores` has each new best score after its evaluation's number. `shortlist` has the best
    of the sentences that beat the seed, highest first.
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

    def noting(self, candidate: Scored, room: int) -> "SearchState":
        """Having seen the candidate, accepted or not. The shortlist has `room` places."""
        state = self
        if beats(candidate.score, self.best.score):
            scores = (*self.best_scores, (self.evaluations, candidate.score))
            state = replace(
                self, best=candidate, best_iteration=self.iterations, best_scores=scores
            )
        listed = any(other.sentence == candidate.sentence for other in self.shortlist)
        if listed or not beats(candidate.score, self.initial.score):
            return state
        shortlist = ranked_in(self.shortlist, candidate, lambda scored: scored.score)
        return replace(state, shortlist=shortlist[:room])
