"""When a search stops, when it confirms a screened lead by an exact score, and how long it has."""

import math
from dataclasses import replace

import numpy as np

from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Edit, EditKind, Sentence, shared_words
from contrasent.options.search import SearchSettings
from contrasent.search.asking import Asking
from contrasent.search.search import Search
from contrasent.search.state import Move, Scored, SearchState

# Such iterations are no evaluations, and may take no time, so only patience would end them.
_EMPTY_POOLS = 1000
_MOST_KEPT_BACK = 0.6  # for confirmations: a share of the time that is left after the seed's score
_SCREENED_PER_EXACT = 10  # prefixes: a guess at the pace, until there is one to go by
# So that a run under way has something to show, its lead is confirmed after these evaluations,
# and then whenever they have grown fourfold or by the longest wait.
_FIRST_WAIT, _LONGEST_WAIT = 300, 5000
_SPARE = 5  # under a time limit, only if there is time for so many exact scores besides the last


class Schedule:
    """The first limit to be reached ends the run, and its name is the reason.

    Users see only exact scores, which in a search means those within its error bound. One costs as
    much as a hundred screened candidates or more. Unless all are `exact`, the end confirms the
    shortlist's leads, and a few spread along their front.
    """

    def __init__(self, settings: SearchSettings, search: Search, exact: bool) -> None:
        self._limits, self._search = settings, search
        self._front = settings.front if search.fluency else 1
        confirms = settings.confirms() and not exact
        self._confirmations = search.shortlist + self._front - 1 if confirms else 0
        # For the last verdicts, and for reading the last drafts whole if scores are exact.
        self._last_steps = 1 + exact if search.fluency else 0

    def used(self, state: SearchState) -> dict[str, float]:
        """The share of each limit. For patience, it supposes that no better score will come."""
        limits = self._limits
        used = {}
        if limits.target_score is not None:
            used["target_score"] = float(state.best.score >= limits.target_score)
        if limits.max_evaluations is not None:
            # Scoring the seed is no evaluation, but takes as long as one.
            used["max_evaluations"] = (state.evaluations + 1) / (limits.max_evaluations + 1)
        used["no_edits"] = float(state.empty_pools >= _EMPTY_POOLS)
        used["patience"] = state.iterations / (state.best_iteration + limits.patience)
        if limits.time_limit is not None:
            used["time_limit"] = state.seconds / self._deadline(state, limits.time_limit)
        return used

    def reason(self, state: SearchState) -> str | None:
        return next((name for name, used in self.used(state).items() if used >= 1), None)

    def evaluations_left(self, state: SearchState) -> float:
        """Under a time limit, at the pace so far."""
        left = (self._limits.max_evaluations or math.inf) - state.evaluations
        if self._limits.time_limit is None:
            return left
        spent, done = self._pace(state, _searching(state))
        seconds = self._deadline(state, self._limits.time_limit) - state.seconds
        return min(left, seconds * done / spent) if spent > 0 else left

    def seconds_left(self, state: SearchState) -> float:
        """At the pace so far, with the exact scores that are still to come. It decides nothing."""
        exact = state.confirming_seconds / max(1, len(state.confirmed)) or state.exact_seconds
        if state.stop_reason is None:
            search, scores = self._search_left(state, exact), self._confirmations
        else:
            search, scores = 0, min(self._confirmations, len(self._unconfirmed(state)))
        # The best lead is confirmed even after the time is up.
        room = max(exact, (self._limits.time_limit or math.inf) - state.seconds - search)
        return search + min(scores * exact, room)

    def due(self, state: SearchState) -> Scored | None:
        """The lead to confirm now, if there is one."""
        if not (waiting := self._unconfirmed(state)):
            return None
        lead, limits = waiting[0], self._limits
        best = lead is state.leads[0]
        if state.stop_reason is not None:
            return lead if best or self._has_time(state, state.exact_seconds / 2) else None
        if best and limits.target_score is not None and lead.score >= limits.target_score:
            return lead
        ripe = best and state.evaluations >= state.confirmed_at + _wait_after(state.confirmed_at)
        spare = (self._confirmations + _SPARE) * state.exact_seconds
        return lead if ripe and self._has_time(state, spare) else None

    def confirm(self, state: SearchState, lead: Scored) -> Asking[SearchState]:
        """Only the best lends its values, since the lead's own are screened."""
        objective = self._search.objective
        found = yield from objective.evaluate(
            lead.sentence, state.best, objective.context.error_bound
        )
        exact, seed = lead.with_values(found), state.initial.reward
        doubt = lead.doubt * (exact.reward - seed) / max(NEAR_TIE, lead.reward - seed)
        state = _noted(state, replace(exact, doubt=doubt), self._search.shortlist)
        confirmed = (*state.confirmed, lead.sentence.text)
        return replace(state, confirmed=confirmed, confirmed_at=state.evaluations)

    def _unconfirmed(self, state: SearchState) -> list[Scored]:
        front = state.lead_front
        places = np.linspace(0, len(front) - 1, min(self._front, len(front)))
        # The best lead stands for the front's first point.
        finalists = [*state.leads, *(front[round(place)] for place in places[1:])]
        return [one for one in finalists if one.sentence.text not in state.confirmed]

    def _pace(self, state: SearchState, searched: float) -> tuple[float, int]:
        """Some seconds, and the evaluations that fit in them."""
        if state.evaluations:
            return searched, state.evaluations
        per_prefix = _SCREENED_PER_EXACT if self._limits.screening else 1
        return state.exact_seconds, per_prefix * len(state.initial.positions) or 1

    def _search_left(self, state: SearchState, exact: float) -> float:
        """The seconds until the search has stopped, if a confirmation takes `exact` of them."""
        limits = self._limits
        searched = state.seconds - state.exact_seconds - state.confirming_seconds
        last_steps = self._last_steps * searched / max(1, state.iterations)
        if self.reason(state):
            return last_steps
        per_iteration = state.evaluations / state.iterations if state.evaluations else limits.beam
        patient = (state.best_iteration + limits.patience - state.iterations) * per_iteration
        end = min(limits.max_evaluations or math.inf, state.evaluations + patient)
        spent, done = self._pace(state, searched)
        left = (end - state.evaluations) * spent / done
        if self._confirmations:
            ripe = state.confirmed_at + _wait_after(state.confirmed_at)
            left += exact * _confirmations_between(max(state.evaluations, ripe), end)
        if limits.time_limit is not None:
            left = min(left, self._deadline(state, limits.time_limit) - state.seconds)
        return left + last_steps

    def _has_time(self, state: SearchState, seconds: float) -> bool:
        return self._limits.time_limit is None or state.seconds + seconds <= self._limits.time_limit

    def _deadline(self, state: SearchState, limit: float) -> float:
        """It keeps back time for the confirmations, by the seed's score, and the last steps."""
        most = _MOST_KEPT_BACK * max(0, limit - state.exact_seconds)
        step = max(0, _searching(state)) / max(1, state.iterations)
        kept_back = self._confirmations * state.exact_seconds + self._last_steps * step
        return limit - min(most, kept_back)


def taken_as_exact(state: SearchState, shortlist: int) -> SearchState:
    """For a search whose every score is exact already."""
    for lead in (*state.leads, *state.lead_front):
        state = _noted(state, lead, shortlist)
    return state


def _wait_after(evaluations: float) -> float:
    return min(max(_FIRST_WAIT, 3 * evaluations), _LONGEST_WAIT)


def _confirmations_between(first: float, end: float) -> int:
    """From one at the `first` of these evaluations, if each finds a new lead."""
    if first >= end or _wait_after(first) == _LONGEST_WAIT:
        return max(0, math.ceil((end - first) / _LONGEST_WAIT))
    return 1 + _confirmations_between(first + _wait_after(first), end)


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
