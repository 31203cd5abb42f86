"""The two places where a command's work is done: in this process, or on a server."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Protocol

from contrasent.cli.console import say
from contrasent.cli.extras import require_extra
from contrasent.cli.model_flags import ModelFlags
from contrasent.cli.progress import show_progress
from contrasent.cli.signals import until_interrupted
from contrasent.client.gateway import GatewayClient
from contrasent.core.errors import InputError
from contrasent.core.protocols import ModelSettings, Scorer
from contrasent.schemas.results import Results
from contrasent.schemas.scoring import Distributions, ModelPrefixes
from contrasent.schemas.specs import DEFAULT_PROPOSER, JobSpec


class Backend(Protocol):
    def default_models(self) -> list[str]: ...

    def next_word(self, request: ModelPrefixes) -> Distributions: ...

    def run(self, spec: JobSpec) -> Results: ...


class InProcess:
    def __init__(self, flags: ModelFlags) -> None:
        self._flags = flags

    def default_models(self) -> list[str]:
        raise InputError(
            "name the models to compare, as in "
            "--models openai-community/gpt2,FacebookAI/roberta-base"
        )

    def next_word(self, request: ModelPrefixes) -> Distributions:
        model = _load(self._flags.settings([request.model]))[request.model]
        return Distributions.read(model, request.prefixes, request.shared_vocabulary)

    def run(self, spec: JobSpec) -> Results:
        """Ctrl-C or SIGTERM ends the job early, with the best that it has found."""
        from contrasent.worker.local import LocalJob

        spec = spec.with_default_proposer(DEFAULT_PROPOSER)
        settings = self._flags.settings(spec.models, spec.proposer_in_use())
        # Models that share a device gain nothing from being asked at once.
        parallel = len({model.device for model in settings}) > 1
        with ThreadPoolExecutor(len(spec.models)) as pool:
            job = LocalJob(spec, _load(settings), pool.map if parallel else map)
            with until_interrupted():
                show_progress((progress, None) for progress in job.advance())
        return job.results()


class OnServer:
    def __init__(self, url: str) -> None:
        self._url = url

    def default_models(self) -> list[str]:
        with closing(GatewayClient(self._url)) as client:
            return client.models().default_models

    def next_word(self, request: ModelPrefixes) -> Distributions:
        with closing(GatewayClient(self._url)) as client:
            return client.next_word(request)

    def run(self, spec: JobSpec) -> Results:
        """Whatever happens to this process, the job goes on."""
        with closing(GatewayClient(self._url)) as client:
            job = client.submit(spec)
            address = client.address_of(job)
            say(f"Submitted {address}")
            with until_interrupted():
                show_progress((state.progress, state.waiting) for state in client.follow(job))
                return client.results(job.id)
        say(f"The job goes on.\n  Results: curl {address}/results")
        say(f"  Stop it: curl -X POST {address}/cancel")
        raise KeyboardInterrupt


def _load(settings: Sequence[ModelSettings]) -> dict[str, Scorer]:
    require_extra("models")
    from contrasent.models.loading import load_models

    models = load_models(settings, progress_bars=sys.stderr.isatty())
    return {model.info().name: model for model in models}
