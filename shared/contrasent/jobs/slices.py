"""What passes between the gateway and its workers and services. Private to one version."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, PlainValidator, SerializeAsAny

from contrasent.core.protocols import ModelInfo
from contrasent.schema import Output
from contrasent.tasks.results import Provenance
from contrasent.tasks.spec import RunInput, Spec
from contrasent.tasks.task import parse_spec

# Enough runs to make good batches, and few enough that a slice on a CPU stays near a minute.
RUNS_PER_SLICE = 4
ANNOUNCE_SECONDS = 2  # services and plug-ins are told again, since a gateway forgets when it stops


def slice_size(waiting: Sequence[int], group: int = RUNS_PER_SLICE) -> int:
    """How many of the waiting runs, given by their rising numbers, make the next slice.

    Runs set out in whole groups, which come to their exact scores together and share those passes.
    One that took each freed place would be out of step with the others. The next group joins once
    there is half a group left, so that batches stay large.
    """
    for size in range(group // 2 + 1, len(waiting)):
        if waiting[size] // group != waiting[size - 1] // group:
            return size
    return len(waiting)


class AssignedRun(Output):
    index: int
    input: RunInput
    checkpoint: dict[str, Any] | None
    excerpt: dict[int, str] = Field({})
    """Of a corpus: the sentences, by place, that the run needs next."""


class Assignment(Output):
    """Some runs of one job, to advance for a slice."""

    spec: Annotated[SerializeAsAny[Spec], PlainValidator(parse_spec)]
    """Its `sentences` may be cut to those of the runs."""
    vocabulary_hash: str
    provenance: Provenance | None
    runs: list[AssignedRun]


class RunReport(Output):
    index: int
    checkpoint: dict[str, Any] | None = None
    result: Any = None
    """An `Outcome` of the job's kind or, once it has been sent, its fields."""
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
    """A service failed under the first step, so perhaps these runs brought it down."""


class Lease(Output):
    id: str
    job_id: str
    seconds: float
    """The runs go to another worker unless the lease is renewed within this time."""
    assignment: Assignment


class Addresses(Output):
    """Where a model is served."""

    configured: list[str]
    joined: list[str]
    identity: str | None
    """The revision and readout that the gateway accepts, once it has seen one."""


class Claim(Output):
    lease: Lease | None
    """Null when there is nothing to do."""
    services: dict[str, Addresses] = Field({})


class Joining(Output):
    """A service offers itself. Its host is the one that it calls from."""

    port: int = Field(ge=1, le=65535)
    info: ModelInfo
    again: bool = False
    """A gateway at this address has taken it before."""
