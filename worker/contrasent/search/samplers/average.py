"""Words drawn from the cohort's mean next-word distribution (thesis, 3.3.1)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.materials import Values
from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_screened
from contrasent.search.samplers.base import Sampler


class AverageSampler(Sampler):
    """It sees only the words on the gap's left."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        chances = yield from self.chances(gap.left)
        # The order in which independent clocks ring is a draw without replacement.
        times = rng.exponential(size=len(chances)) / np.maximum(chances, 1e-300)
        return [self.context.words[i] for i in np.argsort(times)[:count]]

    def chances(self, prefix: str) -> Asking[Values]:
        """Of each word of the vocabulary. Only their ratios matter."""
        (probabilities,) = yield from ask_screened([prefix], self.context.tolerance)
        return np.asarray(np.array(self.context.weights) @ probabilities)
