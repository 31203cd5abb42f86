"""The models that this gateway offers, and what it asks their services before taking a job."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from contrasent.core.errors import ContrasentError, InputError, UnavailableError
from contrasent.core.protocols import ModelInfo
from contrasent.schemas.jobs import ModelList, ServedModel
from contrasent.schemas.scoring import Distributions, ModelPrefixes
from contrasent.schemas.specs import JobSpec
from contrasent.web.peer import SCORING_SECONDS, Peer


class Deployment:
    """A job gives only names. They are looked up here, and never used as a path or an address."""

    def __init__(
        self,
        services: Mapping[str, str],
        default_models: Sequence[str] | None,
        default_proposer: str | None,
    ) -> None:
        self._services = {
            name: Peer(f"the service for {name}", url, timeout=20) for name, url in services.items()
        }
        self.default_proposer = default_proposer
        self.names = list(services)
        self.default_models = list(default_models or services)
        for name in (*self.default_models, *([default_proposer] if default_proposer else [])):
            self._service(name)

    def close(self) -> None:
        for service in self._services.values():
            service.close()

    def models(self) -> ModelList:
        def describe(name: str) -> ServedModel:
            with suppress(ContrasentError):
                info = self._services[name].get("/v1/info", ModelInfo, timeout=3)
                return ServedModel(name=name, ready=info.name == name, info=info)
            return ServedModel(name=name, ready=False, info=None)

        with ThreadPoolExecutor(len(self.names)) as pool:
            models = list(pool.map(describe, self.names))
        return ModelList(
            models=models,
            default_models=self.default_models,
            default_proposer=self.default_proposer,
        )

    def admit(self, spec: JobSpec) -> JobSpec:
        """The spec with its proposer filled in, unless one of its models refuses it.

        A service that is down refuses nothing: the job waits for it, and each run is checked then.
        """
        for name in spec.models:
            self._service(name)
        spec = spec.with_default_proposer(self.default_proposer)
        sentences = {"sentences": spec.sentences}
        words = spec.model_dump(include={"vocabulary", "vocabulary_size"})
        checks = [(self._service(name), "/v1/check", sentences | words) for name in spec.models]
        if (proposer := spec.proposer_in_use()) is not None:
            checks.append((self._service(proposer), "/v1/propose", {"gaps": []}))
            checks.append((self._service(proposer), "/v1/check", sentences))
        with ThreadPoolExecutor(len(checks)) as pool:
            answers = [
                pool.submit(peer.send, "POST", path, json=body) for peer, path, body in checks
            ]
        for answer in answers:
            with suppress(UnavailableError):
                answer.result()
        return spec

    def next_word(self, request: ModelPrefixes) -> Distributions:
        service = self._service(request.model)
        response = service.send(
            "POST",
            "/v1/next-word",
            json=request.model_dump(exclude={"model"}),
            headers={"Accept": "application/json"},
            timeout=SCORING_SECONDS,
        )
        return service.parse(response, Distributions)

    def _service(self, name: str) -> Peer:
        if name not in self._services:
            raise InputError(
                f"the model {name[:200]!r} is not served here; choose from {', '.join(self.names)}"
            )
        return self._services[name]
