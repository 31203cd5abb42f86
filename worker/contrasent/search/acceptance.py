"""Whether a candidate takes the current sentence's place."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from contrasent.search.scored import Scored, beats


@dataclass(frozen=True)
class Trial:
    """`candidate` is `current` edited at `position`, in the run's `evaluation`, from 1."""

    candidate: Scored
    current: Scored
    position: int
    evaluation: int


class Acceptance(Protocol):
    def accepts(self, trial: Trial, rng: np.random.Generator) -> bool: ...


class Greedy:
    """Keep a candidate whose score is higher."""

    def accepts(self, trial: Trial, rng: np.random.Generator) -> bool:
        return beats(trial.candidate.score, trial.current.score)


@dataclass(frozen=True)
class Discounted(Greedy):
    """Compare the positions from the edit on, weighted 1, gamma, gamma^2, ... (thesis, 2.5).

    A score of the whole sentence has no positions, and is compared as it is.
    """

    gamma: float

    def accepts(self, trial: Trial, rng: np.random.Generator) -> bool:
        new, old = trial.candidate.positions, trial.current.positions
        if not new:
            return super().accepts(trial, rng)
        # Deleting the last word leaves nothing from the edit on; the word before stands in.
        start = min(trial.position, len(new) - 1)
        return beats(self._mean(new[start:]), self._mean(old[start:]))

    def _mean(self, positions: tuple[float, ...]) -> float:
        return float(np.average(positions, weights=self.gamma ** np.arange(len(positions))))


@dataclass(frozen=True)
class Annealing:
    """Keep a better candidate, and one that is worse by d with the probability exp(-d / T)."""

    temperature: float
    cooling: float

    def accepts(self, trial: Trial, rng: np.random.Generator) -> bool:
        allowance = self.temperature * self.cooling ** (trial.evaluation - 1) * rng.exponential()
        return beats(trial.candidate.score + allowance, trial.current.score)
