"""The judge: the model that writes a search's words, and says whether a sentence is fit."""

from dataclasses import dataclass

DEFAULT_JUDGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class Cue:
    """A sentence's `beginning`, which follows a `passage` and may be empty.

    It asks how likely each of `asked` is to come next: a word, or closing punctuation.
    """

    passage: str
    beginning: str
    asked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Continuation:
    """The answer to a cue. `log_probs` are by word, and of its first piece alone.

    `prospect`, from 0 to 1, is how well the beginning bodes for a fit sentence. A judge without a
    trained head gives 1.
    """

    log_probs: dict[str, float]
    prospect: float = 1.0
