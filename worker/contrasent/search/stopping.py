"""When a search stops."""

import math
from dataclasses import dataclass

from contrasent.search.state import SearchState

# Such iterations are no evaluations, and may take no time, so only patience would end them.
_EMPTY_POOLS = 1000
_MOST_KEPT_BACK = 0.6  # for confirmations: a share of the time that is left after the seed's score
_SCREENED_PER_EXACT = 25  # prefixes: a guess at the pace, until there is one to go by


@dataclass(frozen=True)
class Stopping:
    """The first limit to be reached ends the run, and its name is the reason.

    A time limit keeps back the time for this many `confirmations`, by what the seed's score took,
    and that of so many `last_steps`.
    """

    patience: int
    max_evaluations: int | None = None
    time_limit: float | None = None
    target_score: float | None = None
    confirmations: int = 0
    last_steps: int = 0
    screened: bool = False

    def reason(self, state: SearchState) -> str | None:
        return next((name for name, used in self._used(state).items() if used >= 1), None)

    def fraction(self, state: SearchState) -> float:
        """How near the end is. For patience, it supposes that no better score will come."""
        return min(1.0, max(self._used(state).values()))

    def has_time(self, state: SearchState, seconds: float) -> bool:
        return self.time_limit is None or state.seconds + seconds <= self.time_limit

    def evaluations_left(self, state: SearchState) -> float:
        """Under a time limit, at the pace so far."""
        left = (self.max_evaluations or math.inf) - state.evaluations
        if self.time_limit is None:
            return left
        spent, done = _searching(state), state.evaluations
        if not done:
            per_prefix = _SCREENED_PER_EXACT if self.screened else 1
            spent, done = state.exact_seconds, per_prefix * len(state.initial.positions) or 1
        seconds = self._deadline(state, self.time_limit) - state.seconds
        return min(left, seconds * done / spent) if spent > 0 else left

    def _deadline(self, state: SearchState, limit: float) -> float:
        most = _MOST_KEPT_BACK * max(0, limit - state.exact_seconds)
        step = max(0, _searching(state)) / max(1, state.iterations)
        return limit - min(most, self.confirmations * state.exact_seconds + self.last_steps * step)

    def _used(self, state: SearchState) -> dict[str, float]:
        used = {}
        if self.target_score is not None:
            used["target_score"] = float(state.best.score >= self.target_score)
        if self.max_evaluations is not None:
            # Scoring the seed is no evaluation, but takes as long as one.
            used["max_evaluations"] = (state.evaluations + 1) / (self.max_evaluations + 1)
        used["no_edits"] = float(state.empty_pools >= _EMPTY_POOLS)
        used["patience"] = state.iterations / (state.best_iteration + self.patience)
        if self.time_limit is not None:
            used["time_limit"] = state.seconds / self._deadline(state, self.time_limit)
        return used


def _searching(state: SearchState) -> float:
    """The seconds so far, but for exact scores."""
    return state.seconds - (1 + len(state.confirmed)) * state.exact_seconds
