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

PATIENT_ROUNDS = 30
_INTERVAL_SECONDS = 0.5
_NO_WORKER = "no worker answers; start one with this gateway's address, broker and queue"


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
        unanswered = 0  # rounds in a row with work to do and no worker at it
        while not stop.wait(_INTERVAL_SECONDS):
            try:
                self._leases.free_expired()
                due, busy = self._leases.has_work_due(), self._leases.busy_slots()
                if due:
                    self._top_up(2 * (busy + 1))  # two for each busy slot, and two to find more
                unanswered = unanswered + 1 if due and not busy else 0
                self.trouble = _NO_WORKER if unanswered > PATIENT_ROUNDS else None
            except Exception as error:  # whatever is down, the next round tries again
                if self.trouble in (None, _NO_WORKER):
                    logger.exception("cannot wake the workers")
                self.trouble = f"the gateway cannot wake the workers ({one_line(error)})"

    def _top_up(self, wanted: int) -> None:
        with self._celery.connection_for_write() as connection:
            waiting = count_messages(connection, self._celery.conf.task_default_queue)
            for _ in range(wanted - waiting):
                self._celery.send_task(WAKE_UP_TASK, connection=connection)
