"""The ways in which a model can give a sentence's own words their log-probabilities."""

from dataclasses import dataclass
from typing import Literal, Self

ReadoutName = Literal["left-to-right", "uncorrected", "chain", "pll"]

_FAMILIES = {"uncorrected": "causal", "chain": "masked", "pll": "masked"}


@dataclass(frozen=True)
class WordReadout:
    """docs/surprisal.md defines them. A chain is averaged over `orders` drawn with `order_seed`."""

    name: ReadoutName = "left-to-right"
    orders: int = 10
    order_seed: int = 0

    @property
    def family(self) -> str | None:
        """The only one that can be read so, unless all can."""
        return _FAMILIES.get(self.name)

    @property
    def looks_ahead(self) -> bool:
        """Whether a word's value depends on the words after it."""
        return self.family == "masked"

    @property
    def rounds(self) -> int:
        """How often each word is read."""
        return self.orders if self.name == "chain" else 1

    def suiting(self, family: str) -> Self:
        """In a cohort, the models that cannot be read so are read from left to right."""
        return self if self.family == family else type(self)()

    def label(self, model: str) -> str:
        return model if self.family is None else f"{model} ({self.name})"


LEFT_TO_RIGHT = WordReadout()
