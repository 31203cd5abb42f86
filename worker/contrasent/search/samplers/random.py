"""Words drawn evenly from the 10,000 most frequent (thesis, 3.3.4)."""

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.core.wordlist import words_by_frequency
from contrasent.search.samplers.base import Sampler

_SOURCE_SIZE = 10_000


class RandomSampler(Sampler):
    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> list[str]:
        words = words_by_frequency()
        return [words[i] for i in rng.choice(_SOURCE_SIZE, count, replace=False)]
