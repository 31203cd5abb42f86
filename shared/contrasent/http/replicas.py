"""The services of one model: which of them may be used, which is asked, and failing over."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from contrasent.core.errors import CutOffError, UnavailableError
from contrasent.http.replica import Replica

T = TypeVar("T")

_LOOK_SECONDS = 3
# A request may be what brings a service down, and must not go on to the whole of a large fleet.
_MOST_CUT_OFF = 2


class Replicas:
    def __init__(self, model: str, token: str | None, patience: float) -> None:
        self._model = model
        self._token = token
        self._patience = patience
        self._by_url: dict[str, Replica] = {}
        self._identity: str | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        self.use([])

    def use(self, urls: Iterable[str]) -> None:
        """From now on, these and no others."""
        with self._lock:
            earlier = self._by_url
            self._by_url = {
                url: earlier.get(url) or Replica(self._model, url, self._token, self._patience)
                for url in dict.fromkeys(urls)
            }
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
        look_at([replica for replica in self.all() if replica.is_new()])
        if found := self._matching(self.all(), identity):
            return found
        look_at(replicas := self.all())
        if found := self._matching(replicas, identity):
            return found
        reasons = "; ".join(self.fault(replica, identity) or "" for replica in replicas[:3])
        raise UnavailableError(
            reasons or f"no service has {self._model} just now; serve it, or cancel its jobs"
        )

    def fault(self, replica: Replica, identity: str | None = None) -> str | None:
        wanted = identity or self.identity()
        if replica.trouble or replica.identity() == wanted:
            return replica.trouble
        return (
            f"{replica.peer.name} has {replica.identity()}, and not {wanted}; "
            "start it with that --revision, --tail, --word-end and --precision"
        )

    def ask(self, call: Callable[[Replica], T], key: str = "", identity: str | None = None) -> T:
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

    def _matching(self, replicas: Sequence[Replica], identity: str | None) -> list[Replica]:
        return [one for one in replicas if one.info and not self.fault(one, identity)]


def ranked(replicas: Sequence[Replica], key: str) -> list[Replica]:
    """By rendezvous hashing: every caller agrees, and a replica that leaves moves only its keys."""

    def weight(replica: Replica) -> bytes:
        return hashlib.blake2b(f"{replica.url} {key}".encode(), digest_size=8).digest()

    return sorted(replicas, key=weight)


def look_at(replicas: Sequence[Replica]) -> None:
    """Ask them all at once what they serve, without waiting long for a silent one."""
    if replicas:
        with ThreadPoolExecutor(len(replicas)) as pool:
            list(pool.map(lambda replica: replica.look(_LOOK_SECONDS), replicas))
