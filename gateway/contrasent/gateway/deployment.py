"""The models that this gateway offers, and what it asks their services before taking a job."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel

from contrasent.core.errors import UnavailableError
from contrasent.core.materials import Materials, match_maps
from contrasent.core.sentence import parse_all
from contrasent.gateway.fleet import Fleet
from contrasent.http.dreaming import CHECK_PATH, AimCheck
from contrasent.http.replica import Replica
from contrasent.schemas.jobs import ModelList
from contrasent.schemas.specs import JobSpec

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CHECK_SECONDS = 20


class Deployment:
    def __init__(
        self,
        fleet: Fleet,
        default_models: Sequence[str] | None = None,
        default_proposer: str | None = None,
        default_judge: str | None = None,
    ) -> None:
        self.fleet = fleet
        self.default_proposer = default_proposer
        self.default_judge = default_judge
        self.default_models = list(default_models or fleet.configured)
        named = list(filter(None, [*self.default_models, default_proposer, default_judge]))
        fleet.expect(named)
        for name in dict.fromkeys(name for name in named if name not in fleet.configured):
            logger.warning("no --service names %s, so its jobs wait until one joins", name)

    def models(self) -> ModelList:
        return ModelList(
            models=self.fleet.look(self.fleet.names()),
            default_models=self.default_models,
            default_proposer=self.default_proposer,
            default_judge=self.default_judge,
        )

    def admit(self, spec: JobSpec, materials: Materials) -> JobSpec:
        """The spec with its proposer and judge filled in, unless one of its models refuses it.

        A service that is down refuses nothing: the job waits for it, and each run is checked then.
        """
        for name in spec.cohort():
            self.fleet.replicas(name)
        spec = spec.with_defaults(self.default_proposer, self.default_judge)
        has_vocabulary = spec.cohort() if spec.vocabulary_hash() else []
        texts = spec.model_dump(include={"vocabulary", "vocabulary_size"})
        texts["sentences"] = spec.required_sentences()
        checks = [
            (name, "/v1/check", texts | {"sentences_only": name not in has_vocabulary})
            for name in spec.model_names()
        ]
        if (proposer := spec.helpers().get("proposer")) is not None:
            checks.append((proposer, "/v1/propose", {"gaps": []}))
        if spec.judges():
            checks.append((spec.helpers()["judge"], "/v1/fitness", {"sentences": []}))
        if aims := spec.aims(materials):
            seeds = [sentence.text for sentence in parse_all(spec.required_sentences())]
            check = AimCheck.of(aims, seeds, spec.decodes())
            checks.append((spec.cohort()[0], CHECK_PATH, check.model_dump(mode="json")))
        with ThreadPoolExecutor(len(checks)) as pool:
            list(pool.map(lambda check: self._check(*check), checks))
        known = [model.info for model in map(self.fleet.last_seen, spec.cohort()) if model.info]
        if materials.maps:
            match_maps(materials.maps, known)
        if len(known) == len(spec.cohort()):
            spec.check_models(known)
        return spec

    def forward(self, model: str, path: str, request: BaseModel, schema: type[T]) -> T:
        """Put a request to one of a model's services, at once."""
        body = request.model_dump(exclude={"model", "as_typed"})

        def call(replica: Replica) -> T:
            response = replica.post(path, json=body, headers={"Accept": "application/json"})
            return replica.peer.parse(response, schema)

        return self.fleet.replicas(model).ask(call, key=str(body)[:200])

    def _check(self, model: str, path: str, body: dict[str, Any]) -> None:
        with suppress(UnavailableError):
            self.fleet.replicas(model).ask(
                lambda replica: replica.post(path, json=body, timeout=_CHECK_SECONDS)
            )
