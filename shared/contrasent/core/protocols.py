"""What a search needs of a model. Models in this process and scoring services both provide it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from contrasent.core.sentence import Gap, Sentence
from contrasent.core.vocabulary import Vocabulary

Family = Literal["causal", "masked", "span"]
FAMILIES: tuple[Family, ...] = get_args(Family)

LogProbs = NDArray[np.float32]


@dataclass(frozen=True)
class ModelSettings:
    """Which model to load, and where. None stands for what suits the model and the device."""

    name: str
    device: str = "cpu"
    family: Family | None = None
    tail: str | None = None
    revision: str | None = None
    batch_pieces: int | None = None
    cache_megabytes: int = 256


@dataclass(frozen=True)
class ModelInfo:
    """Which weights are read, and how.

    `revision` is the hub's commit, or the SHA-256 of a local folder's files. `tail` lists the
    pieces that follow the mask, for masked models. `method` is `tree` (one pass under a tree
    attention mask) or `plain` (a sequence per branch of the word trie).
    """

    name: str
    revision: str
    family: Family
    tail: tuple[str, ...] | None
    dtype: str
    device: str
    method: Literal["tree", "plain"]

    def identity(self) -> str:
        """What decides the probabilities, as one line. The device and the method do not."""
        tail = "" if self.tail is None else f", tail {list(self.tail)!a}"
        return f"revision {self.revision}, {self.family}{tail}, {self.dtype}"


class Scorer(Protocol):
    """One model. Callers deal in words and never see its tokenizer."""

    def info(self) -> ModelInfo: ...

    def check(
        self, sentences: Sequence[Sentence], vocabulary: Vocabulary | None
    ) -> list[list[str]]:
        """Warnings for each sentence, without running the model.

        Raises InputError if a sentence is too long or a vocabulary word cannot be spelled.
        """

    def next_word(self, prefixes: Sequence[str], vocabulary: Vocabulary) -> LogProbs:
        """Log-probabilities, (prefixes, words). The model adds the space before each word."""

    def propose(self, gaps: Sequence[Gap], count: int) -> list[list[str]]:
        """Up to `count` words for each gap, likeliest first, each in its mid-sentence case."""
