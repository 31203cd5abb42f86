"""The checkpoint of a job that ranks a corpus, which tells what of the corpus a slice needs."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from contrasent.schema import Output
from contrasent.schemas.corpus import CorpusSummary
from contrasent.schemas.results import CORPUS_KINDS, Pairing, Ranking

_FLOAT32 = "<f4"
_UNSCREENED, _GONE = np.inf, np.nan
# The most that one slice is given. A slice that uses them up ends early.
_EXCERPT_UNSCREENED, _EXCERPT_LEADS = 256, 32


class Queue:
    """The sentences that wait for a screened score, and the *leads* that wait for an exact one.

    It has a float32 for each place of the corpus, and no text.
    """

    def __init__(self, text: str) -> None:
        self._scores = unpacked(text)

    @classmethod
    def of(cls, places: Sequence[int], size: int) -> Self:
        scores = np.full(size, _GONE, _FLOAT32)
        scores[places] = _UNSCREENED
        return cls(packed(scores))

    def packed(self) -> str:
        return packed(self._scores)

    @cached_property
    def unscreened(self) -> list[int]:
        return list(np.flatnonzero(self._scores == _UNSCREENED).tolist())

    @cached_property
    def leads(self) -> list[int]:
        """Highest screened score first."""
        places = np.flatnonzero(np.isfinite(self._scores))
        return list(places[np.argsort(-self._scores[places], kind="stable")].tolist())

    def score(self, lead: int) -> float:
        return float(self._scores[lead])

    def after(self, leaving: Sequence[int], screened: Mapping[int, float]) -> "Queue":
        """Without the places that are `leaving`, but for those `screened`, which become leads."""
        scores, largest = self._scores.copy(), np.finfo(_FLOAT32).max
        scores[list(leaving)] = _GONE
        scores[list(screened)] = np.clip(list(screened.values()), -largest, largest)
        return Queue(packed(scores))


class MiningCheckpoint(Output):
    format: Literal[1] = 1
    queue: str
    found: Ranking


class PairingCheckpoint(Output):
    """It reads a first checkpoint too."""

    format: Literal[1] = 1
    queue: str
    found: Pairing
    read: str = ""
    """For each sentence so far: its place, its length and each model's log-probability."""
    warnings: dict[int, list[str]] = Field({})


def first_checkpoint(places: Sequence[int], corpus: CorpusSummary) -> dict[str, Any]:
    queue = Queue.of(places, corpus.sentences).packed()
    start = MiningCheckpoint(queue=queue, found=Ranking(leaders=[], corpus=corpus))
    return start.model_dump(mode="json")


def excerpt(
    kind: str, sentences: Sequence[str], checkpoint: Mapping[str, Any] | None
) -> dict[int, str]:
    """The sentences, by place, that a run's next slice needs beyond its own."""
    if kind not in CORPUS_KINDS or checkpoint is None:
        return {}
    queue = Queue(checkpoint["queue"])
    places = [*queue.unscreened[:_EXCERPT_UNSCREENED], *queue.leads[:_EXCERPT_LEADS]]
    return {place: sentences[place] for place in places}


def packed(scores: NDArray[np.float32]) -> str:
    return b64encode(scores.tobytes()).decode()


def unpacked(text: str) -> NDArray[np.float32]:
    return np.frombuffer(b64decode(text), _FLOAT32)
