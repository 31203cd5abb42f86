"""What the kinds that rank a corpus share. Each is one run, which meets the corpus in excerpts."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.sentence import Sentence, plain_form
from contrasent.options.search import Lengths
from contrasent.tasks.results import CorpusSummary, Reject
from contrasent.tasks.spec import RunInput, Spec

_FLOAT32 = "<f4"
_UNSCREENED, _GONE = np.inf, np.nan
# The most that one slice is given. A slice that uses them up ends early.
_EXCERPT_UNSCREENED, _EXCERPT_LEADS = 256, 32


class CorpusSpec(Spec):
    sentences: list[str]
    """The corpus. Sentences that cannot be scored are left out, and counted."""
    top: int = Field(10, ge=1, le=1000)
    """How many sentences to give, or pairs for each two models."""

    @staticmethod
    def excerpt(sentences: Sequence[str], checkpoint: Mapping[str, Any] | None) -> dict[int, str]:
        assert checkpoint is not None
        queue = Queue(checkpoint["queue"])
        places = [*queue.unscreened[:_EXCERPT_UNSCREENED], *queue.leads[:_EXCERPT_LEADS]]
        return {place: sentences[place] for place in places}

    def first_checkpoint(self) -> dict[str, Any]:
        places, corpus = self._sifted
        scores = np.full(corpus.sentences, _GONE, _FLOAT32)
        scores[places] = _UNSCREENED
        return {"queue": packed(scores), "found": {"corpus": corpus.model_dump(mode="json")}}

    def split(self) -> list[RunInput]:
        """The run's own sentence stands for the corpus."""
        places, _ = self._sifted
        return [RunInput(sentence=self.sentences[places[0]], repeat=0)]

    def check_sentences(self) -> None:
        if len(self.sentences) > MAX_SENTENCES:
            raise InputError(
                f"the corpus has {len(self.sentences)} sentences; the limit is {MAX_SENTENCES}, "
                "so rank a sample, or rank it in parts and merge their tops"
            )
        for number, text in enumerate(self.sentences, 1):
            if re.search(r"[\ud800-\udfff]", text):  # no document could hold the job
                raise InputError(f"sentence {number} is not valid Unicode; check its encoding")
        places, corpus = self._sifted
        if places:
            return
        if corpus.outside_bounds:
            raise InputError(
                f"all {corpus.outside_bounds} usable sentences are outside the bounds on length; "
                "widen `min_words` and `max_words`"
            )
        if corpus.unusable:
            reason = corpus.first_unusable[0].reason
            raise InputError(f"no sentence of the corpus can be used; as for the first, {reason}")
        raise InputError("the corpus is empty; give some sentences")

    @cached_property
    def _sifted(self) -> tuple[list[int], CorpusSummary]:
        return sift(self.sentences, *self.group(Lengths).bounds)


def sift(texts: Sequence[str], fewest: int, most: int) -> tuple[list[int], CorpusSummary]:
    """The places of the sentences to rank: the first copy of each that has so many words."""
    places: dict[str, int] = {}
    rejects, copies, outside = [], 0, 0
    for index, text in enumerate(texts):
        try:
            sentence = Sentence.parse(text, "it")
        except InputError as error:
            rejects.append(Reject(index=index, reason=str(error)))
            continue
        if not fewest <= len(sentence) <= most:
            outside += 1
        elif places.setdefault(plain_form(text), index) != index:
            copies += 1
    summary = CorpusSummary(sentences=len(texts), copies=copies, outside_bounds=outside)
    return list(places.values()), summary.rejecting(rejects)


class Queue:
    """The sentences that wait for a screened score, and the *leads* that wait to be confirmed.

    It has a float32 for each place of the corpus, and no text.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._scores = unpacked(text)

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


def packed(scores: NDArray[np.float32]) -> str:
    return b64encode(scores.tobytes()).decode()


def unpacked(text: str) -> NDArray[np.float32]:
    return np.frombuffer(b64decode(text), _FLOAT32)
