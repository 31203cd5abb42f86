"""Within one run, asking several things at once."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from contrasent.core.errors import LengthError
from contrasent.search.questions import Asking, Question, Request

T = TypeVar("T")


def together(askings: Iterable[Asking[T]]) -> Asking[list[T | None]]:
    """Their results, with equal questions put as one. None where a text's length did not suit.

    A model's number of positions bounds a candidate's length, which is no fault of the run.
    """
    steps = list(askings)
    results: list[T | None] = [None] * len(steps)
    asking: dict[int, Request] = {}

    def tell(place: int, answer: Any) -> None:
        try:
            if answer is not _UNFIT:
                asking[place] = steps[place].send(answer)
        except StopIteration as stop:
            results[place] = stop.value

    for place in range(len(steps)):
        tell(place, None)
    while asking:
        question = min((request.question for request in asking.values()), key=lambda q: q.cost)
        places = [place for place, request in asking.items() if request.question == question]
        answers = yield from _answers(question, [asking.pop(place).items for place in places])
        for place, answer in zip(places, answers, strict=True):
            tell(place, answer)
    return results


_UNFIT = object()


def _answers(question: Question, groups: Sequence[Sequence[Any]]) -> Asking[list[Any]]:
    try:
        answers = iter((yield Request(question, [item for items in groups for item in items])))
    except LengthError:
        if len(groups) == 1:
            return [_UNFIT]
    else:
        return [[next(answers) for _ in items] for items in groups]
    half = len(groups) // 2
    first = yield from _answers(question, groups[:half])
    return first + (yield from _answers(question, groups[half:]))
