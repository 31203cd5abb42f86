"""When a search stops, and when it confirms a screened lead by an exact score."""

import math
from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Edit, EditKind, Sentence
from contrasent.search.asking import Asking
from contrasent.search.objectives import Objective
from contrasent.search.state import Move, Scored, SearchState, shared_words

# Such iterations are no evaluations, and may take no time, so only patience would end them.
_EMPTY_POOLS = 1000
_MOST_KEPT_BACK = 0.6  # for confirmations: a share of the time that is left after the seed's score
_SCREENED_PER_EXACT = 25  # prefixes: a guess at the pace, until there is one to go by
# So that a run under way has something to show, its lead is confirmed after these evaluations,
# and then whenever they have grown fourfold or by the longest wait.
_FIRST_WAIT, _LONGEST_WAIT = 300, 5000
_SPARE = 5  # under a time limit, only if there is time for so many exact scores besides the last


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


@dataclass(frozen=True)
class Confirming:
    """Users see only exact scores. One costs as much as some hundreds of screened candidates.

    At the end it confirms the `shortlist` best leads, and `front` spread along their front.
    """

    objective: Objective
    stopping: Stopping
    shortlist: int
    front: int

    def due(self, state: SearchState) -> Scored | None:
        """The lead to confirm now, if there is one."""
        front, limits = state.lead_front, self.stopping
        places = np.linspace(0, len(front) - 1, min(self.front, len(front)))
        # The best lead stands for the front's first point.
        finalists = [*state.leads, *(front[round(place)] for place in places[1:])]
        lead = next((one for one in finalists if one.sentence.text not in state.confirmed), None)
        if lead is None:
            return None
        best = lead is state.leads[0]
        if state.stop_reason is not None:
            return lead if best or limits.has_time(state, state.exact_seconds / 2) else None
        if best and limits.target_score is not None and lead.score >= limits.target_score:
            return lead
        wait = min(max(_FIRST_WAIT, 3 * state.confirmed_at), _LONGEST_WAIT)
        ripe = best and state.evaluations >= state.confirmed_at + wait
        spare = (limits.confirmations + _SPARE) * state.exact_seconds
        return lead if ripe and limits.has_time(state, spare) else None

    def confirm(self, state: SearchState, lead: Scored) -> Asking[SearchState]:
        found = yield from self.objective.evaluate(lead.sentence, state.best)
        exact, seed = lead.with_values(found), state.initial.reward
        doubt = lead.doubt * (exact.reward - seed) / max(NEAR_TIE, lead.reward - seed)
        state = _noted(state, replace(exact, doubt=doubt), self.shortlist)
        confirmed = (*state.confirmed, lead.sentence.text)
        return replace(state, confirmed=confirmed, confirmed_at=state.evaluations)


def taken_as_exact(state: SearchState, shortlist: int) -> SearchState:
    """For a search whose every score is exact already."""
    for lead in (*state.leads, *state.lead_front):
        state = _noted(state, lead, shortlist)
    return state


def _searching(state: SearchState) -> float:
    """The seconds so far, but for exact scores."""
    return state.seconds - (1 + len(state.confirmed)) * state.exact_seconds


def _noted(state: SearchState, exact: Scored, shortlist: int) -> SearchState:
    after = replace(state.noting(exact, shortlist), best_iteration=state.best_iteration)
    if after.best is state.best:
        return after
    edit = _difference(state.best.sentence, exact.sentence)
    move = Move(state.evaluations, edit, exact.sentence.text, exact.score)
    return replace(after, history=(*state.history, move))


def _difference(before: Sentence, after: Sentence) -> Edit:
    """All that changed, as one edit of the shortest stretch that holds it."""
    start = shared_words(before.words, after.words)
    end = shared_words(before.words[start:][::-1], after.words[start:][::-1])
    old, new = (sentence.words[start : len(sentence) - end] for sentence in (before, after))
    kind: EditKind = "insert" if not old else "replace" if new else "delete"
    return Edit(kind, start, " ".join(new), len(old) or len(new))
