"""The contract of a sampler."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from contrasent.core.sentence import Gap
from contrasent.search.part import Part
from contrasent.search.questions import Asking


class Sampler(Part, ABC):
    widths: ClassVar[tuple[int, ...]] = (
        1,
    )  # how many words an edit spans; each iteration draws one

    @abstractmethod
    def sample(
        self, gap: Gap, count: int, rng: np.random.Generator
    ) -> Sequence[str] | Asking[Sequence[str]]:
        """About `count` fillings of `gap.width` words, preferred first, in mid-sentence case.

        The search takes the first that its constraints allow. All chance must come from `rng`.
        """
