"""The models that this gateway offers, and what it asks their services before taking a job."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel

from contrasent.core.errors import ContrasentError, InputError, UnavailableError
from contrasent.core.maps import match_maps
from contrasent.core.materials import Materials
from contrasent.core.protocols import ModelInfo
from contrasent.schemas.jobs import ModelList, ServedModel
from contrasent.schemas.specs import JobSpec
from contrasent.web.peer import SCORING_SECONDS, Peer

T = TypeVar("T")


class Deployment:
    """A job gives only names. They are looked up here, and never used as a path or an address."""

    def __init__(
        self,
        services: Mapping[str, str],
        default_models: Sequence[str] | None,
        default_proposer: str | None,
        default_judge: str | None = None,
    ) -> None:
        self._services = {
            name: Peer(f"the service for {name}", url, timeout=20) for name, url in services.items()
        }
        self.default_proposer = default_proposer
        self.default_judge = default_judge
        self.names = list(services)
        self.default_models = list(default_models or services)
        for name in (*self.default_models, *filter(None, [default_proposer, default_judge])):
            self._service(name)

    def close(self) -> None:
        for service in self._services.values():
            service.close()

    def models(self) -> ModelList:
        return ModelList(
            models=self._describe(self.names),
            default_models=self.default_models,
            default_proposer=self.default_proposer,
            default_judge=self.default_judge,
        )

    def admit(self, spec: JobSpec, materials: Materials) -> JobSpec:
        """The spec with its proposer and judge filled in, unless one of its models refuses it.

        A service that is down refuses nothing: the job waits for it, and each run is checked then.
        """
        for name in spec.models:
            self._service(name)
        spec = spec.with_defaults(self.default_proposer, self.default_judge)
        texts = spec.model_dump(include={"vocabulary", "vocabulary_size"})
        texts["sentences"] = spec.required_sentences()
        checks = [
            (self._service(name), "/v1/check", texts | {"sentences_only": name not in spec.models})
            for name in spec.model_names()
        ]
        if (proposer := spec.helpers().get("proposer")) is not None:
            checks.append((self._service(proposer), "/v1/propose", {"gaps": []}))
        with ThreadPoolExecutor(len(checks)) as pool:
            answers = [
                pool.submit(peer.send, "POST", path, json=body) for peer, path, body in checks
            ]
        for answer in answers:
            with suppress(UnavailableError):
                answer.result()
        if materials.maps:
            served = self._describe(spec.models)
            match_maps(materials.maps, [model.info for model in served if model.info])
        return spec

    def forward(self, model: str, path: str, request: BaseModel, schema: type[T]) -> T:
        """Put a request to one model's service, at once."""
        service = self._service(model)
        response = service.send(
            "POST",
            path,
            json=request.model_dump(exclude={"model"}),
            headers={"Accept": "application/json"},
            timeout=SCORING_SECONDS,
        )
        return service.parse(response, schema)

    def _describe(self, names: Sequence[str]) -> list[ServedModel]:
        def describe(name: str) -> ServedModel:
            with suppress(ContrasentError):
                info = self._services[name].get("/v1/info", ModelInfo, timeout=3)
                return ServedModel(name=name, ready=info.name == name, info=info)
            return ServedModel(name=name, ready=False, info=None)

        with ThreadPoolExecutor(len(names)) as pool:
            return list(pool.map(describe, names))

    def _service(self, name: str) -> Peer:
        if name not in self._services:
            raise InputError(
                f"the model {name[:200]!r} is not served here; choose from {', '.join(self.names)}"
            )
        return self._services[name]
