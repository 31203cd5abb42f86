"""Which services serve each model: those that the operator gave, and those that have joined."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from contrasent.core.errors import ConflictError, InputError
from contrasent.core.protocols import ModelInfo
from contrasent.http.replica import Replica
from contrasent.http.replicas import Replicas, look_at
from contrasent.schemas.jobs import ReplicaState, ServedModel
from contrasent.schemas.slices import ANNOUNCE_SECONDS, Addresses

logger = logging.getLogger(__name__)

_SILENCE_SECONDS = 3 * ANNOUNCE_SECONDS
_GATHERING_SECONDS = 1.5 * ANNOUNCE_SECONDS  # after a restart, for those that had joined to call


class Fleet:
    """A job gives only names. They are looked up here, and never used as a path or an address.

    A name stays known when its last service has gone, so that jobs can wait for the next.
    """

    def __init__(
        self, configured: Mapping[str, Sequence[str]], token: str | None, patience: float
    ) -> None:
        self.configured = configured
        self._token = token
        self._patience = patience
        self._replicas: dict[str, Replicas] = {}
        self._heard: dict[str, dict[str, float]] = {}  # by model and URL, when each last called
        self._lock = threading.RLock()
        self._gathered_at = time.monotonic() + _GATHERING_SECONDS
        self.expect(configured)

    def close(self) -> None:
        for name in self.names():
            self._replicas[name].close()

    def names(self) -> list[str]:
        return list(self._replicas)

    def expect(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in names:
                if name not in self._replicas:
                    self._heard[name] = {}
                    self._replicas[name] = Replicas(name, self._token, self._patience)
                    self._update(name)

    def replicas(self, name: str) -> Replicas:
        if name not in self._replicas:
            self._gather()
        if name not in self._replicas:
            names = ", ".join(self.names())
            remedy = f"choose from {names}" if names else "no model is yet, so serve one"
            raise InputError(f"the model {name[:200]!r} is not served here; {remedy}")
        return self._replicas[name]

    def join(self, url: str, info: ModelInfo, is_known: Callable[[], bool]) -> None:
        """One that `is_known`, from before a restart or to an unfinished job, may differ.

        It then serves only the jobs that began with it. Any may take the place of dead ones.
        """
        newcomer = url not in self._heard.get(info.name, ()) and not is_known()
        if newcomer:
            self._gather()
        self.expect([info.name])
        replicas, heard = self._replicas[info.name], self._heard[info.name]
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
                    f"it has {info.identity()}, and {others[0].peer.name} has {wanted}; start it "
                    "with that --revision, --tail, --word-end and --precision, or stop the others"
                )
            if url not in heard:
                logger.info("the service for %s at %s has joined", info.name, url)
            heard[url] = time.monotonic()
            self._update(info.name)
            next(one for one in replicas.all() if one.url == url).info = info

    def leave(self, url: str, name: str) -> None:
        with self._lock:
            if self._heard.get(name, {}).pop(url, None) is not None:
                logger.info("the service for %s at %s has left", name, url)
                self._update(name)

    def drop_silent(self) -> None:
        """Those that joined, and now neither call nor answer. They may join again."""
        long_ago = time.monotonic() - _SILENCE_SECONDS
        for name in self.names():
            for one in self._replicas[name].all():
                if one.trouble and self._heard[name].get(one.url, long_ago) < long_ago:
                    self.leave(one.url, name)

    def addresses(self) -> dict[str, Addresses]:
        with self._lock:
            return {
                name: Addresses(
                    configured=list(self.configured.get(name, ())),
                    joined=list(self._heard[name]),
                    identity=replicas.identity(),
                )
                for name, replicas in self._replicas.items()
            }

    def look(self, names: Sequence[str]) -> list[ServedModel]:
        """As they answer now."""
        look_at([one for name in names for one in self.replicas(name).all()])
        return list(map(self.last_seen, names))

    def last_seen(self, name: str) -> ServedModel:
        replicas = self._replicas[name]
        states = {one: _state(one, replicas.fault(one)) for one in replicas.all()}
        info = next((one.info for one, seen in states.items() if seen.state == "ready"), None)
        return ServedModel(name=name, ready=bool(info), info=info, replicas=list(states.values()))

    def _gather(self) -> None:
        time.sleep(max(0, self._gathered_at - time.monotonic()))

    def _update(self, name: str) -> None:
        self._replicas[name].use([*self.configured.get(name, ()), *self._heard[name]])


def _state(replica: Replica, fault: str | None) -> ReplicaState:
    if replica.trouble or replica.is_new():
        return ReplicaState(url=replica.url, state="down", reason=replica.trouble)
    return ReplicaState(url=replica.url, state="refused" if fault else "ready", reason=fault)
