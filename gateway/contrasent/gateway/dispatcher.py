"""Keeps workers supplied, by topping up the queue of wake-up messages."""

import logging
import time
from typing import Any

from celery import Celery

from contrasent.core.errors import one_line
from contrasent.gateway.store.leases import LeaseStore
from contrasent.http.broker import WAKE_UP_TASK, count_messages

logger = logging.getLogger(__name__)

PATIENT_SECONDS = 15
_RECONNECT_SECONDS = 30  # the longest that Celery pauses between its tries
_INTERVAL_SECONDS = 0.25
_NO_WORKER = "no worker answers; start one with this gateway's address, token, broker and queue"


class Dispatcher:
    """Works from the store alone, so it makes good whatever the broker has lost."""

    def __init__(self, leases: LeaseStore, celery: Celery) -> None:
        self._leases = leases
        self._celery = celery
        self._attended = time.monotonic()  # when there last was no work, or a worker at it
        self._failing = False
        self.trouble: str | None = None  # why workers cannot be woken just now

    def one_round(self) -> float:
        busy = 0
        try:
            due, busy = self._leases.has_work_due(), self._leases.busy_slots()
            if due:
                self.top_up(2 * (busy + 1))  # two for each busy slot, and two to find more
        except Exception as error:  # whatever is down, the next round tries again
            if not self._failing:
                logger.error("cannot wake the workers: %s", one_line(error))
            self._failing, self._attended = True, time.monotonic() + _RECONNECT_SECONDS
            # Slots that are at work go on from job to job without the broker.
            cause = f"the gateway cannot wake the workers ({one_line(error)})"
            self.trouble = None if busy else cause
        else:
            self._failing = False
            if busy or not due:
                self._attended = time.monotonic()
            ignored = time.monotonic() - self._attended > PATIENT_SECONDS
            self.trouble = _NO_WORKER if ignored else None
        return _INTERVAL_SECONDS

    def top_up(self, wanted: int) -> None:
        queue = self._celery.conf.task_default_queue
        with self._celery.connection_for_write() as connection:
            waiting = count_messages(connection, queue)
            if wanted and not waiting:
                channel: Any = connection.default_channel
                channel.queue_purge(queue)  # the SQLite transport would keep spent ones for ever
            for _ in range(wanted - waiting):
                self._celery.send_task(WAKE_UP_TASK, connection=connection)
