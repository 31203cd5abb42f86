"""What a text is changed for inside one model: to excite a neuron, or to take on a style."""

import hashlib
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from contrasent.core.sentence import Gap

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
    weights: ClassVar[tuple[float, ...]] = (1,)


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


Target = Neuron | Restyling


def score_of(target: Target, terms: Sequence[float]) -> float:
    """What a run raises."""
    return sum(weight * term for weight, term in zip(target.weights, terms, strict=True))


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
    def check(self, targets: Sequence[Target], texts: Sequence[str], decodes: bool) -> None:
        """Refuse what the model could not pursue from these texts. It `decodes` for sleeptalk.

        The targets differ only in layer and unit.
        """

    def prepare(self, target: Target) -> None:
        """Read now what the target needs read once, which is its style."""

    def measure(self, target: Target, texts: Sequence[str]) -> list[list[float]]:
        """Each text's terms."""

    def promise(self, target: Target, offers: Sequence[Offer]) -> list[list[float]]:
        """For each filling, the score to first order, but for a constant in each offer."""

    def ascend(self, target: Target, stride: Stride) -> Waypoint: ...


_WIDTH = 64  # a distance is then off by 9% as a rule
_FLOAT16 = "<f2"


def sketch(embeddings: Embeddings) -> str:
    """The same random projections of every row, whatever the run and the version of NumPy."""
    signs = np.random.RandomState(0).randint(2, size=(embeddings.shape[1], _WIDTH)) * 2 - 1
    largest = float(np.finfo(_FLOAT16).max)
    projected = np.clip(embeddings @ signs / np.sqrt(_WIDTH), -largest, largest)
    return b64encode(projected.astype(_FLOAT16).tobytes()).decode()


def read_sketch(text: str) -> Embeddings:
    """(pieces, 64)."""
    return np.frombuffer(b64decode(text), _FLOAT16).reshape(-1, _WIDTH).astype(np.float32)
