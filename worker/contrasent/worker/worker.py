"""What a worker does when it is woken: claim runs, advance them for a slice, and commit."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import tenacity
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from contrasent.core.errors import ContrasentError, LeaseLostError, StartupError, UnavailableError
from contrasent.core.parts import SEARCH_ROLES, installed, plug_ins
from contrasent.http.background import about
from contrasent.http.connection import Connection
from contrasent.http.remote import RemoteScorer, ServiceClock
from contrasent.http.replicas import Replicas
from contrasent.jobs.admission import FileReader
from contrasent.jobs.slices import ANNOUNCE_SECONDS, Addresses, Claim, Lease, Report
from contrasent.jobs.status import Health, Parts
from contrasent.worker.slices import Resources, run_slice

logger = logging.getLogger(__name__)

Urls = Mapping[str, Sequence[str]]  # by model

_GRACE_SECONDS = 4  # for the step under way. Docker kills what has not stopped after ten
_RETRY_SECONDS = 0.5
_NOWHERE = Addresses(configured=[], joined=[], identity=None)


class Worker:
    """Shared by all the slots of a process.

    The gateway names the services with every lease. URLs in `services` stand in for those that the
    gateway was given, which may be of no use here.
    """

    def __init__(
        self, gateway_url: str, services: Urls, slice_seconds: float, token: str | None = None
    ) -> None:
        self._gateway = Connection("the gateway", gateway_url, 15, token)
        self._own_urls, self._token = services, token
        self._slice_seconds = slice_seconds
        self._files = FileReader(self._download)
        self._replicas: dict[str, Replicas] = {}
        self._slots_awake = 0
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._give_up_at = float("inf")
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._busy = Gauge("contrasent_busy_slots", "Slots that run a slice.", registry=registry)
        self._slices = Counter(
            "contrasent_slices", "The slices that have ended.", ["outcome"], registry=registry
        )

    def close(self) -> None:
        self._gateway.close()
        self._forget_services()

    def stop(self) -> None:
        """Slices commit after the step under way or, if that takes long, without it."""
        self._give_up_at = min(self._give_up_at, time.monotonic() + _GRACE_SECONDS)
        self._stopping.set()

    def greet(self) -> None:
        """Wait for a gateway that is down, and not for one that refuses this worker."""
        try:
            try:
                self._announce()
            except UnavailableError as error:
                logger.info("waiting: %s", error)
                self._patiently(self._announce)
        except ContrasentError as error:
            raise StartupError(f"{self._gateway.name} refuses this worker: {error}") from error

    def announce_plug_ins(self) -> float:
        """Again and again, since a gateway that has restarted knows of none."""
        if any(map(plug_ins, SEARCH_ROLES)):
            with suppress(ContrasentError):
                self._announce()
        return ANNOUNCE_SECONDS

    def wake_up(self) -> None:
        """Run slices until the gateway has nothing more to give."""
        with self._lock:
            self._slots_awake += 1
        try:
            while not self._stopping.is_set() and self.run_one_slice():
                pass
        except ContrasentError as error:
            logger.warning("%s", error)
            self._stopping.wait(_RETRY_SECONDS)
        finally:
            with self._lock:
                self._slots_awake -= 1
                if not self._slots_awake:  # an idle worker hears no news of services
                    self._forget_services()

    def run_one_slice(self) -> bool:
        """Returns whether there was anything to do."""
        claim = self._gateway.post("/internal/leases", None, Claim)
        if (lease := claim.lease) is None:
            return False
        over = threading.Event()
        threading.Thread(target=self._renew, args=(lease, over), daemon=True).start()
        numbers = [run.index for run in lease.assignment.runs]
        with about(lease.job_id, numbers), self._busy.track_inprogress():
            try:
                self._commit(lease, self._advance(lease, claim.services, over))
            except LeaseLostError as error:
                self._slices.labels("discarded").inc()
                logger.info("%s", error)
            finally:
                over.set()
        return True

    def _advance(self, lease: Lease, served: dict[str, Addresses], over: threading.Event) -> Report:
        spec, provenance = lease.assignment.spec, lease.assignment.provenance
        begun_with = provenance.identities() if provenance else {}
        scorers = {}
        for name in spec.model_names():
            addresses = served.get(name, _NOWHERE)
            with self._lock:
                new = Replicas(name, self._token, lease.seconds)
                replicas = self._replicas.setdefault(name, new)
                replicas.use([*self._own_urls.get(name, addresses.configured), *addresses.joined])
            scorers[name] = RemoteScorer(
                replicas,
                begun_with.get(name, addresses.identity),
                lambda: over.is_set() or time.monotonic() > self._give_up_at,
            )
        with ThreadPoolExecutor(len(spec.cohort())) as pool:
            return run_slice(
                lease.assignment,
                Resources(scorers, pool.map, self._files),
                self._slice_seconds,
                lambda: over.is_set() or self._stopping.is_set(),
                ServiceClock(scorers.values()),
            )

    def _forget_services(self) -> None:
        with self._lock:
            while self._replicas:
                self._replicas.popitem()[1].close()

    def _patiently(self, call: Callable[[], object]) -> None:
        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnavailableError),
            stop=lambda _: time.monotonic() > self._give_up_at,
            wait=tenacity.wait_fixed(_RETRY_SECONDS),
            reraise=True,
        )(call)

    def _announce(self) -> None:
        parts = Parts(**{role: installed(role) for role in SEARCH_ROLES})
        self._gateway.post("/internal/parts", parts, Health)

    def _download(self, hash: str) -> bytes:
        return self._gateway.send("GET", f"/v1/files/{hash}", timeout=120).content

    def _renew(self, lease: Lease, over: threading.Event) -> None:
        """One step on a CPU can outlast any lease that is short enough to notice a death."""
        path = f"/internal/leases/{lease.id}/renew"
        while not over.wait(lease.seconds / 4):
            try:
                self._gateway.post(path, None, Health, timeout=lease.seconds / 2)
            except LeaseLostError:
                over.set()
            except ContrasentError as error:
                with about(lease.job_id):
                    logger.warning("%s", error)

    def _commit(self, lease: Lease, report: Report) -> None:
        """However long the gateway is away, it keeps the lease for this."""
        path = f"/internal/leases/{lease.id}/commit"
        as_bytes = {"Content-Type": "application/octet-stream"}  # free of the bounds on JSON
        self._patiently(lambda: self._gateway.post(path, report, Health, headers=as_bytes))
        self._slices.labels("waiting" if report.waiting else "advanced").inc()
        logger.info("%s", report.waiting or f"advanced for {report.seconds:.1f} s")
        for run in report.runs:
            if run.error is not None:
                with about(lease.job_id, [run.index]):
                    logger.error("failed: %s", run.error)
