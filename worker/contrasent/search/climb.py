"""Hill climbing on a sentence: Algorithm 1 of Rakocevic (2021)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from contrasent.core.errors import TooLongError
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.sentence import Edit, EditKind, Sentence
from contrasent.search.acceptance import Acceptance, beats
from contrasent.search.constraints import Constraint
from contrasent.search.objective import Controversy
from contrasent.search.questions import Asking, Request, Warnings
from contrasent.search.samplers.base import Sampler
from contrasent.search.state import Move, SearchState

_WORD_EDITS: tuple[EditKind, ...] = ("replace", "insert")


@dataclass(frozen=True)
class HillClimb:
    """Maps one state to the next, and holds none itself. `proposals` is the thesis's K."""

    objective: Controversy
    sampler: Sampler
    constraints: Sequence[Constraint]
    acceptance: Acceptance
    proposals: int
    stream: int

    def start(self, seed: Sentence) -> Asking[SearchState]:
        (warnings,) = yield Request(Warnings(), [seed])
        scored = yield from self.objective.evaluate(seed)
        return SearchState(scored, scored, scored, tuple(warnings))

    def iterate(self, state: SearchState) -> Asking[SearchState]:
        rng = np.random.default_rng([self.stream, state.iterations])
        state = replace(state, iterations=state.iterations + 1)
        sentence = state.current.sentence

        position = int(rng.integers(len(sentence)))
        try:
            pool = yield from self._pool(sentence, position, rng)
            if not pool:
                return state
            edit = pool[rng.integers(len(pool))]
            state = replace(state, evaluations=state.evaluations + 1)
            candidate = yield from self.objective.evaluate(sentence.edited(edit), state.current)
        except TooLongError:  # a model's number of positions bounds the length too
            return state

        if beats(candidate.score, state.best.score):
            state = replace(state, best=candidate, best_iteration=state.iterations)
        if self.acceptance.accepts(candidate, state.current, position):
            move = Move(state.evaluations, edit, candidate.sentence.text, candidate.score)
            state = replace(state, current=candidate, history=(*state.history, move))
        return state

    def _pool(
        self, sentence: Sentence, position: int, rng: np.random.Generator
    ) -> Asking[list[Edit]]:
        """K replacements, K insertions and the deletion, less what the constraints forbid."""

        def allowed(edit: Edit) -> bool:
            return all(constraint.allows(sentence, edit) for constraint in self.constraints)

        gaps = [sentence.gap(kind, position) for kind in _WORD_EDITS]
        # The spare words make up for those that the sentence already has.
        offers = yield from self.sampler.sample(gaps, self.proposals + MAX_SENTENCE_WORDS, rng)
        pool: list[Edit] = []
        for kind, words in zip(_WORD_EDITS, offers, strict=True):
            edits = (Edit(kind, position, word) for word in words)
            pool.extend(islice(filter(allowed, edits), self.proposals))
        pool.extend(filter(allowed, [Edit("delete", position)]))
        return pool


def random_stream(seed: int, sentence: Sentence, repeat: int) -> int:
    """Names a run's random numbers. `repeat` counts earlier copies of the sentence in its job.

    So a sentence gives the same result alone and in any job, and its copies give different ones.
    """
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat} {sentence.text}".encode()).digest())
