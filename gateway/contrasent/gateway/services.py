"""Which services serve each model, and what they are asked before a job is taken."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pydantic import BaseModel

from contrasent.core.errors import ConflictError, InputError
from contrasent.core.files import JobFiles
from contrasent.core.protocols import ModelInfo
from contrasent.gateway import GatewaySettings
from contrasent.http.remote import RemoteScorer
from contrasent.http.replicas import START_ALIKE, Replica, Replicas, look_at
from contrasent.jobs.admission import admit
from contrasent.jobs.slices import ANNOUNCE_SECONDS, Addresses
from contrasent.jobs.status import ModelList, ReplicaState, ServedModel
from contrasent.tasks.spec import Spec

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ADMISSION_SECONDS = 20
_CHECKS_AT_ONCE = 64
_SILENCE_SECONDS = 3 * ANNOUNCE_SECONDS
_GATHERING_SECONDS = 1.5 * ANNOUNCE_SECONDS  # after a restart, for those that had joined to call


class Services:
    """Each model's replicas: those that the operator gave, and those that have joined.

    A job gives only names. They are looked up here, and never used as a path or an address. A name
    stays known when its last service has gone, so that jobs can wait for the next.
    """

    def __init__(self, settings: GatewaySettings, token: str | None) -> None:
        self.settings, self._token = settings, token
        self._given = settings.service_urls()
        self._replicas: dict[str, Replicas] = {}
        self._heard: dict[str, dict[str, float]] = defaultdict(dict)  # last calls, by model and URL
        self._lock = threading.RLock()
        self._gathered_at = time.monotonic() + _GATHERING_SECONDS
        names = [*self._given, *settings.models, settings.proposer, settings.judge]
        for name in dict.fromkeys(filter(None, names)):
            self._update(name)
            if name not in self._given:
                logger.warning("no service is given for %s, so its jobs wait until one joins", name)

    def close(self) -> None:
        with self._lock:
            for replicas in self._replicas.values():
                replicas.close()

    def of(self, name: str) -> Replicas:
        if name not in self._replicas:
            self._gather()
        if name not in self._replicas:
            names = ", ".join(self._replicas)
            remedy = f"choose from {names}" if names else "no model is yet, so serve one"
            raise InputError(f"the model {name[:200]!r} is not served here; {remedy}")
        return self._replicas[name]

    def admit(self, spec: Spec, files: JobFiles) -> Spec:
        """The spec with its proposer and judge filled in, unless one of its models refuses it."""
        for name in spec.cohort():  # a wrong name is a likelier cause than a lacking default
            self.of(name)
        spec = spec.with_defaults(self.settings.proposer, self.settings.judge)
        deadline = time.monotonic() + _ADMISSION_SECONDS
        scorers = {
            name: RemoteScorer(self.of(name), give_up=lambda: time.monotonic() > deadline)
            for name in spec.model_names()
        }
        with ThreadPoolExecutor(_CHECKS_AT_ONCE) as pool:
            admit(spec, scorers, files, pool.map)
        return spec

    def forward(self, model: str, path: str, request: BaseModel, schema: type[T]) -> T:
        """Put a request to one of a model's services, at once."""
        body = request.model_dump(exclude={"model", "as_typed"})

        def call(replica: Replica) -> T:
            response = replica.post(path, body, {"Accept": "application/json"})
            return replica.connection.parse(response, schema)

        return self.of(model).ask(call, key=str(body)[:200])

    def join(self, url: str, info: ModelInfo, is_known: Callable[[], bool]) -> None:
        """One that `is_known`, from before a restart or to an unfinished job, may differ.

        It then serves only the jobs that began with it. Any may take the place of dead ones.
        """
        heard = self._heard[info.name]
        if newcomer := url not in heard and not is_known():
            self._gather()
        replicas = self._update(info.name)
        rivals = [one for one in replicas.all() if newcomer and one.identity() != info.identity()]
        look_at([one for one in replicas.all() if one.is_new() or one in rivals])
        with self._lock:
            for one in rivals:
                if one.trouble:
                    one.info = None
            wanted = replicas.identity()
            others = [one for one in replicas.all() if one.url != url and one.identity() == wanted]
            if newcomer and others and wanted not in (None, info.identity()):
                raise ConflictError(
                    f"it has {info.identity()}, and {others[0].name} has {wanted}; "
                    f"{START_ALIKE}, or stop the others"
                )
            if url not in heard:
                logger.info("the service for %s at %s has joined", info.name, url)
            heard[url] = time.monotonic()
            next(one for one in self._update(info.name).all() if one.url == url).info = info

    def leave(self, url: str, name: str) -> None:
        with self._lock:
            if self._heard.get(name, {}).pop(url, None) is not None:
                logger.info("the service for %s at %s has left", name, url)
                self._update(name)

    def drop_silent(self) -> float:
        """Those that joined, and now neither call nor answer. They may join again."""
        long_ago = time.monotonic() - _SILENCE_SECONDS
        for name, replicas in self._replicas.copy().items():
            for one in replicas.all():
                if one.trouble and self._heard[name].get(one.url, long_ago) < long_ago:
                    self.leave(one.url, name)
        return ANNOUNCE_SECONDS / 4

    def addresses(self) -> dict[str, Addresses]:
        with self._lock:
            return {
                name: Addresses(
                    configured=self._given.get(name, []),
                    joined=list(self._heard[name]),
                    identity=replicas.identity(),
                )
                for name, replicas in self._replicas.items()
            }

    def look(self) -> ModelList:
        """As they answer now."""
        look_at([one for replicas in self._replicas.copy().values() for one in replicas.all()])
        return ModelList(
            models=self.last_seen(),
            default_models=self.settings.default_models(),
            default_proposer=self.settings.proposer,
            default_judge=self.settings.judge,
        )

    def last_seen(self) -> list[ServedModel]:
        return [_describe(name, replicas) for name, replicas in self._replicas.copy().items()]

    def _gather(self) -> None:
        time.sleep(max(0, self._gathered_at - time.monotonic()))

    def _update(self, name: str) -> Replicas:
        with self._lock:
            new = Replicas(name, self._token, self.settings.lease_seconds)
            replicas = self._replicas.setdefault(name, new)
            replicas.use([*self._given.get(name, ()), *self._heard[name]])
            return replicas


def _describe(name: str, replicas: Replicas) -> ServedModel:
    info, states = None, []
    for one in replicas.all():
        if one.trouble or one.is_new():
            states.append(ReplicaState(url=one.url, state="down", reason=one.trouble))
        elif fault := replicas.fault(one):
            states.append(ReplicaState(url=one.url, state="refused", reason=fault))
        else:
            states.append(ReplicaState(url=one.url, state="ready", reason=None))
            info = info or one.info
    return ServedModel(name=name, ready=bool(info), info=info, replicas=states)
