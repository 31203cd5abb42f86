"""Pursuing a target inside one model, by edits to words or by steps on their embeddings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from contrasent.core.dreaming import Offer, Stride, Target, Waypoint, score_of
from contrasent.core.sentence import Gap, Sentence
from contrasent.search.asking import READING, Asking, Models, ask_proposer, question
from contrasent.search.objectives import SentenceObjective
from contrasent.search.part import Context
from contrasent.search.samplers import Sampler

_PROPOSED = 400
# What it costs a word, in SDs of the estimates, to be e times further down the proposer's list.
_PRICE_OF_RANK = 0.6
_WORD = re.compile(r"[^\W\d_]+")


@dataclass
class TargetObjective(SentenceObjective):
    context: Context
    target: Target

    def of_sentence(self, sentence: Sentence) -> Asking[float]:
        (terms,) = yield from ask_terms([sentence.text], self.target)
        return score_of(self.target, terms)


@dataclass
class GuidedSampler(Sampler):
    """The proposer's words, in the order in which the gradient favours them."""

    context: Context
    target: Target

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        if not (words := (yield from ask_proposer(gap, max(count, _PROPOSED)))):
            return []
        (promise,) = yield from _ask_promise([Offer(gap, tuple(words))], self.target)
        ranks = np.arange(1, len(words) + 1)
        merit = np.array(promise) / (np.std(promise) or 1) - _PRICE_OF_RANK * np.log(ranks)
        return [words[place] for place in np.argsort(-merit, kind="stable")]


def bleu(text: str, seed: str) -> float:
    """From 0 to 100. Unsmoothed, as in the paper's 4.2, so 0 once no four words in a row remain.

    Case, accents and the spaces around punctuation do not count: a tokenizer may lose them.
    """
    from sacrebleu import sentence_bleu  # slow to import

    found = sentence_bleu(_folded(text), [_folded(seed)], smooth_method="none", tokenize="intl")
    return min(100.0, found.score)


def dreamed_words(texts: Iterable[str], seed: str) -> dict[str, int]:
    """The words of the texts that the seed lacks, in lower case and commonest first."""
    own = set(_WORD.findall(_folded(seed)))
    words = (word for text in texts for word in _WORD.findall(text.lower()))
    return dict(Counter(word for word in words if _folded(word) not in own).most_common())


def _folded(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text.lower())
    return "".join(character for character in decomposed if not unicodedata.combining(character))


# States run to the hundreds, so their rounding, which depends on the batch, exceeds a near-tie.
@question(READING, mixes_runs=False)
def ask_terms(models: Models, texts: Sequence[str], target: Target) -> list[list[float]]:
    return models.cohort[0].dreamer().measure(target, texts)


@question(READING, mixes_runs=False)
def _ask_promise(models: Models, offers: Sequence[Offer], target: Target) -> list[list[float]]:
    """The gradient's estimate of each filling's score, but for a constant."""
    return models.cohort[0].dreamer().promise(target, offers)


@question(READING, mixes_runs=False)
def ask_ascent(models: Models, strides: Sequence[Stride], target: Target) -> list[Waypoint]:
    return [models.cohort[0].dreamer().ascend(target, stride) for stride in strides]
