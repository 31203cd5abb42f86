"""How well a model, as it is read, predicts the next word of English text."""

from collections.abc import Sequence
from dataclasses import dataclass

from contrasent.core.errors import InputError
from contrasent.core.protocols import LEFT_TO_RIGHT, ModelInfo, WordReadout
from contrasent.core.sentence import bare
from contrasent.core.vocabulary import most_frequent

TOO_CLOSE = 0.2  # nats, by which two tails may differ from one text to another
_SAMPLED_TEXTS = 100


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


def require_sound(
    model: ModelInfo, texts: Sequence[str], readout: WordReadout = LEFT_TO_RIGHT
) -> None:
    """Refuse a misread model that is to be compared with others on these texts.

    The check is of next words in English, and says nothing of other readouts or languages.
    """
    if model.misread and not readout.suiting(model.family).looks_ahead and _is_english(texts):
        tail = "give it a better `tail`, or " if model.family == "masked" else ""
        raise InputError(
            f"{model.name} predicts English worse than word frequency alone, although it has "
            f"learnt some, and its errors would pass for controversy; {tail}leave it out "
            f"(`contrasent check --model {model.name}` has the losses)"
        )


def _is_english(texts: Sequence[str]) -> bool:
    frequent = set(map(bare, most_frequent().words))
    words = [bare(word) for text in texts[:_SAMPLED_TEXTS] for word in text.split()]
    return 2 * sum(word in frequent for word in words) >= len(words)
