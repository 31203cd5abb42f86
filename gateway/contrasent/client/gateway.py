"""The further calls that the command line makes with --server."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel

from contrasent.client.jobs import Client
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http.connection import SCORING_SECONDS
from contrasent.http.scoring import (
    Distributions,
    HiddenStates,
    ModelPrefixes,
    ModelReadoutCheckRequest,
    ModelStatesRequest,
)
from contrasent.schemas.jobs import Job
from contrasent.schemas.specs import JobSpec

T = TypeVar("T")

_POLL_SECONDS = 0.5


class GatewayClient(Client):
    def next_word(self, request: ModelPrefixes) -> Distributions:
        return self._ask("/v1/next-word", request, Distributions)

    def hidden_states(self, request: ModelStatesRequest) -> HiddenStates:
        return self._ask("/v1/hidden-states", request, HiddenStates)

    def check_readout(self, request: ModelReadoutCheckRequest) -> ReadoutCheck:
        return self._ask("/v1/readout-check", request, ReadoutCheck)

    def submit_spec(self, spec: JobSpec) -> Job:
        """Sends only the fields that the user or a preset set: an older gateway has fewer."""
        return self.submit(
            **{"kind": spec.kind, **spec.model_dump(mode="json", exclude_unset=True)}
        )

    def address_of(self, job: Job) -> str:
        return f"{self._gateway.url}/v1/jobs/{job.id}"

    def follow(self, job: Job) -> Iterator[Job]:
        """The job's state, again and again until it is over. It waits out an outage."""
        yield job
        for found in self._poll(f"/v1/jobs/{job.id}", _POLL_SECONDS):
            job = (
                found if isinstance(found, Job) else job.model_copy(update={"waiting": str(found)})
            )
            yield job

    def _ask(self, path: str, request: BaseModel, schema: type[T]) -> T:
        body = request.model_dump(mode="json", exclude_unset=True)
        response = self._gateway.send("POST", path, json=body, timeout=SCORING_SECONDS)
        return self._gateway.parse(response, schema)
