"""The proposer's words and the cohort's, by turns."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_proposer
from contrasent.search.samplers.average import AverageSampler


class MixedSampler(AverageSampler):
    """The proposer's words fit both sides of the gap. The cohort's lead somewhere new."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        fitting = yield from ask_proposer(gap, count)
        # The cohort has not read the empty prefix, and its first words are no better.
        drawn = (yield from super().sample(gap, count, rng)) if gap.left else ()
        return [word for word in chain(*zip_longest(fitting, drawn)) if word is not None]
