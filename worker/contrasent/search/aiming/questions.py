"""What a run can ask of the model that it looks inside."""

from collections.abc import Sequence
from dataclasses import dataclass

from contrasent.core.dreaming import Aim, Offer, Stride, Waypoint
from contrasent.search.asking import READING, Asking, Models, Question, ask


def ask_terms(aim: Aim, text: str) -> Asking[list[float]]:
    (terms,) = yield from ask(_Terms(aim), [text])
    return list(terms)


def ask_promise(aim: Aim, offer: Offer) -> Asking[list[float]]:
    """The gradient's estimate of each filling's score, but for a constant."""
    (estimates,) = yield from ask(_Promise(aim), [offer])
    return list(estimates)


def ask_ascent(aim: Aim, stride: Stride) -> Asking[Waypoint]:
    found: list[Waypoint] = yield from ask(_Ascent(aim), [stride])
    return found[0]


@dataclass(frozen=True)
class _Aimed(Question):
    aim: Aim
    cost = READING
    # States run to the hundreds, so their rounding, which depends on the batch, exceeds a near-tie.
    mixes_runs = False


class _Terms(_Aimed):
    def answer(self, models: Models, items: Sequence[str]) -> list[list[float]]:
        return models.cohort[0].dreamer().measure(self.aim, items)


class _Promise(_Aimed):
    def answer(self, models: Models, items: Sequence[Offer]) -> list[list[float]]:
        return models.cohort[0].dreamer().promise(self.aim, items)


class _Ascent(_Aimed):
    def answer(self, models: Models, items: Sequence[Stride]) -> list[Waypoint]:
        return [models.cohort[0].dreamer().ascend(self.aim, stride) for stride in items]
