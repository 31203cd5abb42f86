"""The scoring services that a worker knows. The gateway tells it of them with every lease."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from contrasent.http.peer import checked_url
from contrasent.http.replicas import Replicas
from contrasent.schemas.slices import Addresses


class Directory:
    """`own` addresses stand in for those given to the gateway, which may be of no use here."""

    def __init__(self, own: Mapping[str, Sequence[str]], token: str | None) -> None:
        for name, urls in own.items():
            for url in urls:
                checked_url(url, f"the service for {name}")
        self._own = own
        self._token = token
        self._replicas: dict[str, Replicas] = {}
        self._users = 0
        self._lock = threading.Lock()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """An idle worker hears no news of services, so it stops watching them."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while self._replicas and not self._users:
                    self._replicas.popitem()[1].close()

    def find(self, name: str, told: Addresses | None, patience: float) -> Replicas:
        configured, joined = (told.configured, told.joined) if told else ((), ())
        with self._lock:
            replicas = self._replicas.setdefault(name, Replicas(name, self._token, patience))
            replicas.use([*self._own.get(name, configured), *joined])
            return replicas
