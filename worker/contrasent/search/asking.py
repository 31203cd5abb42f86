"""What a run can ask of the models, and how: it yields a question, and is sent the answers."""

import inspect
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from contrasent.core.errors import ContrasentError, InputError, LengthError, UnavailableError
from contrasent.core.files import ResponseMap, Values
from contrasent.core.protocols import (
    Blank,
    Continuation,
    Cue,
    Excerpt,
    LogProbs,
    Scorer,
    Stretch,
    WordReadout,
)
from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary

T = TypeVar("T")
P = ParamSpec("P")

FanOut = Callable[[Callable[[Scorer], Any], Sequence[Scorer]], Iterable[Any]]
Members = tuple[int, ...] | None  # places in the cohort, or all of it
Groups = list[Sequence[Any]]  # the items of several requests

# The stages of a step. The earliest question goes first, so that runs which skip a stage wait for
# the others at the next, and a model is asked once for them all.
CHECKING, OFFERING, HELPING, READING, SCORING, JUDGING = range(6)
OF_THE_COHORT = (READING, SCORING)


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

    def next_words(
        self, prefixes: Sequence[str], tolerance: float, among: Members = None
    ) -> list[LogProbs]:
        """For each model, among all that it can write."""
        words = self.vocabulary
        assert words is not None  # a job without one has no part that asks this
        return self.each(lambda m: m.next_word(prefixes, words, tolerance, normalize=False), among)

    def helper(self, role: str) -> Scorer:
        if role not in self.helpers:
            raise InputError(f"a plug-in asks a {role}; name one, in `synthesize` or `compare`")
        return self.helpers[role]


class Question(NamedTuple):
    """Runs that ask equal questions have their items answered in one batch, if it `mixes_runs`."""

    answer: Callable[..., Iterable[Any]]
    settings: tuple[Any, ...]
    stage: int
    mixes_runs: bool


class Request(NamedTuple):
    question: Question
    items: Sequence[Any]


Asking = Generator[Request, Any, T]


def question(
    stage: int, mixes_runs: bool = True
) -> Callable[[Callable[Concatenate[Models, P], Iterable[T]]], Callable[P, Asking[list[T]]]]:
    """Decorates `answer(models, items, *settings)`, which gives one answer for each item.

    A run calls the result without the models, by position, and with `yield from`.
    """

    def decorate(answer: Callable[..., Iterable[T]]) -> Callable[..., Asking[list[T]]]:
        _, _, *settings = inspect.signature(answer).parameters.values()
        defaults = tuple(setting.default for setting in settings)

        def ask(items: Sequence[Any], *given: Any) -> Asking[list[T]]:
            # With the defaults, questions are equal however they were written.
            asked = Question(answer, given + defaults[len(given) :], stage, mixes_runs)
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
        """The earliest question, the places of those that ask it, and their items."""
        asked = min((one.question for one in self.waiting.values()), key=lambda q: q.stage)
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


def ask_next_words(prefixes: Sequence[str]) -> Asking[list[Values]]:
    """For each prefix, the cohort's probabilities: (models, words). A prefix may be empty."""
    return [probabilities for probabilities, _ in (yield from ask_screened(prefixes, 0))]


@question(READING)
def ask_screened(
    models: Models, prefixes: Sequence[str], tolerance: float, among: Members = None
) -> list[tuple[Values, tuple[float, ...]]]:
    """The same within this total variation, and each model's share of mass on the vocabulary."""
    rows = models.next_words(prefixes, tolerance, among)
    probabilities = np.exp(np.stack(rows, axis=1), dtype=np.float64)
    mass = probabilities.sum(-1, keepdims=True)  # (prefixes, models, 1)
    # A word's probability includes that of longer words, so the sum can exceed 1 a little.
    coverage = map(tuple, np.minimum(mass[..., 0], 1).tolist())
    return list(zip(probabilities / mass, coverage, strict=True))


