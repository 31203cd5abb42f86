"""A command's work, on a gateway."""

from collections.abc import Sequence

from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.console import say, warn_of
from contrasent.cli.progress import runs_noun, show_progress
from contrasent.cli.signals import until_interrupted
from contrasent.client.gateway import GatewayClient
from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.materials import FileKind
from contrasent.core.protocols import ModelInfo
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http.access import TOKEN_VARIABLE
from contrasent.http.scoring import (
    Distributions,
    HiddenStates,
    ModelPrefixes,
    ModelReadoutCheckRequest,
    ModelStatesRequest,
)
from contrasent.schemas.results import Results
from contrasent.schemas.specs import JobSpec


class OnServer:
    def __init__(self, url: str, token: str | None) -> None:
        self._url = url
        self._token = token

    def _connect(self) -> GatewayClient:
        return GatewayClient(self._url, self._token)

    def default_models(self) -> list[str]:
        with self._connect() as client:
            return client.models().default_models

    def prepare(self, cohort: Sequence[str]) -> None:
        for model in cohort:
            self.info(model)

    def info(self, model: str) -> ModelInfo:
        with self._connect() as client:
            served = {one.name: one.info for one in client.models().models}
        if model not in served:
            raise InputError(
                f"the model {model!r} is not served there; choose from {', '.join(served)}"
            )
        if (info := served[model]) is None:
            raise UnavailableError(f"the service for {model} does not answer; check that it runs")
        return info

    def next_word(self, request: ModelPrefixes) -> Distributions:
        with self._connect() as client:
            return client.next_word(request)

    def hidden_states(self, request: ModelStatesRequest) -> HiddenStates:
        with self._connect() as client:
            return client.hidden_states(request)

    def check_readout(self, request: ModelReadoutCheckRequest) -> ReadoutCheck:
        with self._connect() as client:
            return client.check_readout(request)

    def upload(self, kind: FileKind, content: bytes) -> str:
        with self._connect() as client:
            return client.upload(kind, content)

    def run(self, spec: JobSpec, checkpointing: Checkpointing) -> Results:
        """Whatever happens to this process, the job goes on."""
        if checkpointing.named:
            raise InputError("with --server, the gateway keeps the progress; drop --checkpoint")
        with self._connect() as client:
            job = client.submit_spec(spec)
            address = client.address_of(job)
            say(f"Submitted {address}")
            with until_interrupted():
                states = client.follow(job)
                show_progress(
                    ((state.progress, state.waiting) for state in states), runs_noun(spec)
                )
                found = client.results(job.id)
                warn_of(found.provenance.all_models() if found.provenance else ())
                return found
        curl = f'curl -H "Authorization: Bearer ${TOKEN_VARIABLE}"' if self._token else "curl"
        say(f"The job goes on.\n  Results: {curl} {address}/results")
        say(f"  Stop it: {curl} -X POST {address}/cancel")
        raise KeyboardInterrupt
