"""How well a model, as it is read, predicts the next word of English text."""

from dataclasses import dataclass

from contrasent.core.protocols import ModelInfo


@dataclass(frozen=True)
class TailLoss:
    tail: str
    loss: float


@dataclass(frozen=True)
class ReadoutCheck:
    """Losses are mean nats at `positions` places, each a choice among `words` words.

    `tails` has a masked model's candidates, best first, as `--tail` takes them.
    """

    model: ModelInfo
    positions: int
    words: int
    loss: float
    frequency_loss: float
    beats_frequency: bool
    tails: tuple[TailLoss, ...]
    best_tail: str | None
