"""What a run can ask of the models. It yields a request, and the driver sends the answers."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.protocols import LogProbs, Scorer
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary

T = TypeVar("T")

FanOut = Callable[[Callable[[Scorer], Any], Sequence[Scorer]], Iterable[Any]]


@dataclass(frozen=True)
class Models:
    """A job's models in their roles. `fan_out` is a `map`; a concurrent one asks all at once."""

    cohort: Sequence[Scorer]
    vocabulary: Vocabulary
    proposer: Scorer | None = None
    fan_out: FanOut = map


class Question(Protocol):
    """Runs that ask equal questions have their items answered in one batch."""

    cost: ClassVar[int]  # cheap questions go first, so that more runs join the dear ones

    def answer(self, models: Models, items: Sequence[Any]) -> Sequence[Any]:
        """One answer for each item."""


@dataclass(frozen=True)
class Request:
    question: Question
    items: Sequence[Any]


Asking = Generator[Request, Any, T]


@dataclass(frozen=True)
class Warnings:
    """For each sentence, what the cohort's models have to say against it."""

    cost: ClassVar[int] = 0

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[list[str]]:
        by_model = models.fan_out(
            lambda model: model.check(items, models.vocabulary), models.cohort
        )
        return [[w for found in of_item for w in found] for of_item in zip(*by_model, strict=True)]


@dataclass(frozen=True)
class Proposals:
    """For each gap, the proposer's `count` likeliest words."""

    count: int
    cost: ClassVar[int] = 1

    def answer(self, models: Models, items: Sequence[Gap]) -> list[list[str]]:
        if models.proposer is None:
            raise InputError("the masked sampler needs a proposer; name one")
        return models.proposer.propose(items, self.count)


@dataclass(frozen=True)
class NextWords:
    """For each prefix, the cohort's log-probabilities: (models, words)."""

    cost: ClassVar[int] = 2

    def answer(self, models: Models, items: Sequence[str]) -> list[LogProbs]:
        by_model = models.fan_out(lambda m: m.next_word(items, models.vocabulary), models.cohort)
        return list(np.stack(list(by_model), axis=1))
