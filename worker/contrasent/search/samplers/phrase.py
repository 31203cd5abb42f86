"""Edits of two or three words at once, from a masked model (thesis, chapter 4)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_proposer
from contrasent.search.samplers.base import Sampler


class PhraseSampler(Sampler):
    widths = (2, 3)

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        return (yield from ask_proposer(gap, count))
