"""Checking a readout against word frequency. A broken one would pass for controversy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contrasent.core.errors import ContrasentError, InputError
from contrasent.core.protocols import TOO_CLOSE, ReadoutCheck, TailLoss, WordReadout
from contrasent.core.sentence import Sentence, parse_all, unpunctuated
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.core.wordlist import word_counts
from contrasent.models.masked import CANDIDATE_TAILS
from contrasent.models.model import LanguageModel, PluggedModel
from contrasent.models.sample import sample

_FEWEST_WORDS = 50
# A model that leads by so many nats on the sample's first sentences need not read the others.
_CLEAR_LEAD, _GLANCE = 1.0, 4
_SENTENCES_FOR_TAILS = 8
_BEYOND_CHANCE = 4  # standard errors


@dataclass(frozen=True)
class _Task:
    """Each prefix's true next word, as a place among the frequent words that one pass gives."""

    vocabulary: Vocabulary
    prefixes: list[str]
    targets: list[int]

    def loss(self, model: LanguageModel) -> float:
        log_probs = model.next_word(self.prefixes, self.vocabulary)
        return -float(log_probs[range(len(self.targets)), self.targets].mean())

    def heeds_context(self, model: LanguageModel) -> bool:
        """Whether it expects the words more after their own prefixes than after the others."""
        log_probs = model.next_word(self.prefixes, self.vocabulary)[:, self.targets]
        gains = np.diagonal(log_probs) - log_probs.mean(0)
        return bool(gains.mean() > _BEYOND_CHANCE * gains.std() / np.sqrt(len(gains)))

    def frequency_loss(self) -> float:
        counts = np.array([word_counts()[word] for word in self.vocabulary.words])
        return -float(np.log(counts / counts.sum())[self.targets].mean())


def check_readout(model: LanguageModel, texts: Sequence[str] | None = None) -> ReadoutCheck:
    task = _task(model, sample() if texts is None else parse_all(texts))
    info, loss, frequency_loss = model.info(), task.loss(model.variant()), task.frequency_loss()
    tails = []
    for tail in CANDIDATE_TAILS if info.family == "masked" else ():
        variant = model.variant(tail)
        in_use = variant.info().tail == info.tail
        tails.append(TailLoss(tail, loss if in_use else task.loss(variant)))
    tails.sort(key=lambda candidate: candidate.loss)
    return ReadoutCheck(
        model=info,
        positions=len(task.targets),
        words=len(task.vocabulary),
        loss=loss,
        frequency_loss=frequency_loss,
        beats_frequency=loss < frequency_loss,
        tails=tuple(tails),
        best_tail=tails[0].tail if tails else None,
    )


def better_tail(model: LanguageModel) -> str | None:
    """A tail that beats word frequency, and is clearly better than the one in use.

    Of those close to the best it takes the first, so that a device's rounding does not choose.
    """
    try:
        task = _task(model, sample()[:_SENTENCES_FOR_TAILS])
        losses = {tail: task.loss(model.variant(tail)) for tail in (None, *CANDIDATE_TAILS)}
    except InputError:  # it has too little English, or too few positions; the check will say so
        return None
    good = min(min(losses.values()) + TOO_CLOSE, task.frequency_loss())
    return next((tail for tail, loss in losses.items() if loss < good), None)


def warn_if_broken(model: LanguageModel) -> None:
    """Warn if word frequency alone predicts the sample better, and say if that is a misreading."""
    name, plain = model.info().name, model.variant()
    try:
        glance = _task(model, sample()[:_GLANCE])
        if glance.loss(plain) < glance.frequency_loss() - _CLEAR_LEAD:
            return
        task = _task(model, sample())
        loss, frequency_loss = task.loss(plain), task.frequency_loss()
        if loss < frequency_loss:
            return
        misread = not isinstance(model, PluggedModel) and _has_learnt(plain, task)
    except ContrasentError as error:
        model.warn(f"the readout of {name} could not be checked: {error}")
        return
    cause = "it may be untrained, or for another language"
    if misread:
        cause = "it is misread or barely trained"
    model.warn(
        f"{name} predicts English worse than word frequency alone ({loss:.2f} against "
        f"{frequency_loss:.2f} nats a word); {cause}; see `contrasent check`",
        misread,
    )


def _has_learnt(model: LanguageModel, task: _Task) -> bool:
    """A bad tail can blind a masked model to its context, so it also fills gaps in sentences."""
    if model.info().family == "masked":
        sentences = sample()[:_GLANCE]
        found = model.word_log_probs(sentences, WordReadout("pll"))
        if -np.median([v for values in found for v in values[:-1]]) < task.frequency_loss():
            return True
    return task.heeds_context(model)


def _task(model: LanguageModel, sentences: Sequence[Sentence]) -> _Task:
    words = model.cheap_words(most_frequent().words)
    if len(words) < _FEWEST_WORDS:
        raise InputError(
            f"{model.info().name} spells only {len(words)} frequent English words in one piece; "
            "read its predictions with `contrasent next-word` instead"
        )
    places = {word: place for place, word in enumerate(words)}
    pairs = [
        (prefix, places[unpunctuated(word)])
        for sentence in sentences
        for prefix, word in zip(sentence.prefixes(), sentence.words[1:], strict=False)
        if unpunctuated(word) in places and word[0].isalpha()
    ]
    if not pairs:
        raise InputError("no frequent English word follows another in the text; give more of it")
    return _Task(Vocabulary.of(words), [prefix for prefix, _ in pairs], [t for _, t in pairs])
