"""Words drawn evenly from the 10,000 most frequent (thesis, 3.3.4)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.core.wordlist import words_by_frequency
from contrasent.search.questions import Asking

_SOURCE_SIZE = 10_000


class RandomSampler:
    def sample(
        self, gaps: Sequence[Gap], count: int, rng: np.random.Generator
    ) -> Asking[list[list[str]]]:
        yield from ()  # it asks the models nothing
        words = words_by_frequency()
        return [[words[i] for i in rng.choice(_SOURCE_SIZE, count, replace=False)] for _ in gaps]
