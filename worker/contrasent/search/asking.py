"""How a run asks the models: it yields a request, and the driver sends the answers."""

import inspect
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from contrasent.core.errors import ContrasentError, InputError, LengthError, UnavailableError
from contrasent.core.files import ResponseMap
from contrasent.core.protocols import Scorer
from contrasent.core.vocabulary import Vocabulary

T = TypeVar("T")
P = ParamSpec("P")

FanOut = Callable[[Callable[[Scorer], Any], Sequence[Scorer]], Iterable[Any]]
Members = tuple[int, ...] | None  # places in the cohort, or all of it
Groups = list[Sequence[Any]]  # the items of several requests

# What a question costs: each item is checked without running a model, is read by the proposer or
# the judge, or is read by the cohort. Cheap ones go first, so that more runs join the dear ones.
CHECKING, HELPING, READING = range(3)


@dataclass(frozen=True)
class Models:
    """A job's models in their roles. `fan_out` is a `map`; a concurrent one asks all at once."""

    cohort: Sequence[Scorer]
    vocabulary: Vocabulary | None
    helpers: Mapping[str, Scorer] = field(default_factory=dict)
    maps: Sequence[ResponseMap] = ()
    fan_out: FanOut = map

    def each(self, read: Callable[[Scorer], T], among: Members = None) -> list[T]:
        members = self.cohort if among is None else [self.cohort[place] for place in among]
        return list(self.fan_out(read, members))

    def helper(self, role: str) -> Scorer:
        if role not in self.helpers:
            raise InputError(f"a plug-in asks a {role}; name one, in `synthesize` or `compare`")
        return self.helpers[role]


class Question(NamedTuple):
    """Runs that ask equal questions have their items answered in one batch, if it `mixes_runs`."""

    answer: Callable[..., Iterable[Any]]
    settings: tuple[Any, ...]
    cost: int
    mixes_runs: bool


class Request(NamedTuple):
    question: Question
    items: Sequence[Any]


Asking = Generator[Request, Any, T]


def question(
    cost: int, mixes_runs: bool = True
) -> Callable[[Callable[Concatenate[Models, P], Iterable[T]]], Callable[P, Asking[list[T]]]]:
    """Decorates `answer(models, items, *settings)`, which gives one answer for each item.

    A run calls the result without the models, and with `yield from`.
    """

    def decorate(answer: Callable[..., Iterable[T]]) -> Callable[..., Asking[list[T]]]:
        signature = inspect.signature(answer)

        def ask(*args: Any, **kwargs: Any) -> Asking[list[T]]:
            call = signature.bind(None, *args, **kwargs)
            call.apply_defaults()  # so that questions are equal however they were written
            items, asked = call.args[1], Question(answer, call.args[2:], cost, mixes_runs)
            return (yield Request(asked, items)) if items else []

        return ask

    return decorate


def together(askings: Iterable[Asking[T]]) -> Asking[list[T | None]]:
    """Their results, with equal questions put as one. None where a text's length did not suit.

    A model's number of positions bounds a candidate's length, which is no fault of the run.
    """
    queue = Waitlist(askings)
    while queue.waiting:
        asked, places, groups = queue.pop(are_runs=False)
        for place, answers in zip(places, (yield from _halving(asked, groups)), strict=True):
            if answers is not None:
                queue.tell(place, answers)
    return queue.results


class Waitlist:
    """Askings by place. Each is `waiting` for an answer, or has left its value in `results`."""

    def __init__(self, askings: Iterable[Asking[Any]]) -> None:
        self._askings = list(askings)
        self.waiting: dict[int, Request] = {}
        self.results: list[Any] = [None] * len(self._askings)
        for place in range(len(self._askings)):
            self.tell(place, None)

    def tell(self, place: int, answer: Any) -> None:
        asking, is_error = self._askings[place], isinstance(answer, ContrasentError)
        try:
            self.waiting[place] = asking.throw(answer) if is_error else asking.send(answer)
        except StopIteration as stop:
            self.results[place] = stop.value

    def pop(self, are_runs: bool) -> tuple[Question, list[int], Groups]:
        """The cheapest question, the places of those that ask it, and their items."""
        asked = min((request.question for request in self.waiting.values()), key=lambda q: q.cost)
        places = [place for place, request in self.waiting.items() if request.question == asked]
        places = places[:1] if are_runs and not asked.mixes_runs else places
        return asked, places, [self.waiting.pop(place).items for place in places]


def _halving(asked: Question, groups: Groups) -> Asking[list[Any]]:
    """Each group's answers, or None. A refused batch is halved, until the unfit stand alone."""
    try:
        return _regrouped((yield Request(asked, list(chain(*groups)))), groups)
    except LengthError:
        if not (half := len(groups) // 2):
            return [None]
    return (yield from _halving(asked, groups[:half])) + (yield from _halving(asked, groups[half:]))


def answers_to(asked: Question, groups: Groups, models: Models) -> list[Any]:
    """Each group's answers, or its error. A refused batch is retried a group at a time."""
    try:
        return _regrouped(asked.answer(models, list(chain(*groups)), *asked.settings), groups)
    except UnavailableError:
        raise
    except ContrasentError as error:
        if len(groups) == 1:
            return [error]
        return [answers_to(asked, [items], models)[0] for items in groups]


def _regrouped(answers: Iterable[T], groups: Groups) -> list[list[T]]:
    rest = iter(answers)
    return [[next(rest) for _ in items] for items in groups]
