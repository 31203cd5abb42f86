"""What a worker does when it is woken: claim runs, advance them for a slice, and commit."""

import logging
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import tenacity

from contrasent.core.errors import ContrasentError, LeaseLostError, UnavailableError
from contrasent.core.parts import SEARCH_ROLES, installed, plug_ins
from contrasent.files.materials import MaterialReader
from contrasent.schemas.jobs import Health, Parts
from contrasent.schemas.slices import Claim, Lease, Report
from contrasent.web.peer import SCORING_SECONDS, Peer
from contrasent.worker.remote import RemoteScorer, ServiceClock
from contrasent.worker.resources import Resources
from contrasent.worker.slices import run_slice

logger = logging.getLogger(__name__)

_ANNOUNCE_SECONDS = 2


class Worker:
    """Shared by all the slots of a process. `services` maps each model's name to its URL."""

    def __init__(self, gateway_url: str, services: Mapping[str, str], slice_seconds: float) -> None:
        self._gateway = Peer("the gateway", gateway_url, timeout=15)
        self._services = {
            name: Peer(f"the service for {name}", url, SCORING_SECONDS)
            for name, url in services.items()
        }
        self._files = MaterialReader(self._download)
        self._slice_seconds = slice_seconds
        self.stopping = threading.Event()

    def close(self) -> None:
        for peer in (self._gateway, *self._services.values()):
            peer.close()

    def announce_plug_ins(self) -> None:
        """Until the worker stops, since a gateway that has restarted knows of none."""
        parts = Parts(**{role: installed(role) for role in SEARCH_ROLES})
        while any(map(plug_ins, SEARCH_ROLES)) and not self.stopping.is_set():
            with suppress(ContrasentError):
                self._gateway.post("/internal/parts", parts, Health)
            self.stopping.wait(_ANNOUNCE_SECONDS)

    def wake_up(self) -> None:
        """Run slices until the gateway has nothing more to give."""
        try:
            while not self.stopping.is_set() and self.run_one_slice():
                pass
        except UnavailableError as error:
            logger.warning("%s", error)

    def run_one_slice(self) -> bool:
        """Returns whether there was anything to do."""
        lease = self._gateway.post("/internal/leases", None, Claim).lease
        if lease is None:
            return False
        over = threading.Event()
        renewer = threading.Thread(target=self._renew, args=(lease, over), daemon=True)
        renewer.start()
        try:
            self._commit(lease, self._advance(lease, over))
        except LeaseLostError as error:
            logger.info("job %s: %s", lease.job_id, error)
        finally:
            over.set()
            renewer.join()
        return True

    def _advance(self, lease: Lease, over: threading.Event) -> Report:
        scorers = {name: RemoteScorer(name, peer) for name, peer in self._services.items()}
        with ThreadPoolExecutor(len(lease.assignment.spec.models)) as pool:
            report = run_slice(
                lease.assignment,
                Resources(scorers, pool.map, self._files),
                self._slice_seconds,
                lambda: over.is_set() or self.stopping.is_set(),
                ServiceClock(scorers.values()),
            )
        indices = [run.index for run in lease.assignment.runs]
        outcome = report.waiting or f"advanced for {report.seconds:.1f} s"
        logger.info("job %s, runs %s: %s", lease.job_id, indices, outcome)
        return report

    def _download(self, hash: str) -> bytes:
        return self._gateway.send("GET", f"/v1/files/{hash}", timeout=120).content

    def _renew(self, lease: Lease, over: threading.Event) -> None:
        """One step on a CPU can outlast any lease that is short enough to notice a death."""
        while not over.wait(lease.seconds / 4):
            try:
                self._gateway.post(f"/internal/leases/{lease.id}/renew", None, Health)
            except LeaseLostError:
                over.set()
            except ContrasentError as error:
                logger.warning("job %s: %s", lease.job_id, error)

    def _commit(self, lease: Lease, report: Report) -> None:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnavailableError),
            stop=tenacity.stop_after_delay(lease.seconds)
            | tenacity.stop_when_event_set(self.stopping),
            wait=tenacity.wait_fixed(1),
            reraise=True,
        )
        retrying(self._gateway.post, f"/internal/leases/{lease.id}/commit", report, Health)
