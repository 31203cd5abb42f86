"""What passes between the gateway and its workers. Private to one version of contrasent."""

from typing import Any

from pydantic import Field

from contrasent.schemas.base import Output
from contrasent.schemas.results import Provenance, StoredResult
from contrasent.schemas.specs import JobSpec, RunInput

# Enough runs to make good batches, and few enough that a slice on a CPU stays near a minute.
RUNS_PER_SLICE = 4


class AssignedRun(Output):
    index: int
    input: RunInput
    checkpoint: dict[str, Any] | None
    excerpt: dict[int, str] = Field({})
    """Of a corpus: the sentences, by place, that the run needs next."""


class Assignment(Output):
    """Some runs of one job, to advance for a slice."""

    spec: JobSpec
    """Its `sentences` may be cut to those of the runs."""
    vocabulary_hash: str
    provenance: Provenance | None
    runs: list[AssignedRun]


class RunReport(Output):
    index: int
    checkpoint: dict[str, Any] | None = None
    result: StoredResult | None = None
    error: str | None = None
    fraction: float = 0
    """The run is over when this is 1, or when it has an error."""
    evaluations: int = 0


class Report(Output):
    """What a slice achieved. A run that is left out is as it was."""

    runs: list[RunReport]
    provenance: Provenance | None = None
    seconds: float = 0
    waiting: str | None = None
    """Why the runs cannot go on just now."""
    suspect: bool = False
    """A service answered, and then failed on the first step: perhaps these runs brought it down."""


class Lease(Output):
    id: str
    job_id: str
    seconds: float
    """The runs go to another worker unless the lease is renewed within this time."""
    assignment: Assignment


class Claim(Output):
    lease: Lease | None
    """Null when there is nothing to do."""
