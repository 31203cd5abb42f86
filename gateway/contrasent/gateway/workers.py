"""The gateway's side of its workers: waking them, answering them, and noticing their silence."""

import json
import logging
import time
from typing import Annotated

from celery import Celery
from fastapi import APIRouter, Depends, Header, Path, Request

from contrasent.core import VERSION
from contrasent.core.errors import ConflictError, one_line
from contrasent.core.parts import PartNames
from contrasent.gateway.routes import raw_body
from contrasent.gateway.services import Services
from contrasent.gateway.store.leases import LeaseStore
from contrasent.http.access import url_of
from contrasent.http.broker import top_up
from contrasent.jobs.slices import Claim, Joining, Report
from contrasent.jobs.status import Health, Parts
from contrasent.schema import VERSION_HEADER

logger = logging.getLogger(__name__)

PATIENT_SECONDS = 15
_RECONNECT_SECONDS = 30  # the longest that Celery pauses between its tries
_INTERVAL_SECONDS = 0.25
_NO_WORKER = "no worker answers; start one with this gateway's address, token, broker and queue"

LeaseId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


class Dispatcher:
    """Tops up the wake-ups from the store alone, so it makes good whatever the broker has lost."""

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
                top_up(self._celery, 2 * (busy + 1))  # two a busy slot, and two to find more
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


class Reaper:
    """Takes runs back from workers that have gone without a word."""

    def __init__(self, leases: LeaseStore) -> None:
        self.leases = leases
        self._last_round = 0.0
        self._failing = False
        self.runs_freed = 0

    def one_round(self) -> float:
        """While the gateway was away or its store was full, silence was no worker's fault."""
        now = time.time()
        try:
            self.leases.database.try_to_recover()
            if self.leases.database.trouble():
                self._last_round = 0
            else:
                if now - self._last_round > self.leases.seconds / 2:
                    self.leases.renew_all()
                self.runs_freed += self.leases.free_expired()
                self._last_round = now
            self._failing = False
        except Exception:  # whatever is down, the next round tries again
            if not self._failing:
                logger.exception("cannot free the expired leases")
            self._failing = True
        return min(0.5, self.leases.seconds / 8)


def internal_routes(leases: LeaseStore, services: Services, parts: PartNames) -> APIRouter:
    """What workers and services ask of the gateway. Private to one version of contrasent."""
    checks = [Depends(_require_this_version)]
    router = APIRouter(prefix="/internal", dependencies=checks, include_in_schema=False)

    @router.post("/parts")
    async def announce(announced: Parts) -> Health:  # on the event loop, so it needs no lock
        """No part is forgotten, so that a job can wait for a worker that is away."""
        for role, known in parts.items():
            parts[role] = list(dict.fromkeys([*known, *getattr(announced, role)]))
        return Health()

    @router.post("/leases")
    def claim() -> Claim:
        return Claim(lease=leases.claim(), services=services.addresses())

    @router.post("/leases/{lease_id}/renew")
    def renew(lease_id: LeaseId) -> Health:
        leases.renew(lease_id)
        return Health()

    @router.post("/leases/{lease_id}/commit")
    def commit(lease_id: LeaseId, body: Annotated[bytes, Depends(raw_body)]) -> Health:
        """A report holds as many values as its runs need, so only a lease's holder has it read."""
        leases.require_held(lease_id)
        leases.commit(lease_id, Report.model_validate(json.loads(body)))
        return Health()

    @router.post("/services")
    def join(joining: Joining, request: Request) -> Health:
        url, info = _address(request, joining), joining.info
        services.join(url, info, lambda: joining.again or leases.needs(info))
        return Health()

    @router.post("/services/leave")
    def leave(joining: Joining, request: Request) -> Health:
        services.leave(_address(request, joining), joining.info.name)
        return Health()

    return router


async def _require_this_version(version: Annotated[str, Header(alias=VERSION_HEADER)] = "") -> None:
    if version != VERSION:
        raise ConflictError(
            f"the gateway is contrasent {VERSION}, and its caller is {version[:20] or 'older'}; "
            "run one version everywhere"
        )


def _address(request: Request, joining: Joining) -> str:
    """Nobody can have the gateway and its workers call a third machine."""
    host = request.scope["client"][0].removeprefix("::ffff:")
    return url_of((host, joining.port))
