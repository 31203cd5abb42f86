"""Keeps workers supplied: frees expired leases, and tops up the queue of wake-up messages."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery

from contrasent.core.errors import one_line
from contrasent.gateway.store.leases import LeaseStore
from contrasent.web.broker import WAKE_UP_TASK, count_messages

logger = logging.getLogger(__name__)

_INTERVAL_SECONDS = 0.5


class Dispatcher:
    """Works from the store alone, so it makes good whatever the broker has lost."""

    def __init__(self, leases: LeaseStore, celery: Celery) -> None:
        self._leases = leases
        self._celery = celery
        self.trouble: str | None = None  # why workers cannot be woken just now

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=(stop,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _run(self, stop: threading.Event) -> None:
        while not stop.wait(_INTERVAL_SECONDS):
            try:
                self._leases.free_expired()
                if wanted := self._leases.wake_ups_wanted():
                    self._top_up(wanted)
                self.trouble = None
            except Exception as error:  # whatever is down, the next round tries again
                if self.trouble is None:
                    logger.exception("cannot wake the workers")
                self.trouble = f"the gateway cannot wake the workers ({one_line(error)})"

    def _top_up(self, wanted: int) -> None:
        with self._celery.connection_for_write() as connection:
            waiting = count_messages(connection, self._celery.conf.task_default_queue)
            for _ in range(wanted - waiting):
                self._celery.send_task(WAKE_UP_TASK, connection=connection)
