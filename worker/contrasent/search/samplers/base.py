"""The contract of a sampler."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.part import Part


class Sampler(Part, ABC):
    # How many words an edit spans. Each iteration draws one of these.
    widths: ClassVar[tuple[int, ...]] = (1,)
    # Whether it heeds what follows the gap. If not, a sweep takes any one edit that adds its word.
    looks_right: ClassVar[bool] = True

    @abstractmethod
    def sample(
        self, gap: Gap, count: int, rng: np.random.Generator
    ) -> Sequence[str] | Asking[Sequence[str]]:
        """About `count` fillings of `gap.width` words, preferred first, in mid-sentence case.

        The search takes the first that its constraints allow. All chance must come from `rng`.
        """
