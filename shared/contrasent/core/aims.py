"""What a text is changed for inside one model: to excite a neuron, or to take on a style."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Site = Literal["block", "mlp", "attention"]

_PASSAGE_END = re.compile(r"""(?<=[.!?;:"'”’)\]])[^\S\n]*\n|\n\s*\n""")


@dataclass(frozen=True)
class Neuron:
    """`layer` counts from 1, and the others from 0. With a `head`, `unit` counts within it.

    Its one term is the activation: at the text's own piece `position`, or else their mean.
    """

    layer: int
    unit: int
    site: Site = "block"
    head: int | None = None
    position: int | None = None

    @property
    def weights(self) -> tuple[float, ...]:
        return (1,)


def neuron_at(place: int, layers: Sequence[int], units: Sequence[int]) -> tuple[int, int]:
    """A sweep's layer and unit. The units of one layer follow each other."""
    return layers[place // len(units)], units[place % len(units)]


def neuron_label(layer: int, unit: int) -> str:
    return f"layer={layer} unit={unit}"


@dataclass(frozen=True)
class Style:
    """A reference text, of any length."""

    text: str

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @cached_property
    def passages(self) -> list[str]:
        """What a model reads at once. A line that ends with no mark is taken to be wrapped."""
        parts = _PASSAGE_END.split("\n".join(self.text.splitlines()))
        return [" ".join(words) for words in map(str.split, parts) if words]


@dataclass(frozen=True)
class Restyling:
    """Its terms are the content loss and the style loss. No `layers` means the last five."""

    content: str
    style: Style
    layers: tuple[int, ...] | None = None
    content_weight: float = 1
    style_weight: float = 1

    @property
    def weights(self) -> tuple[float, ...]:
        return -self.content_weight, -self.style_weight


Aim = Neuron | Restyling


def score_of(aim: Aim, terms: Sequence[float]) -> float:
    """What a run raises."""
    return sum(weight * term for weight, term in zip(aim.weights, terms, strict=True))
