"""Words drawn from the cohort's mean next-word distribution (thesis, 3.3.1)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.questions import Asking, ask_screened
from contrasent.search.samplers.base import Sampler


class AverageSampler(Sampler):
    """It sees only the words on the gap's left."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        (probabilities,) = yield from ask_screened([gap.left], self.context.tolerance)
        mean = np.array(self.context.weights) @ probabilities
        # The order in which independent clocks ring is a draw without replacement.
        times = rng.exponential(size=len(mean)) / np.maximum(mean, 1e-300)
        return [self.context.words[i] for i in np.argsort(times)[:count]]
