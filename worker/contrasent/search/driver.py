"""Advances several runs together, merging what they ask into batches."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from contrasent.core.errors import ContrasentError, UnavailableError
from contrasent.search.asking import (
    READING,
    Asking,
    Models,
    Question,
    Request,
    cheapest,
    joined,
    regrouped,
)


class Run(Protocol):
    def step(self) -> Asking[None]:
        """Do one unit of work. State changes only at its end, so a step may be abandoned."""

    def charge(self, seconds: float, readings: int) -> None:
        """Count the time of the step that just ended, and the texts that the cohort read for it."""


def step_all(
    runs: Sequence[Run], models: Models, clock: Callable[[], float] = time.monotonic
) -> dict[int, Exception]:
    """Take one step of every run. Returns the errors of those that failed, by place in `runs`.

    A batch's time is shared among the runs by their number of items. If a model is unavailable,
    the steps under way are abandoned at no charge and the error is raised.
    """
    steps = [run.step() for run in runs]
    seconds, readings = [0.0] * len(runs), [0] * len(runs)
    waiting: dict[int, Request] = {}
    failures: dict[int, Exception] = {}

    def tell(place: int, answer: Any) -> None:
        step = steps[place]
        try:
            is_error = isinstance(answer, ContrasentError)
            waiting[place] = step.throw(answer) if is_error else step.send(answer)
        except StopIteration:
            runs[place].charge(seconds[place], readings[place])
        except Exception as error:  # a plug-in's fault must not reach the other runs
            failures[place] = error

    for place in range(len(runs)):
        tell(place, None)
    while waiting:
        question, places = cheapest(waiting)
        places = places if question.mixes_runs else places[:1]
        groups = [waiting.pop(place).items for place in places]
        started = clock()
        answers = _answer(question, groups, models)
        per_item = (clock() - started) / sum(map(len, groups))
        for place, items, answer in zip(places, groups, answers, strict=True):
            seconds[place] += per_item * len(items)
            readings[place] += len(items) if question.cost == READING else 0
            tell(place, answer)
    return failures


def _answer(question: Question, groups: Sequence[Sequence[Any]], models: Models) -> list[Any]:
    """Each group's answers, or its error. A refused batch is retried a group at a time."""
    try:
        answers = question.answer(models, joined(groups))
    except UnavailableError:
        raise
    except ContrasentError as error:
        if len(groups) == 1:
            return [error]
        return [_answer(question, [items], models)[0] for items in groups]
    return regrouped(answers, groups)
