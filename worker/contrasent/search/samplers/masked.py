"""The words that a masked model finds likeliest under one mask or two (thesis, 3.3.2)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_proposer
from contrasent.search.samplers.base import Sampler


class MaskedSampler(Sampler):
    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        share = self.context.two_masks
        masks = 2 if share and rng.random() < share else 1
        return (yield from ask_proposer(gap, count, masks))
