"""How a run asks the models: it yields a request, and the driver sends the answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from contrasent.core.materials import ResponseMap
from contrasent.core.protocols import Scorer
from contrasent.core.vocabulary import Vocabulary

T = TypeVar("T")

FanOut = Callable[[Callable[[Scorer], Any], Sequence[Scorer]], Iterable[Any]]

Members = tuple[int, ...] | None  # places in the cohort, or all of it

# What a question costs: each item is checked without running a model, is read by the proposer or
# the judge, or is read by the cohort.
CHECKING, HELPING, READING = range(3)


@dataclass(frozen=True)
class Models:
    """A job's models in their roles. `fan_out` is a `map`; a concurrent one asks all at once."""

    cohort: Sequence[Scorer]
    vocabulary: Vocabulary | None
    proposer: Scorer | None = None
    judge: Scorer | None = None
    maps: Sequence[ResponseMap] = ()
    fan_out: FanOut = map

    def members(self, among: Members) -> Sequence[Scorer]:
        return self.cohort if among is None else [self.cohort[place] for place in among]


class Question(ABC):
    """Runs that ask equal questions have their items answered in one batch, if it `mixes_runs`."""

    cost: ClassVar[int]  # cheap questions go first, so that more runs join the dear ones
    mixes_runs: ClassVar[bool] = True

    @abstractmethod
    def answer(self, models: Models, items: Sequence[Any]) -> Sequence[Any]:
        """One answer for each item."""


@dataclass(frozen=True)
class Request:
    question: Question
    items: Sequence[Any]


Asking = Generator[Request, Any, T]


def ask(question: Question, items: Sequence[Any]) -> Asking[list[Any]]:
    answers: list[Any] = (yield Request(question, items)) if items else []
    return answers


def cheapest(waiting: Mapping[int, Request]) -> tuple[Question, list[int]]:
    """The question to answer next, and the places of all that ask it."""
    question = min((request.question for request in waiting.values()), key=lambda q: q.cost)
    return question, [place for place, request in waiting.items() if request.question == question]


def joined(groups: Sequence[Sequence[T]]) -> list[T]:
    return [item for items in groups for item in items]


def regrouped(answers: Iterable[T], groups: Sequence[Sequence[Any]]) -> list[list[T]]:
    """From the answers to the `joined` items, to each group's own."""
    rest = iter(answers)
    return [[next(rest) for _ in items] for items in groups]
