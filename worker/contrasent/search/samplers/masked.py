"""The words that a masked model finds likeliest in the gap (thesis, 3.3.2)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.questions import Asking, Proposals, Request


class MaskedSampler:
    def sample(
        self, gaps: Sequence[Gap], count: int, rng: np.random.Generator
    ) -> Asking[list[list[str]]]:
        words: list[list[str]] = yield Request(Proposals(count), gaps)
        return words
