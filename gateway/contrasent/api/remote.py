"""A lab whose models a gateway serves."""

import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from contrasent.api.lab import Lab
from contrasent.api.progress import runs_noun, show_progress, warn_of_models
from contrasent.client import Client
from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.files import FileKind
from contrasent.core.notes import say
from contrasent.core.protocols import ModelInfo
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http import scoring
from contrasent.http.access import TOKEN_VARIABLE, checked_token, token_in_environment
from contrasent.io.text import decode, read_bytes
from contrasent.options import Group
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results
from contrasent.worker.checkpoints import Checkpointing


class Access(Group):
    TOPIC = "Server"
    # There is no option for the token itself, since all a machine's users can read a command line.
    token_file: Path | None = None
    """A file with the deployment's token. By default, CONTRASENT_TOKEN."""

    @cached_property
    def token(self) -> str | None:
        if (file := self.token_file) is None:
            return token_in_environment()
        return checked_token(decode(read_bytes(file), str(file)), str(file))


class RemoteLab(Lab):
    """Whatever happens to this process, its jobs go on. Its `client` can find them again."""

    def __init__(self, url: str, token: str | None) -> None:
        self.client = Client(url, token)
        weakref.finalize(self, self.client.close)
        self._has_token = bool(token or token_in_environment())

    @property
    def models(self) -> list[str]:
        return self.client.models().default_models

    @property
    def judge(self) -> str | None:
        return self.client.models().default_judge

    def prepare(self, cohort: Sequence[str]) -> None:
        for model in cohort:
            self.info(model)

    def info(self, model: str) -> ModelInfo:
        served = {one.name: one.info for one in self.client.models().models}
        if model not in served:
            raise InputError(
                f"the model {model!r} is not served there; choose from {', '.join(served)}"
            )
        if (info := served[model]) is None:
            raise UnavailableError(f"the service for {model} does not answer; check that it runs")
        return info

    def distributions(self, request: scoring.ModelPrefixes) -> scoring.Distributions:
        return self.client.ask("/v1/next-word", request, scoring.Distributions)

    def hidden_states(self, request: scoring.ModelStatesRequest) -> scoring.HiddenStates:
        return self.client.ask("/v1/hidden-states", request, scoring.HiddenStates)

    def readout_check(self, request: scoring.ModelReadoutCheckRequest) -> ReadoutCheck:
        return self.client.ask("/v1/readout-check", request, ReadoutCheck)

    def upload(self, kind: FileKind, content: bytes) -> str:
        return self.client.upload(kind, content)

    def execute(self, spec: Spec, checkpointing: Checkpointing) -> Results:
        if checkpointing.named:
            raise InputError("a gateway keeps the progress itself; drop `checkpoint`")
        job = self.client.submit(**spec.model_dump(mode="json"))
        address = self.client.address_of(job)
        say(f"Submitted {address}")
        try:
            states = self.client.follow(job)
            show_progress(((state.progress, state.waiting) for state in states), runs_noun(spec))
        except KeyboardInterrupt:
            curl = (
                f'curl -H "Authorization: Bearer ${TOKEN_VARIABLE}"' if self._has_token else "curl"
            )
            say(f"The job goes on.\n  Results: {curl} {address}/results")
            say(f"  Stop it: {curl} -X POST {address}/cancel")
            raise
        found = self.client.results(job)
        warn_of_models(found.provenance.all_models() if found.provenance else ())
        return found
