"""Hill climbing on a sentence: Algorithm 1 of Rakocevic (2021)."""

from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.errors import TooLongError
from contrasent.search.acceptance import Acceptance, Trial
from contrasent.search.asking import Asking
from contrasent.search.fluency import with_loss
from contrasent.search.search import Search, edited
from contrasent.search.state import Move, SearchState


@dataclass(frozen=True, kw_only=True)
class HillClimb(Search):
    acceptance: Acceptance

    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]:
        rng = np.random.default_rng([self.stream, state.iterations])
        state = replace(state, iterations=state.iterations + 1)
        current, idle = state.current, replace(state, empty_pools=state.empty_pools + 1)
        try:
            edits = yield from self.pool.draw(current.sentence, rng)
            if not edits:
                return idle
            edit = edits[rng.integers(len(edits))]
            candidate = yield from self.scored(edited(current, edit), current)
            if self.fluency:
                if not (passed := (yield from self.fluency.verdict(candidate, state.initial))):
                    return replace(state, evaluations=state.evaluations + 1, empty_pools=0)
                candidate = yield from with_loss(passed)
        except TooLongError:  # a model's number of positions bounds the length too
            return idle

        state = replace(state, evaluations=state.evaluations + 1, empty_pools=0)
        trial = Trial(candidate, current, edit.position, state.evaluations)
        accepted = self.acceptance.accepts(trial, rng)
        if self.tolerance:
            state = state.leading(candidate, self.shortlist)
        else:  # the score is exact, so it can go straight into the history
            candidate = replace(candidate, trail=())
            state = state.noting(candidate, self.shortlist)
            move = Move(state.evaluations, edit, candidate.sentence.text, candidate.score)
            state = replace(state, history=(*state.history, move)) if accepted else state
        return replace(state, current=candidate) if accepted else state
