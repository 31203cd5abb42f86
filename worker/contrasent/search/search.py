"""What the strategies share: how a run starts, and how a candidate is judged and scored."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from contrasent.core.sentence import Edit, Sentence
from contrasent.search.asking import Asking
from contrasent.search.fluency import Fluency, with_loss
from contrasent.search.objectives.base import Objective
from contrasent.search.pool import Pool
from contrasent.search.questions import ask_fitness, ask_warnings
from contrasent.search.scored import Scored
from contrasent.search.state import SearchState


@dataclass(frozen=True, kw_only=True)
class Search(ABC):
    """Maps one state to the next, and holds none. A state lists the `shortlist` best seen.

    Candidates are screened within the `tolerance`, and must pass `fluency` if there is one.
    """

    objective: Objective
    pool: Pool
    stream: int
    shortlist: int = 1
    tolerance: float = 0
    fluency: Fluency | None = None

    def start(self, seed: Sentence) -> Asking[SearchState]:
        warnings = yield from ask_warnings(seed)
        scored = self.rewarded((yield from self.objective.evaluate(seed)))
        if self.fluency:
            (fitness,) = yield from ask_fitness([seed])
            scored = yield from with_loss(replace(scored, fitness=fitness))
        front = (scored,) if self.fluency else ()
        return SearchState(scored, scored, scored, tuple(warnings), front=front)

    @abstractmethod
    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]: ...

    def wrap_up(self, state: SearchState) -> Asking[SearchState]:
        """A limit was reached: make the most of any work under way."""
        yield from ()
        return state

    def scored(self, candidate: Scored, parent: Scored, words: int | None = None) -> Asking[Scored]:
        found = yield from self.objective.evaluate(
            candidate.sentence, parent, self.tolerance, words
        )
        return candidate.with_values(found)

    def rewarded(self, scored: Scored, seed: Scored | None = None) -> Scored:
        """With what it has not earned set apart."""
        return scored


def edited(parent: Scored, edit: Edit) -> Scored:
    """Neither judged nor scored yet."""
    return Scored(parent.sentence.edited(edit), (), trail=(*parent.trail, edit))


def random_stream(seed: int, sentence: Sentence, repeat: int) -> int:
    """Names a run's random numbers. `repeat` counts earlier copies of the sentence in its job.

    So a sentence gives the same result alone and in any job, and its copies give different ones.
    """
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat} {sentence.text}".encode()).digest())
