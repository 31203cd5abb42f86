"""What a run can ask of the cohort, the proposer and the judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.materials import Values
from contrasent.core.protocols import Continuation, Cue, Scorer, WordReadout
from contrasent.core.sentence import Gap, Sentence
from contrasent.search.asking import (
    CHECKING,
    HELPING,
    READING,
    Asking,
    Members,
    Models,
    Question,
    ask,
)


def ask_next_words(prefixes: Sequence[str]) -> Asking[list[Values]]:
    """For each prefix, the cohort's probabilities: (models, words). A prefix may be empty."""
    return (yield from ask_screened(prefixes, 0))


def ask_screened(
    prefixes: Sequence[str], tolerance: float, among: Members = None
) -> Asking[list[Values]]:
    """The same, with each model's within this total variation of the exact ones."""
    return [found for found, _ in (yield from ask_with_coverage(prefixes, tolerance, among))]


def ask_with_coverage(
    prefixes: Sequence[str], tolerance: float, among: Members = None
) -> Asking[list[tuple[Values, tuple[float, ...]]]]:
    """The same, with the share of each model's mass that lies on the vocabulary."""
    return (yield from ask(_NextWords(tolerance, among), prefixes))


def ask_log_probs(
    sentences: Sequence[Sentence], readout: WordReadout, among: Members = None
) -> Asking[list[tuple[list[float], ...]]]:
    """For each sentence and each model: each word's, and then the closing punctuation's."""
    return (yield from ask(_LogProbs(readout, among), sentences))


def ask_proposer(gap: Gap, count: int, masks: int = 1) -> Asking[list[str]]:
    """The proposer's likeliest fillings of the gap."""
    (fillings,) = yield from ask(_Proposals(count, masks), [gap])
    return list(fillings)


def ask_responses(sentences: Sequence[Sentence]) -> Asking[list[list[Values]]]:
    """For each sentence and each model, the responses that its map predicts."""
    return (yield from ask(_Responses(), sentences))


def ask_losses(sentences: Sequence[Sentence]) -> Asking[list[float]]:
    """Nats a word under the judge, closing punctuation included: a full stop if there is none."""
    found = yield from ask_surprisals([s.closed() for s in sentences])
    return [sum(values) / len(sentence) for sentence, values in zip(sentences, found, strict=True)]


def ask_surprisals(sentences: Sequence[Sentence]) -> Asking[list[tuple[float, ...]]]:
    """The terms of the loss: each word's, and then the closing punctuation's."""
    return (yield from ask(_Surprisals(), sentences))


def ask_continuations(cues: Sequence[Cue], count: int = 0) -> Asking[list[Continuation]]:
    """The judge's log-probabilities of what each cue asks, and of its `count` likeliest words."""
    return (yield from ask(_Continuations(count), cues))


def ask_fitness(sentences: Sequence[Sentence]) -> Asking[list[float]]:
    """The judge's probability that each is fit to show a participant."""
    return (yield from ask(_Fitness(), sentences))


def ask_warnings(sentence: Sentence) -> Asking[list[str]]:
    """What the cohort's models have to say against the sentence."""
    (warnings,) = yield from ask(_Warnings(), [sentence])
    return list(warnings)


@dataclass(frozen=True)
class _Warnings(Question):
    cost = CHECKING

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[list[str]]:
        by_model = models.fan_out(
            lambda model: model.check(items, models.vocabulary), models.cohort
        )
        return [[w for found in of_item for w in found] for of_item in zip(*by_model, strict=True)]


@dataclass(frozen=True)
class _Proposals(Question):
    count: int
    masks: int
    cost = HELPING
    # Rounding depends on a batch's shape and could swap two words' ranks, which would make a run
    # depend on the other runs in its batch.
    mixes_runs = False

    def answer(self, models: Models, items: Sequence[Gap]) -> list[list[str]]:
        if models.proposer is None:
            raise InputError("a plug-in asks a proposer; name one, in `synthesize` or `compare`")
        return models.proposer.propose(items, self.count, self.masks)


@dataclass(frozen=True)
class _Surprisals(Question):
    cost = HELPING

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[tuple[float, ...]]:
        return [tuple(-value for value in found) for found in _judge(models).word_log_probs(items)]


@dataclass(frozen=True)
class _Continuations(Question):
    count: int
    cost = HELPING

    def answer(self, models: Models, items: Sequence[Cue]) -> list[Continuation]:
        return _judge(models).continuations(items, self.count)


@dataclass(frozen=True)
class _Fitness(Question):
    cost = HELPING

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[float]:
        return _judge(models).fitness(items)


def _judge(models: Models) -> Scorer:
    if models.judge is None:
        raise InputError("a plug-in asks a judge; name one, in `synthesize` or `compare`")
    return models.judge


@dataclass(frozen=True)
class _NextWords(Question):
    tolerance: float = 0
    among: Members = None
    cost = READING

    def answer(self, models: Models, items: Sequence[str]) -> list[tuple[Values, Sequence[float]]]:
        vocabulary = models.vocabulary
        assert vocabulary is not None  # a job without one has no part that asks this
        by_model = models.fan_out(
            lambda model: model.next_word(items, vocabulary, self.tolerance, normalize=False),
            models.members(self.among),
        )
        probabilities = np.exp(np.stack(list(by_model), axis=1), dtype=np.float64)
        mass = probabilities.sum(-1, keepdims=True)  # (prefixes, models, 1)
        # A word's probability includes that of longer words, so the sum can exceed 1 a little.
        coverage = map(tuple, np.minimum(mass[..., 0], 1).tolist())
        return list(zip(probabilities / mass, coverage, strict=True))


@dataclass(frozen=True)
class _LogProbs(Question):
    readout: WordReadout
    among: Members
    cost = READING

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[tuple[list[float], ...]]:
        distinct = list(dict.fromkeys(items))
        by_model = models.fan_out(
            lambda model: model.word_log_probs(distinct, self.readout.suiting(model.info().family)),
            models.members(self.among),
        )
        found = dict(zip(distinct, zip(*by_model, strict=True), strict=True))
        return [found[item] for item in items]


@dataclass(frozen=True)
class _Responses(Question):
    cost = READING

    def answer(self, models: Models, items: Sequence[Sentence]) -> list[list[Values]]:
        if not models.maps:
            raise InputError("a part asks for responses, and the job has no maps; give some")

        def predict(model: Scorer) -> Values:
            fitted = models.maps[models.cohort.index(model)]
            return fitted.predict(model.hidden_states(items, [fitted.layer], fitted.pooling)[:, 0])

        by_model = models.fan_out(predict, models.cohort)
        return [list(of_item) for of_item in zip(*by_model, strict=True)]
