"""All that a search remembers. It is the stored checkpoint, so new fields need defaults."""

from dataclasses import dataclass

from contrasent.core.sentence import Edit
from contrasent.search.objective import Scored


@dataclass(frozen=True)
class Move:
    """An accepted edit, the number of the evaluation that found it, and what it gave."""

    evaluation: int
    edit: Edit
    sentence: str
    score: float


@dataclass(frozen=True)
class SearchState:
    """`iterations` is the random state too: each iteration seeds its own generator with it."""

    initial: Scored
    current: Scored
    best: Scored
    warnings: tuple[str, ...] = ()
    history: tuple[Move, ...] = ()
    iterations: int = 0
    best_iteration: int = 0
    evaluations: int = 0
    seconds: float = 0.0
