"""What the results of every kind of job are made of."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from contrasent.core.columns import Cell, id_column
from contrasent.core.files import file_hash
from contrasent.core.protocols import ModelInfo
from contrasent.documents import Row
from contrasent.schema import Output

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
StoredSpec = Mapping[str, Any]  # as it was accepted, whichever version accepted it
_REJECTS_NAMED = 5


def when_set(default: Any = None) -> Any:
    """A field that is written only when it differs from this."""
    return Field(default, exclude_if=lambda value: value is default)


class Labelled(Output):
    id: Cell = when_set()
    """From the job's `columns`, if one is named id, item_id, item or the like."""
    columns: dict[str, Cell] | None = when_set()
    """The sentence's own values in the job's `columns`."""


def labels_of(spec: StoredSpec, index: int) -> dict[str, Any]:
    """The fields of `Labelled` for one of a job's sentences."""
    own = {name: values[index] for name, values in (spec.get("columns") or {}).items()}
    return {"id": own.get(id_column(own)), "columns": own} if own else {}


class Outcome(Output):
    """What one run stores. Stored ones are read again, so a field that is added needs a default."""

    def shown(self, spec: StoredSpec, status: Status, vetoes: Container[str]) -> Self:
        """With what the run does not know: the user's columns and vetoes, and how the job ended."""
        return self

    def results(self, spec: StoredSpec, vetoes: Container[str]) -> Sequence["Result"]:
        """What it adds to the job's results, once it is `shown`."""
        raise NotImplementedError


class Result(Output):
    ENDS: ClassVar[tuple[str, ...]] = ("",)  # of the user's columns: one for each of its sentences

    warnings: list[str]
    vetoed: bool = when_set(False)
    """Someone has vetoed its sentence on the gateway, so `select` will not choose it."""
    edited_from: list[str] | None = when_set()
    """The job's own sentence, or two, if someone has since changed it by hand on the gateway.
    The scores are then of the new text, and any history is of the old."""

    def texts(self) -> Sequence[str]:
        raise NotImplementedError

    def places(self) -> Sequence[int]:
        """Of its sentences in the job."""
        raise NotImplementedError

    def key(self) -> str:
        """It tells the job's results apart, and stays while a run goes on."""
        own = [self.places(), getattr(self, "setting", None), getattr(self, "models", None)]
        return file_hash(json.dumps(own).encode())

    def rows(self) -> Iterator[Row]:
        """A kind adds a column for each nested value that its CSV needs."""
        yield self.model_dump(mode="json")


class _Place(Output):
    index: int
    """The sentence's place in the job, from 0."""
    sentence: str


class SentenceResult(Result, Outcome, Labelled, _Place):
    """Of a run that has one sentence."""

    def places(self) -> Sequence[int]:
        return [self.index]

    def texts(self) -> Sequence[str]:
        return [self.sentence]

    def is_final(self) -> bool:
        return True

    def shown(self, spec: StoredSpec, status: Status, vetoes: Container[str]) -> Self:
        vetoed = self.vetoed or self.sentence in vetoes
        return self.model_copy(update=labels_of(spec, self.index) | {"vetoed": vetoed})

    def results(self, spec: StoredSpec, vetoes: Container[str]) -> Sequence[Result]:
        return [self]


class Failure(Labelled, _Place):
    """A corpus fails as a whole, with the index 0 and an empty sentence."""

    error: str
    setting: str | None = None


class Provenance(Output):
    version: str
    """Of contrasent."""
    vocabulary_hash: str
    vocabulary_size: int
    """Empty and 0 for a job that has no vocabulary, such as `surprisal` or `dream`."""
    models: list[ModelInfo]
    proposer: ModelInfo | None
    judge: ModelInfo | None = None

    def all_models(self) -> list[ModelInfo]:
        return [info for info in (*self.models, self.proposer, self.judge) if info]

    def identities(self) -> dict[str, str]:
        return {info.name: info.identity() for info in self.all_models()}


class Reject(Output):
    index: int
    reason: str


class CorpusSummary(Output):
    """In a complete job, each sentence is screened, a copy, outside the bounds or unusable."""

    sentences: int
    screened: int = 0
    """Those that have had a first score."""
    confirmed: int = 0
    """Those of them that have had a score within the job's `tolerance`."""
    copies: int = 0
    outside_bounds: int = 0
    """Those with fewer words than `min_words`, or more than `max_words`."""
    unusable: int = 0
    """Those with no words, damaged, over the limits on input, or too long for a model."""
    first_unusable: list[Reject] = Field([])
    """The first five."""
    largest_error: float = 0
    """The largest difference that was seen between a screened score and the confirmed one."""
    complete: bool = False
    """If not, the results are only the best of those confirmed so far."""

    @property
    def ranked(self) -> int:
        return self.sentences - self.copies - self.outside_bounds - self.unusable

    def counting(self, field: Literal["screened", "confirmed", "unusable"], more: int) -> Self:
        return self.model_copy(update={field: getattr(self, field) + more})

    def rejecting(self, rejects: Sequence[Reject]) -> Self:
        first = sorted([*self.first_unusable, *rejects], key=lambda one: one.index)
        counted = self.counting("unusable", len(rejects))
        return counted.model_copy(update={"first_unusable": first[:_REJECTS_NAMED]})

    def left_out(self) -> list[str]:
        """A line for a table, if any sentence was."""
        counts = {
            "copies": self.copies,
            "outside the bounds on length": self.outside_bounds,
            "unusable": self.unusable,
        }
        reasons = ", ".join(f"{count} {why}" for why, count in counts.items() if count)
        return [f"Left out: {reasons}."] if reasons else []


class Estimate(Output):
    """A mean over seed sentences, and its 95% t interval, which takes two or more of them."""

    mean: float
    low: float | None
    high: float | None


class SettingSummary(Output):
    """Of one setting of a comparison, over the runs that reached a limit."""

    setting: str
    runs: int
    gain: Estimate
    """The score less the seed's."""
    gain_over_first: Estimate | None
    """The gain less the first setting's on the same seed, if they have the same objective."""
    loss: Estimate | None
    """Null without a judge."""
    evaluations: Estimate
    readings: Estimate
    seconds: Estimate


class DropOff(Output):
    """How BLEU falls in the dreams of one neuron, as a mean over its finished runs."""

    setting: str
    layer: int
    unit: int
    runs: int
    steps: list[int]
    bleu: list[float]
    half_step: int | None
    """The first of `steps` at which BLEU is 50 or less."""
    zero_step: int | None
    """The first at which it is 0."""
