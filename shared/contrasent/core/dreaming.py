"""What a run needs of a model to pursue an aim, in this process or from a scoring service."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from contrasent.core.aims import Aim
from contrasent.core.sentence import Gap

Embeddings = NDArray[np.float32]  # (a text's own pieces, the model's width)


@dataclass(frozen=True)
class Offer:
    """Fillings of a gap, each of one or more words."""

    gap: Gap
    fillings: tuple[str, ...]


@dataclass(frozen=True)
class Stride:
    """Some gradient steps from the `embeddings`, which began as those of the `text` or as noise.

    Without any, they begin now: as the noise that the seed `noise` gives, if there is one.
    A step is `rate` times the gradient or, with `normalize`, that share of the text's embeddings'
    length.
    """

    text: str
    steps: int
    rate: float
    normalize: bool
    noise: int | None = None
    embeddings: Embeddings | None = None


@dataclass(frozen=True)
class Waypoint:
    """Where a stride ended. `text` is what the model's head makes of the embeddings.

    `terms` are the embeddings' own. `drift` is their mean distance from the first text's.
    """

    embeddings: Embeddings
    text: str
    terms: tuple[float, ...]
    drift: float


class Dreamer(Protocol):
    def check(self, aims: Sequence[Aim], texts: Sequence[str], decodes: bool) -> None:
        """Refuse what the model could not pursue from these texts. It `decodes` for sleeptalk.

        The aims differ only in layer and unit.
        """

    def prepare(self, aim: Aim) -> None:
        """Read now what the aim needs read once, which is its style."""

    def measure(self, aim: Aim, texts: Sequence[str]) -> list[list[float]]:
        """Each text's terms."""

    def promise(self, aim: Aim, offers: Sequence[Offer]) -> list[list[float]]:
        """For each filling, the score to first order, but for a constant in each offer."""

    def ascend(self, aim: Aim, stride: Stride) -> Waypoint: ...
