"""Long polls. However many callers wait, the store is asked about all their jobs in one query."""

import time
from collections import Counter
from collections.abc import Callable

import anyio
import anyio.to_thread

from contrasent.gateway.store.jobs import JobStore

_INTERVAL_SECONDS = 0.2


class Endings:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._watched: Counter[str] = Counter()
        self._ended: set[str] = set()
        self._asked = 0.0
        self._asking = anyio.Lock()

    async def wait(self, job_id: str, seconds: float, give_up: Callable[[], bool]) -> None:
        """Until the job is over or gone, at the latest. The caller holds no thread meanwhile."""
        started = time.monotonic()
        self._watched[job_id] += 1
        try:
            while (left := started + seconds - time.monotonic()) > 0 and not give_up():
                await anyio.sleep(min(left, _INTERVAL_SECONDS))
                await self._refresh()
                if job_id in self._ended and self._asked > started:
                    return
        finally:
            self._watched -= Counter([job_id])

    async def _refresh(self) -> None:
        async with self._asking:
            if (now := time.monotonic()) - self._asked >= _INTERVAL_SECONDS:
                watched = set(self._watched)
                active = await anyio.to_thread.run_sync(self._store.active_among, watched)
                self._ended, self._asked = watched - active, now
