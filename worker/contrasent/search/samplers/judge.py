"""The words with which the judge would go on, in a sentence on the seed's topic."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.protocols import Cue
from contrasent.core.sentence import Gap, unpunctuated
from contrasent.core.wordlist import usual_case
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_continuations
from contrasent.search.samplers.base import Sampler
from contrasent.search.topic import content_counts, passage_about, stem

_WORDS = 150
_OF_THE_SEED = 1.0  # the nats by which a content word of the seed moves up


class JudgeSampler(Sampler):
    looks_right = False

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        merits = yield from self.merits(gap.left)
        return sorted(merits, key=lambda word: -merits[word])[:count]

    def merits(self, prefix: str) -> Asking[dict[str, float]]:
        """By word, in nats. The seed's words are among them, however they are spelled."""
        seed = self.context.seed
        own = filter(None, map(unpunctuated, (usual_case(seed.words[0]), *seed.words[1:])))
        cue = Cue(passage_about(seed), prefix, tuple(own))
        (found,) = yield from ask_continuations([cue], _WORDS)
        topical = set(map(stem, content_counts(seed.words)))
        return {
            word: value + _OF_THE_SEED * (stem(word) in topical)
            for word, value in found.log_probs.items()
        }
