"""What a run can ask of the cohort, the proposer and the judge."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.protocols import Continuation, Cue, Scorer, WordReadout
from contrasent.core.sentence import Gap, Sentence
from contrasent.search.asking import CHECKING, HELPING, READING, Asking, Members, Models, question


def ask_next_words(prefixes: Sequence[str]) -> Asking[list[Values]]:
    """For each prefix, the cohort's probabilities: (models, words). A prefix may be empty."""
    return [probabilities for probabilities, _ in (yield from ask_screened(prefixes, 0))]


@question(READING)
def ask_screened(
    models: Models, prefixes: Sequence[str], tolerance: float, among: Members = None
) -> list[tuple[Values, tuple[float, ...]]]:
    """The same within this total variation, and each model's share of mass on the vocabulary."""
    vocabulary = models.vocabulary
    assert vocabulary is not None  # a job without one has no part that asks this
    by_model = models.each(
        lambda m: m.next_word(prefixes, vocabulary, tolerance, normalize=False), among
    )
    probabilities = np.exp(np.stack(by_model, axis=1), dtype=np.float64)
    mass = probabilities.sum(-1, keepdims=True)  # (prefixes, models, 1)
    # A word's probability includes that of longer words, so the sum can exceed 1 a little.
    coverage = map(tuple, np.minimum(mass[..., 0], 1).tolist())
    return list(zip(probabilities / mass, coverage, strict=True))


@question(READING)
def ask_log_probs(
    models: Models, sentences: Sequence[Sentence], readout: WordReadout, among: Members = None
) -> list[tuple[list[float], ...]]:
    """For each sentence and each model: each word's, and then the closing punctuation's."""
    distinct = list(dict.fromkeys(sentences))
    by_model = models.each(
        lambda m: m.word_log_probs(distinct, readout.suiting(m.info().family)), among
    )
    found = dict(zip(distinct, zip(*by_model, strict=True), strict=True))
    return [found[sentence] for sentence in sentences]


@question(READING)
def ask_responses(models: Models, sentences: Sequence[Sentence]) -> list[list[Values]]:
    """For each sentence and each model, the responses that its map predicts."""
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


@question(HELPING)
def ask_continuations(models: Models, cues: Sequence[Cue], count: int = 0) -> list[Continuation]:
    """The judge's log-probabilities of what each cue asks, and of its `count` likeliest words."""
    return models.helper("judge").continuations(cues, count)


@question(HELPING)
def ask_fitness(models: Models, sentences: Sequence[Sentence]) -> list[float]:
    """The judge's probability that each is fit to show a participant."""
    return models.helper("judge").fitness(sentences)


# Rounding depends on a batch's shape and could swap two words' ranks, which would make a run
# depend on the other runs in its batch.
@question(HELPING, mixes_runs=False)
def _ask_fillings(models: Models, gaps: Sequence[Gap], count: int, masks: int) -> list[list[str]]:
    return models.helper("proposer").propose(gaps, count, masks)
