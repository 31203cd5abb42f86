"""Where a job stands."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, SerializeAsAny

from contrasent.core.protocols import ModelInfo
from contrasent.schema import Input, Output
from contrasent.tasks import KINDS
from contrasent.tasks.results import Labelled, Outcome, Status

Kind = Literal[*KINDS]  # type: ignore[valid-type]
ACTIVE: tuple[Status, ...] = ("queued", "running")
KEY_HEADER = "Idempotency-Key"
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class Progress(Output):
    runs: int
    """One for each sentence, and for each setting, neuron or pair of models of the job."""
    succeeded: int
    failed: int
    evaluations: int
    """Candidates scored so far, over all runs."""
    fraction: float
    """From 0 to 1."""
    seconds_left: float | None
    """An estimate, once there is a basis for one. Each gain prolongs a run that has no budget."""


def seconds_left(fraction: float, seconds_worked: float, workers: int = 1) -> float | None:
    return seconds_worked * (1 - fraction) / fraction / max(1, workers) if fraction else None


class Job(Output):
    id: str
    name: str = ""
    kind: str
    status: Status
    """`failed` means that at least one run failed. The others' results are kept."""
    progress: Progress
    waiting: str | None
    """Why the job cannot go on just now. It resumes by itself."""
    created_at: datetime
    finished_at: datetime | None


class Page(Input):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, lt=2**31)


class RunQuery(Page):
    status: list[Status] = Field([])
    """Only those with this status. Repeat it to allow several."""


class JobQuery(RunQuery):
    kind: Kind | None = None
    created_after: AwareDatetime | None = None
    """As in 2026-01-31T17:00:00Z."""


class JobList(Output):
    jobs: list[Job]
    """Newest first."""
    total: int
    """Of those that match, on all pages."""


class Run(Labelled):
    """One sentence's part of a job; in a comparison, under one setting. A corpus is one run."""

    number: int
    """Its place among the job's runs, from 0."""
    index: int
    sentence: str
    """As it was given. Empty for a corpus."""
    setting: str | None
    status: Status
    """Between two slices of work, a run is `queued` again."""
    fraction: float
    evaluations: int
    error: str | None
    result: SerializeAsAny[Outcome] | None
    """So far, with its history."""


class RunList(Output):
    runs: list[Run]
    total: int
    """Of those that match, on all pages."""


class ReplicaState(Output):
    url: str
    state: Literal["ready", "down", "refused"]
    """`refused` means that its revision or readout differs from that of the model's others."""
    reason: str | None


class ServedModel(Output):
    name: str
    ready: bool
    info: ModelInfo | None
    """Null while none of the model's services answers."""
    replicas: list[ReplicaState] = Field([])


class ModelList(Output):
    models: list[ServedModel]
    default_models: list[str]
    """What the clients compare in a job that names no models."""
    default_proposer: str | None
    default_judge: str | None = None


class Parts(Output):
    """The names that a job may give, plug-ins included."""

    sampler: list[str]
    objective: list[str]
    constraint: list[str]


class Upload(Output):
    hash: str
    """The SHA-256 of the file, by which jobs name it."""


class SentenceList(Output):
    sentences: list[str]
    columns: dict[str, list[str]] | None
    """The file's other columns, to give to the job as they are."""
    warnings: list[str]
    """What was guessed or tidied."""


class WordList(Output):
    words: list[str]
    warnings: list[str]


class Veto(Input):
    sentence: str
    """That of one of the job's results."""
    vetoed: bool = True
    """False takes the veto back."""


class Vetoes(Output):
    sentences: list[str]
    """All that are vetoed in this job."""


class Naming(Input):
    name: Name


class Edit(Input):
    number: int = Field(ge=0, lt=2**31)
    """That of a run or, of a corpus, the result's place from 0."""
    sentences: list[str] = Field(min_length=1, max_length=2)
    """Your version of its sentence, or of a natural pair's two."""
    keep: bool = True
    """False only scores it."""


class Health(Output):
    status: Literal["ok"] = "ok"
