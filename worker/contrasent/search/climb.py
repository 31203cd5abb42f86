"""Hill climbing on a sentence: Algorithm 1 of Rakocevic (2021)."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.errors import TooLongError
from contrasent.core.sentence import Sentence
from contrasent.search.acceptance import Acceptance, Trial
from contrasent.search.objectives.base import Objective
from contrasent.search.pool import Pool
from contrasent.search.questions import Asking, ask_warnings
from contrasent.search.state import Move, SearchState


@dataclass(frozen=True)
class HillClimb:
    """Maps one state to the next, and holds none. A state lists the `shortlist` best seen."""

    objective: Objective
    pool: Pool
    acceptance: Acceptance
    stream: int
    shortlist: int = 0

    def start(self, seed: Sentence) -> Asking[SearchState]:
        warnings = yield from ask_warnings(seed)
        scored = yield from self.objective.evaluate(seed)
        return SearchState(scored, scored, scored, tuple(warnings))

    def iterate(self, state: SearchState) -> Asking[SearchState]:
        rng = np.random.default_rng([self.stream, state.iterations])
        state = replace(state, iterations=state.iterations + 1)
        current = state.current
        try:
            edits = yield from self.pool.draw(current.sentence, rng)
            if not edits:
                return replace(state, empty_pools=state.empty_pools + 1)
            edit = edits[rng.integers(len(edits))]
            state = replace(state, evaluations=state.evaluations + 1, empty_pools=0)
            candidate = yield from self.objective.evaluate(current.sentence.edited(edit), current)
        except TooLongError:  # a model's number of positions bounds the length too
            return replace(state, empty_pools=state.empty_pools + 1)

        state = state.noting(candidate, self.shortlist)
        if self.acceptance.accepts(
            Trial(candidate, current, edit.position, state.evaluations), rng
        ):
            move = Move(state.evaluations, edit, candidate.sentence.text, candidate.score)
            state = replace(state, current=candidate, history=(*state.history, move))
        return state


def random_stream(seed: int, sentence: Sentence, repeat: int) -> int:
    """Names a run's random numbers. `repeat` counts earlier copies of the sentence in its job.

    So a sentence gives the same result alone and in any job, and its copies give different ones.
    """
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat} {sentence.text}".encode()).digest())
