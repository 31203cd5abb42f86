"""The calls that the command line makes with --server."""

import re
import time
from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel

from contrasent.core.errors import UnavailableError
from contrasent.core.materials import FileKind
from contrasent.core.readout_check import ReadoutCheck
from contrasent.schemas.jobs import ACTIVE, Job, ModelList, Upload
from contrasent.schemas.results import Results
from contrasent.schemas.scoring import (
    Distributions,
    HiddenStates,
    ModelPrefixes,
    ModelReadoutCheckRequest,
    ModelStatesRequest,
)
from contrasent.schemas.specs import JobSpec
from contrasent.web.peer import SCORING_SECONDS, Peer

T = TypeVar("T")

_POLL_SECONDS = 0.5


class GatewayClient:
    def __init__(self, url: str) -> None:
        """The address of the API or of its docs will do for the gateway's."""
        self._gateway = Peer(
            "the gateway", re.sub(r"/(v1|docs)/?$", "", url), timeout=60, use_proxy=True
        )

    def close(self) -> None:
        self._gateway.close()

    def models(self) -> ModelList:
        return self._gateway.get("/v1/models", ModelList)

    def next_word(self, request: ModelPrefixes) -> Distributions:
        return self._ask("/v1/next-word", request, Distributions)

    def hidden_states(self, request: ModelStatesRequest) -> HiddenStates:
        return self._ask("/v1/hidden-states", request, HiddenStates)

    def check_readout(self, request: ModelReadoutCheckRequest) -> ReadoutCheck:
        return self._ask("/v1/readout-check", request, ReadoutCheck)

    def upload(self, kind: FileKind, content: bytes) -> str:
        response = self._gateway.send("POST", f"/v1/{kind}", content=content)
        return self._gateway.parse(response, Upload).hash

    def submit(self, spec: JobSpec) -> Job:
        """Sends only the fields that the user or a preset set: an older gateway has fewer."""
        body = {"kind": spec.kind, **spec.model_dump(mode="json", exclude_unset=True)}
        return self._gateway.parse(self._gateway.send("POST", "/v1/jobs", json=body), Job)

    def address_of(self, job: Job) -> str:
        return f"{self._gateway.url}/v1/jobs/{job.id}"

    def follow(self, job: Job) -> Iterator[Job]:
        """The job's state, again and again until it is over. It waits out an outage."""
        yield job
        while job.status in ACTIVE:
            time.sleep(_POLL_SECONDS)
            try:
                job = self._gateway.get(f"/v1/jobs/{job.id}", Job)
            except UnavailableError as error:
                job = job.model_copy(update={"waiting": str(error)})
            yield job

    def results(self, job_id: str) -> Results:
        return self._gateway.get(f"/v1/jobs/{job_id}/results", Results)

    def _ask(self, path: str, request: BaseModel, schema: type[T]) -> T:
        body = request.model_dump(mode="json", exclude_unset=True)
        response = self._gateway.send("POST", path, json=body, timeout=SCORING_SECONDS)
        return self._gateway.parse(response, schema)
