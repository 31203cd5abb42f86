"""The contract of a sampler."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.questions import Asking


class Sampler(Protocol):
    def sample(
        self, gaps: Sequence[Gap], count: int, rng: np.random.Generator
    ) -> Asking[list[list[str]]]:
        """Up to `count` distinct words for each gap, preferred first, in mid-sentence case."""
