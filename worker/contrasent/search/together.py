"""Within one run, asking several things at once."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from contrasent.core.errors import LengthError
from contrasent.search.asking import Asking, Question, Request, cheapest, joined, regrouped

T = TypeVar("T")

_UNFIT = object()  # stands for the answer about a text whose length did not suit


def together(askings: Iterable[Asking[T]]) -> Asking[list[T | None]]:
    """Their results, with equal questions put as one. None where a text's length did not suit.

    A model's number of positions bounds a candidate's length, which is no fault of the run.
    """
    steps = list(askings)
    results: list[T | None] = [None] * len(steps)
    waiting: dict[int, Request] = {}

    def tell(place: int, answer: Any) -> None:
        try:
            if answer is not _UNFIT:
                waiting[place] = steps[place].send(answer)
        except StopIteration as stop:
            results[place] = stop.value

    for place in range(len(steps)):
        tell(place, None)
    while waiting:
        question, places = cheapest(waiting)
        answers = yield from _answers(question, [waiting.pop(place).items for place in places])
        for place, answer in zip(places, answers, strict=True):
            tell(place, answer)
    return results


def _answers(question: Question, groups: Sequence[Sequence[Any]]) -> Asking[list[Any]]:
    """Each group's answers. A refused batch is halved, until the unfit groups stand alone."""
    try:
        answers = yield Request(question, joined(groups))
    except LengthError:
        if len(groups) == 1:
            return [_UNFIT]
    else:
        return regrouped(answers, groups)
    half = len(groups) // 2
    first = yield from _answers(question, groups[:half])
    return first + (yield from _answers(question, groups[half:]))
