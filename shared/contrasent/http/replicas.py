"""The scoring services of one model: which of them answer, which is asked, and failing over.

A long computation and a frozen service look the same to the request that waits for them. So a
thread keeps asking each service what it serves, which it answers however busy it is.
"""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import httpx

from contrasent.core.errors import ContrasentError, CutOffError, TokenError, UnavailableError
from contrasent.core.protocols import ModelInfo
from contrasent.http.connection import SCORING_SECONDS, Connection

logger = logging.getLogger(__name__)

T = TypeVar("T")
GiveUp = Callable[[], bool]

START_ALIKE = "start it with that `revision`, `tail`, `word_end` and `precision`"

_LOOK_SECONDS = 3
_LOOK_EVERY_SECONDS = 1
_CHECK_EVERY_SECONDS = 0.2
# A request may be what brings a service down, and must not go on to all of a model's replicas.
_MOST_CUT_OFF = 2


class Replica:
    """One service. It counts as down once it has been silent for `patience` seconds.

    What it served is remembered for as long again, so that a restart changes nothing.
    """

    def __init__(self, model: str, url: str, token: str | None, patience: float) -> None:
        name = f"the service for {model}"
        self.connection = Connection(name, url, SCORING_SECONDS, token, bulk=True)
        self.name, self.url = self.connection.name, self.connection.url
        self.info: ModelInfo | None = None  # as it last answered, even if it is down now
        self.trouble: str | None = None  # why it cannot be used
        self._model = model
        self._silences = 0
        self._down_since = 0.0
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=(patience,), daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def is_new(self) -> bool:
        return self.info is None and self.trouble is None

    def identity(self) -> str | None:
        return info.identity() if (info := self.info) else None

    def look(self, seconds: float = _LOOK_SECONDS) -> bool:
        """Ask what it serves, and note the answer."""
        try:
            info = self.connection.get("/v1/info", ModelInfo, timeout=seconds)
            if info.name != self._model:
                raise UnavailableError(
                    f"the service given for {self._model} serves {info.name}; correct `service`"
                )
        except ContrasentError as error:
            if not self.trouble:
                self._down_since = time.monotonic()
                if self.info:
                    logger.warning("%s", self._explain(error))
            self.trouble = self._explain(error)
            return False
        if self.trouble:
            logger.info("%s answers", self.name)
        self.info, self.trouble = info, None
        return True

    def post(
        self, path: str, body: Any, headers: Mapping[str, str], give_up: GiveUp = lambda: False
    ) -> httpx.Response:
        """Raises UnavailableError as soon as the service is found silent, or `give_up` says so."""
        self._require_wanted(give_up)
        answer: Future[httpx.Response] = Future()
        silences = self._silences

        def ask() -> None:
            try:
                answer.set_result(self.connection.send("POST", path, json=body, headers=headers))
            except Exception as error:
                answer.set_exception(error)

        # A request cannot be interrupted, only left to end by itself.
        threading.Thread(target=ask, daemon=True).start()
        while not wait([answer], _CHECK_EVERY_SECONDS).done:
            self._require_wanted(give_up)
            if self._silences != silences:
                raise CutOffError(self.trouble or f"{self.name} fell silent")
        try:
            return answer.result()
        except TokenError as error:  # no fault of the request's, and one that can be mended
            raise UnavailableError(self._explain(error)) from error

    def _require_wanted(self, give_up: GiveUp) -> None:
        if self._closed.is_set():
            raise UnavailableError(f"{self.name} has left")
        if give_up():
            raise UnavailableError(f"the request to {self.name} was given up")

    def _explain(self, error: ContrasentError) -> str:
        return f"{self.name} says: {error}" if isinstance(error, TokenError) else str(error)

    def _watch(self, patience: float) -> None:
        while not self._closed.wait(_LOOK_EVERY_SECONDS):
            self._silences += not self.look(patience)
            if self.trouble and time.monotonic() - self._down_since > patience:
                self.info = None
        self.connection.close()


class Replicas:
    def __init__(self, model: str, token: str | None, patience: float) -> None:
        self._model = model
        self._connect = partial(Replica, model, token=token, patience=patience)
        self._by_url: dict[str, Replica] = {}
        self._identity: str | None = None

    def close(self) -> None:
        self.use([])

    def use(self, urls: Iterable[str]) -> None:
        """From now on, these and no others. Callers take turns."""
        earlier = self._by_url
        self._by_url = {url: earlier.get(url) or self._connect(url) for url in dict.fromkeys(urls)}
        for url in earlier.keys() - self._by_url.keys():
            earlier[url].close()

    def all(self) -> list[Replica]:
        return list(self._by_url.values())

    def identity(self) -> str | None:
        """The first replica's revision and readout, for as long as any was last seen with them."""
        seen = [identity for replica in self.all() if (identity := replica.identity())]
        if self._identity not in seen:
            self._identity = seen[0] if seen else None
        return self._identity

    def usable(self, identity: str | None = None) -> list[Replica]:
        """Those that answer, and have this identity or else the model's. There is at least one."""
        replicas = self.all()
        for in_doubt in ([one for one in replicas if one.is_new()], replicas):
            look_at(in_doubt)
            if found := [one for one in self.all() if one.info and not self.fault(one, identity)]:
                return found
        reasons = "; ".join(self.fault(replica, identity) or "" for replica in replicas[:3])
        raise UnavailableError(
            reasons or f"no service has {self._model} just now; serve it, or cancel its jobs"
        )

    def fault(self, replica: Replica, identity: str | None = None) -> str | None:
        wanted = identity or self.identity()
        if replica.trouble or replica.identity() == wanted:
            return replica.trouble
        return f"{replica.name} has {replica.identity()}, and not {wanted}; {START_ALIKE}"

    def ask(self, call: Callable[[Replica], T], key: str, identity: str | None = None) -> T:
        """Call the key's own replica or, if that is unavailable, the next best."""
        errors: list[UnavailableError] = []
        for replica in ranked(self.usable(identity), key):
            try:
                return call(replica)
            except UnavailableError as error:
                errors.append(error)
            if sum(isinstance(error, CutOffError) for error in errors) == _MOST_CUT_OFF:
                break
        raise max(errors, key=lambda error: isinstance(error, CutOffError))


def ranked(replicas: Sequence[Replica], key: str) -> list[Replica]:
    """By rendezvous hashing: every caller agrees, and a replica that leaves moves only its keys."""

    def weight(replica: Replica) -> bytes:
        return hashlib.blake2b(f"{replica.url} {key}".encode(), digest_size=8).digest()

    return sorted(replicas, key=weight)


def look_at(replicas: Sequence[Replica]) -> None:
    """Ask them all at once what they serve, without waiting long for a silent one."""
    with ThreadPoolExecutor(len(replicas) or 1) as pool:
        list(pool.map(Replica.look, replicas))
