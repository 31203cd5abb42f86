"""Hill climbing on a sentence: Algorithm 1 of Rakocevic (2021), and its rules of acceptance."""

from dataclasses import dataclass, replace

import numpy as np

from contrasent.core.errors import TooLongError
from contrasent.core.sentence import Edit, Sentence
from contrasent.search.asking import Asking
from contrasent.search.fluency import with_loss
from contrasent.search.search import Search
from contrasent.search.state import Move, Scored, SearchState, beats


class Greedy:
    """Keep a candidate whose score is higher."""

    def accepts(self, candidate: Scored, state: SearchState, rng: np.random.Generator) -> bool:
        return beats(candidate.score, state.current.score)


@dataclass(frozen=True)
class Discounted(Greedy):
    """Compare the positions from the edit on, weighted 1, gamma, gamma^2, ... (thesis, 2.5)."""

    gamma: float

    def accepts(self, candidate: Scored, state: SearchState, rng: np.random.Generator) -> bool:
        new, old = candidate.positions, state.current.positions
        if not new:  # a score of the whole sentence is compared as it is
            return super().accepts(candidate, state, rng)
        # Deleting the last word leaves nothing from the edit on; the word before stands in.
        start = min(candidate.trail[-1].position, len(new) - 1)
        return beats(self._mean(new[start:]), self._mean(old[start:]))

    def _mean(self, positions: tuple[float, ...]) -> float:
        return float(np.average(positions, weights=self.gamma ** np.arange(len(positions))))


@dataclass(frozen=True)
class Annealing:
    """Keep a better candidate, and one that is worse by d with the probability exp(-d / T)."""

    temperature: float
    cooling: float

    def accepts(self, candidate: Scored, state: SearchState, rng: np.random.Generator) -> bool:
        allowance = self.temperature * self.cooling ** (state.evaluations - 1) * rng.exponential()
        return beats(candidate.score + allowance, state.current.score)


# Each is shown a state that has counted the candidate's evaluation.
Acceptance = Greedy | Discounted | Annealing


@dataclass(frozen=True, kw_only=True)
class HillClimb(Search):
    acceptance: Acceptance

    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]:
        rng = np.random.default_rng([self.stream, state.iterations])
        state = replace(state, iterations=state.iterations + 1)
        current, idle = state.current, replace(state, empty_pools=state.empty_pools + 1)
        state = replace(state, evaluations=state.evaluations + 1, empty_pools=0)
        try:
            if not (edits := (yield from self._edits(current.sentence, rng))):
                return idle
            edit = edits[rng.integers(len(edits))]
            candidate = yield from self._score(current.edited(edit), current)
            if self.fluency:
                if not (passed := (yield from self.fluency.verdict(candidate, state.initial))):
                    return state
                candidate = yield from with_loss(passed)
        except TooLongError:  # a model's number of positions bounds the length too
            return idle

        accepted = self.acceptance.accepts(candidate, state, rng)
        if self.tolerance:
            state = state.leading(candidate, self.shortlist)
        else:  # the score is exact, so it can go straight into the history
            candidate = replace(candidate, trail=())
            state = state.noting(candidate, self.shortlist)
            move = Move(state.evaluations, edit, candidate.sentence.text, candidate.score)
            state = replace(state, history=(*state.history, move)) if accepted else state
        return replace(state, current=candidate) if accepted else state

    def _edits(self, sentence: Sentence, rng: np.random.Generator) -> Asking[list[Edit]]:
        """Lines 6 to 19: at a random position, K replacements, K insertions and the deletion."""
        widths, positions = self.pool.sampler.widths, range(len(sentence))
        blanks = ([self.pool.blanks(sentence, at, width) for at in positions] for width in widths)
        by_width = [list(filter(None, places)) for places in blanks if any(places)]
        if not by_width:
            return []
        places = by_width[rng.integers(len(by_width)) if len(by_width) > 1 else 0]
        edits: list[Edit] = []
        for blank in places[rng.integers(len(places))]:
            edits += yield from self.pool.fill(sentence, blank, rng)
        return edits
