"""Samplers supply the words for replacements and insertions. core/parts.py names them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, zip_longest
from typing import ClassVar

import numpy as np

from contrasent.core.files import Values
from contrasent.core.limits import MAX_OFFERS
from contrasent.core.protocols import Cue
from contrasent.core.sentence import Gap, unpunctuated
from contrasent.core.wordlist import usual_case, words_by_frequency
from contrasent.search.asking import Asking, ask_likeliest, ask_proposer, ask_screened
from contrasent.search.fluency import content_counts, passage_about, stem
from contrasent.search.part import Part

_JUDGES_WORDS = 150
_OF_THE_SEED = 1.0  # the nats by which a content word of the seed moves up
_RANDOM_WORDS = 10_000


class Sampler(Part, ABC):
    # How many words an edit spans. Each iteration draws one of these.
    widths: ClassVar[tuple[int, ...]] = (1,)
    # Whether it heeds what follows the gap. If not, a sweep takes any one edit that adds its word.
    looks_right: ClassVar[bool] = True

    @abstractmethod
    def sample(
        self, gap: Gap, count: int, rng: np.random.Generator
    ) -> Sequence[str] | Asking[Sequence[str]]:
        """About `count` fillings of `gap.width` words, preferred first, in mid-sentence case.

        The search takes the first that its constraints allow. All chance must come from `rng`.
        """


class JudgeSampler(Sampler):
    """The words with which the judge would go on, in a sentence on the seed's topic."""

    looks_right = False

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        merits = yield from self.merits(gap.left)
        return sorted(merits, key=merits.__getitem__, reverse=True)[:count]

    def merits(self, prefix: str) -> Asking[dict[str, float]]:
        """By word, in nats. The seed's words are among them, however they are spelled."""
        (found,) = yield from ask_likeliest([replace(self._cue, beginning=prefix)], _JUDGES_WORDS)
        merits = found.log_probs
        topical = compress(merits, map(self._topical.__contains__, map(stem, merits)))
        return merits | {word: merits[word] + _OF_THE_SEED for word in topical}

    @cached_property
    def _cue(self) -> Cue:
        seed = self.context.seed
        own = filter(None, map(unpunctuated, (usual_case(seed.words[0]), *seed.words[1:])))
        return Cue(passage_about(seed), "", tuple(own))

    @cached_property
    def _topical(self) -> set[str]:
        return set(map(stem, content_counts(self.context.seed.words)))


class AverageSampler(Sampler):
    """Draws from the cohort's mean distribution after the gap's left side (thesis, 3.3.1)."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        chances = yield from self.chances(gap.left)
        # The order in which independent clocks ring is a draw without replacement.
        times = rng.exponential(size=len(chances)) / np.maximum(chances, 1e-300)
        return [self.context.words[i] for i in np.argsort(times)[:count]]

    def chances(self, prefix: str) -> Asking[Values]:
        """Of each word of the vocabulary. Only their ratios matter."""
        ((probabilities, _),) = yield from ask_screened([prefix], self.context.tolerance)
        return np.asarray(np.array(self.context.weights) @ probabilities)


class MixedSampler(AverageSampler):
    """By turns: the proposer's words fit both sides of the gap, and the cohort's lead elsewhere."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        fitting = yield from ask_proposer(gap, count)
        # The cohort has not read the empty prefix, and its first words are no better.
        drawn = (yield from super().sample(gap, count, rng)) if gap.left else ()
        return [word for word in chain(*zip_longest(fitting, drawn)) if word is not None]


class MaskedSampler(Sampler):
    """The words that a masked model finds likeliest under one mask or two (thesis, 3.3.2)."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        share = self.context.two_masks
        masks = 2 if share and rng.random() < share else 1
        return (yield from ask_proposer(gap, count, masks))


class MaskedPosSampler(MaskedSampler):
    """Those of the replaced word's part of speech, if it has one (thesis, 3.3.3)."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        if not gap.replaces:
            return (yield from super().sample(gap, count, rng))
        lexicon = self.context.lexicon
        wanted = lexicon and lexicon.part_of_speech(gap.replaces)
        if not (lexicon and wanted):  # an unclassified word is never replaced, and never replaces
            return []
        words = yield from super().sample(gap, MAX_OFFERS, rng)
        return [word for word in words if lexicon.part_of_speech(word) == wanted]


class PhraseSampler(Sampler):
    """Edits of two or three words at once, from a masked model (thesis, chapter 4)."""

    widths = (2, 3)

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        return (yield from ask_proposer(gap, count))


class RandomSampler(Sampler):
    """Words drawn evenly from the most frequent (thesis, 3.3.4)."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> list[str]:
        words = words_by_frequency()
        return [words[i] for i in rng.choice(_RANDOM_WORDS, count, replace=False)]
