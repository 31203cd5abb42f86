"""The method of Yue and Samson: gradient steps on the embeddings, read back now and then."""

from dataclasses import dataclass, replace

from contrasent.core.dreaming import Aim, Embeddings, Stride, Waypoint
from contrasent.core.errors import LengthError
from contrasent.search.aiming.questions import ask_ascent, ask_terms
from contrasent.search.asking import Asking

_STRIDE = 10  # steps between checkpoints, at most


@dataclass(frozen=True)
class Sighting:
    """A waypoint after so many steps, and the terms of its text if the model can read that."""

    step: int
    waypoint: Waypoint
    terms: list[float] | None


@dataclass(frozen=True)
class SleepTalk:
    """`start` has no steps and no embeddings. It is sighted, as is the end and each `every`."""

    aim: Aim
    start: Stride
    steps: int
    every: int

    def begin(self) -> Asking[Sighting]:
        return (yield from self._sight(0, (yield from ask_ascent(self.aim, self.start))))

    def advance(self, step: int, embeddings: Embeddings) -> Asking[Sighting]:
        """To the next step that is to be kept, or part of the way."""
        steps = min(_STRIDE, self.every - step % self.every, self.steps - step)
        stride = replace(self.start, steps=steps, embeddings=embeddings)
        return (yield from self._sight(step + steps, (yield from ask_ascent(self.aim, stride))))

    def keeps(self, step: int) -> bool:
        return step % self.every == 0 or step == self.steps

    def _sight(self, step: int, waypoint: Waypoint) -> Asking[Sighting]:
        try:
            terms = (yield from ask_terms(self.aim, waypoint.text)) if self.keeps(step) else None
        except LengthError:  # written out and read again, pieces can merge or split
            terms = None
        return Sighting(step, waypoint, terms)