@question(READING)
def ask_word_next(models: Models, prefixes: Sequence[str]) -> list[float]:
    """The probability that a word comes next, under the model that doubts it most."""
    blanks = [Blank(prefix, ()) for prefix in dict.fromkeys(prefixes)]
    rows = zip(blanks, *models.each(lambda model: model.complete(blanks, [1])), strict=True)
    found = {blank.prefix: min(one.word_next for one in own) for blank, *own in rows}
    return [found[prefix] for prefix in prefixes]


@question(READING)
def ask_log_probs(
    models: Models, sentences: Sequence[Sentence], readout: WordReadout, among: Members = None
) -> list[tuple[list[float], ...]]:
    """For each sentence and each model: each word's, and then the closing punctuation's."""
    distinct = list(dict.fromkeys(sentences))
    own = models.each(lambda m: m.word_log_probs(distinct, readout.suiting(m.info().family)), among)
    found = dict(zip(distinct, zip(*own, strict=True), strict=True))
    return [found[sentence] for sentence in sentences]


@question(READING)
def ask_stretches(
    models: Models, excerpts: Sequence[Excerpt], readout: WordReadout
) -> list[Stretch]:
    """What the job's one model makes of each excerpt's next words."""
    return models.cohort[0].read_on(excerpts, readout)


def ask_responses(sentences: Sequence[Sentence]) -> Asking[list[list[Values]]]:
    """For each sentence and each model, the responses that its map predicts."""
    return _ask_responses(sentences)


@question(READING)
def _ask_responses(models: Models, sentences: Sequence[Sentence]) -> list[list[Values]]:
    if not models.maps:
        raise InputError("a part asks for responses, and the job has no maps; give some")

    def predict(model: Scorer) -> Values:
        fitted = models.maps[models.cohort.index(model)]
        return fitted.predict(model.hidden_states(sentences, [fitted.layer], fitted.pooling)[:, 0])

    return [list(responses) for responses in zip(*models.each(predict), strict=True)]


@question(CHECKING)
def ask_warnings(models: Models, sentences: Sequence[Sentence]) -> list[list[str]]:
    """What the cohort's models have to say against each."""
    by_model = models.each(lambda model: model.check(sentences, models.vocabulary))
    return [list(chain(*warnings)) for warnings in zip(*by_model, strict=True)]


def ask_proposer(gap: Gap, count: int, masks: int = 1) -> Asking[list[str]]:
    """The proposer's likeliest fillings of the gap."""
    (fillings,) = yield from _ask_fillings([gap], count, masks)
    return list(fillings)


def ask_losses(sentences: Sequence[Sentence]) -> Asking[list[float]]:
    """Nats a word under the judge, closing punctuation included: a full stop if there is none."""
    found = yield from ask_surprisals(sentences)
    return [sum(values) / len(sentence) for sentence, values in zip(sentences, found, strict=True)]


@question(HELPING)
def ask_surprisals(models: Models, sentences: Sequence[Sentence]) -> list[tuple[float, ...]]:
    """The terms of the loss: each word's, and then the closing punctuation's."""
    found = models.helper("judge").word_log_probs([s.closed() for s in sentences])
    return [tuple(-value for value in log_probs) for log_probs in found]


@question(OFFERING)
def ask_likeliest(models: Models, cues: Sequence[Cue], count: int) -> list[Continuation]:
    """The judge's log-probabilities of its `count` likeliest words, and of what each cue asks."""
    return models.helper("judge").continuations(cues, count)


@question(HELPING)
def ask_continuations(models: Models, cues: Sequence[Cue]) -> list[Continuation]:
    """The same, only of what each cue asks."""
    return models.helper("judge").continuations(cues, 0)


@question(JUDGING)
def ask_fitness(models: Models, sentences: Sequence[Sentence]) -> list[float]:
    """The judge's probability that each is fit to show a participant."""
    return models.helper("judge").fitness(sentences)


# Rounding depends on a batch's shape and could swap two words' ranks, which would make a run
# depend on the other runs in its batch.
@question(OFFERING, mixes_runs=False)
def _ask_fillings(models: Models, gaps: Sequence[Gap], count: int, masks: int) -> list[list[str]]:
    return models.helper("proposer").propose(gaps, count, masks)
