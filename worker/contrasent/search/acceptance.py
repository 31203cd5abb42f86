"""Whether a candidate takes the current sentence's place."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from contrasent.search.objective import Scored

# Rounding differs between batches, so scores this close count as equal, and the earlier one wins.
NEAR_TIE = 1e-5


def beats(later: float, earlier: float) -> bool:
    return later > earlier + NEAR_TIE


class Acceptance(Protocol):
    def accepts(self, candidate: Scored, current: Scored, position: int) -> bool:
        """`position` is where the candidate was edited."""


class Greedy:
    """Keep a candidate whose score is higher."""

    def accepts(self, candidate: Scored, current: Scored, position: int) -> bool:
        return beats(candidate.score, current.score)


@dataclass(frozen=True)
class Discounted:
    """Compare the positions from the edit on, weighted 1, gamma, gamma^2, ... (thesis, 2.5)."""

    gamma: float

    def accepts(self, candidate: Scored, current: Scored, position: int) -> bool:
        # Deleting the last word leaves nothing from the edit on; the word before stands in.
        start = min(position, len(candidate.positions) - 1)
        return beats(self._mean(candidate.positions[start:]), self._mean(current.positions[start:]))

    def _mean(self, positions: tuple[float, ...]) -> float:
        return float(np.average(positions, weights=self.gamma ** np.arange(len(positions))))
