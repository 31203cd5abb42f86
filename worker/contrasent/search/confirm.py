"""Confirming a search's leads by exact scores, which are the only ones that a user sees.

An exact score costs as much as some hundreds of screened candidates, so few leads get one.
"""

from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.sentence import Edit, EditKind, Sentence
from contrasent.search.asking import Asking
from contrasent.search.objectives.base import Objective
from contrasent.search.scored import NEAR_TIE, Scored
from contrasent.search.state import Move, SearchState
from contrasent.search.stopping import Stopping

# So that a run under way has something to show, its lead is confirmed after these evaluations,
# and then whenever they have grown fourfold or by the longest wait.
_FIRST_WAIT, _LONGEST_WAIT = 300, 5000
_SPARE = 5  # under a time limit, only if there is time for so many exact scores besides the last


@dataclass(frozen=True)
class Confirming:
    """At the end it confirms the `shortlist` best leads, and `front` spread along their front."""

    objective: Objective
    stopping: Stopping
    shortlist: int
    front: int

    def due(self, state: SearchState) -> Scored | None:
        """The lead to confirm now, if there is one."""
        waiting = [lead for lead in self._finalists(state) if _unconfirmed(lead, state)]
        if not waiting:
            return None
        lead, limits = waiting[0], self.stopping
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
        exact = replace(
            exact, doubt=lead.doubt * (exact.reward - seed) / max(NEAR_TIE, lead.reward - seed)
        )
        return replace(
            _noted(state, exact, self.shortlist),
            confirmed=(*state.confirmed, lead.sentence.text),
            confirmed_at=state.evaluations,
        )

    def _finalists(self, state: SearchState) -> list[Scored]:
        front = state.lead_front
        places = np.linspace(0, len(front) - 1, min(self.front, len(front)))
        # The best lead stands for the front's first point.
        return [*state.leads, *(front[round(place)] for place in places[1:])]


def taken_as_exact(state: SearchState, shortlist: int) -> SearchState:
    """For a search whose every score is exact already."""
    for lead in (*state.leads, *state.lead_front):
        state = _noted(state, lead, shortlist)
    return state


def _noted(state: SearchState, exact: Scored, shortlist: int) -> SearchState:
    after = replace(state.noting(exact, shortlist), best_iteration=state.best_iteration)
    if after.best is state.best:
        return after
    edit = _difference(state.best.sentence, exact.sentence)
    move = Move(state.evaluations, edit, exact.sentence.text, exact.score)
    return replace(after, history=(*state.history, move))


def _unconfirmed(lead: Scored, state: SearchState) -> bool:
    return lead.sentence.text not in state.confirmed


def _difference(before: Sentence, after: Sentence) -> Edit:
    """All that changed, as one edit of the shortest stretch that holds it."""
    old, new, start = list(before.words), list(after.words), 0
    while old and new and old[0] == new[0]:
        old, new, start = old[1:], new[1:], start + 1
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    kind: EditKind = "insert" if not old else "replace" if new else "delete"
    return Edit(kind, start, " ".join(new), len(old) or len(new))
