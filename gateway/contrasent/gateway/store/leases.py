"""Jobs as workers see them. A run is leased to one worker at a time, which alone may commit."""

import logging
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import LeaseLostError
from contrasent.core.protocols import ModelInfo
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.tables import StoredJob, jobs, runs
from contrasent.http.background import about
from contrasent.jobs.slices import (
    RUNS_PER_SLICE,
    AssignedRun,
    Assignment,
    Lease,
    Report,
    RunReport,
    slice_size,
)
from contrasent.jobs.upgrades import upgraded
from contrasent.tasks.results import Provenance
from contrasent.tasks.task import task_of

logger = logging.getLogger(__name__)

MAX_DEATHS = 5
RETRY_SECONDS = 2  # how long a job rests after finding a service down

_LAST_CHANCE = MAX_DEATHS - 1
_RELEASED = {"status": "queued", "lease": None, "lease_expires_at": None}
_LEASED = runs.c.lease > ""  # unlike IS NOT NULL, every database answers this from the index
# Its rows are sorted afterwards, since asking for the order would lead SQLite to scan every run.
_HELD = sa.select(runs.c.job_id, runs.c.number, runs.c.deaths)
_LOST = "the lease has ended: its job was cancelled, or its runs were freed"


@dataclass
class LeaseStore(Store):
    seconds: float
    clock: Callable[[], float] = time.time

    def claim(self) -> Lease | None:
        """Lease the first free runs of the job whose turn it is."""
        lease_id = uuid.uuid4().hex
        with self.database.writing() as connection:
            now = self.clock()
            due = connection.execute(_due(now)).first()
            if due is None or not (chosen := _choose(connection, due.id)):
                return None
            job = StoredJob(connection, due.id)
            held = {"status": "running", "lease": lease_id, "lease_expires_at": now + self.seconds}
            job.update_runs(runs.c.number.in_([run.number for run in chosen]), **held)
            job.update(status="running", due_at=now)
            spec = upgraded(job.spec())
        excerpt = partial(task_of(due.kind).spec.excerpt, spec["sentences"])
        assigned = [
            AssignedRun(**run._mapping, index=run.number, excerpt=excerpt(run.checkpoint))
            for run in chosen
        ]
        spec = spec | {"sentences": [run.input["sentence"] for run in chosen], "columns": None}
        assignment = Assignment(
            spec=spec, vocabulary_hash=due.vocabulary_hash, provenance=due.provenance, runs=assigned
        )
        return Lease(id=lease_id, job_id=job.id, seconds=self.seconds, assignment=assignment)

    def renew(self, lease_id: str) -> None:
        if not self._prolong(runs.c.lease == lease_id):
            raise LeaseLostError(_LOST)

    def require_held(self, lease_id: str) -> None:
        if not self.database.rows(_HELD.where(runs.c.lease == lease_id)):
            raise LeaseLostError(_LOST)

    def renew_all(self) -> None:
        """For when the gateway was away, and no worker could renew its own."""
        self._prolong(_LEASED)

    def commit(self, lease_id: str, report: Report) -> None:
        """Store each run's checkpoint and result together, and end the lease."""
        leased = runs.c.lease == lease_id
        with self.database.writing() as connection:
            if not (held := sorted(connection.execute(_HELD.where(leased)))):
                raise LeaseLostError(_LOST)
            job, now = StoredJob(connection, held[0].job_id), self.clock()
            stored = job.row.provenance
            first = Provenance.model_validate(stored) if stored else report.provenance
            # A last chance holds all other work up, so it is not offered again so soon.
            put_off = held[0].deaths >= _LAST_CHANCE and not report.suspect
            rest = self.seconds if put_off else RETRY_SECONDS
            job.update(
                provenance=first and first.model_dump(mode="json"),
                seconds_worked=jobs.c.seconds_worked + report.seconds,
                waiting=report.waiting,
                due_at=now + (rest if report.waiting else 0),
            )
            with job.changing_runs(now, [run.number for run in held]):
                if report.suspect:
                    cause = f"a service failed under it {MAX_DEATHS} times in a row"
                    _count_death(job, held, f"{cause}: {report.waiting}")
                elif _same_models(first, report.provenance):
                    for run in report.runs:
                        job.update_runs(leased & (runs.c.number == run.index), **_after(run))
                connection.execute(runs.update().where(leased).values(_RELEASED))

    def free_expired(self) -> int:
        """Take back the runs of workers that have stopped renewing their leases, and count them."""
        error = (
            f"its worker died or froze {MAX_DEATHS} times in a row; "
            "see the workers' logs and memory, and retry the job"
        )
        with self.database.writing() as connection:
            now = self.clock()
            expired = sorted(connection.execute(_HELD.where(runs.c.lease_expires_at < now)))
            for job_id, of_job in groupby(expired, lambda run: run.job_id):
                job, held = StoredJob(connection, job_id), list(of_job)
                numbers = [run.number for run in held]
                with about(job_id, numbers):
                    logger.warning("their worker has gone silent")
                with job.changing_runs(now, numbers):
                    _count_death(job, held, error)
        return len(expired)

    def has_work_due(self) -> bool:
        return bool(self.database.rows(_due(self.clock())))

    def needs(self, model: ModelInfo) -> bool:
        """Whether an unfinished job began with this revision and readout."""
        query = sa.select(jobs.c.provenance).where(jobs.c.due_at > 0)
        begun = [Provenance.model_validate(one) for (one,) in self.database.rows(query) if one]
        return any(one.identities().get(model.name) == model.identity() for one in begun)

    def busy_slots(self) -> int:
        return len(self.database.rows(sa.select(runs.c.lease).where(_LEASED).distinct()))

    def _prolong(self, which: sa.ColumnElement[bool]) -> int:
        with self.database.writing() as connection:
            later = self.clock() + self.seconds
            update = runs.update().where(which).values(lease_expires_at=later)
            return connection.execute(update).rowcount


def _due(now: float) -> sa.Select[Any]:
    """The job whose turn it is. Each claim sends a job to the back, so none waits out another."""
    has_free_run = sa.exists().where(runs.c.job_id == jobs.c.id, runs.c.status == "queued")
    return jobs.select().where(jobs.c.due_at <= now, has_free_run).order_by(jobs.c.due_at).limit(1)


def _choose(connection: sa.Connection, job_id: str) -> Sequence[Any]:
    """The job's next runs, or none if they must wait.

    A death takes with it all that a worker or a service had under way. So a run that has seen one
    gets a slice to itself, and has its last chance while nothing else runs at all.
    """
    free = sa.select(runs).where(runs.c.job_id == job_id, runs.c.status == "queued")
    free = free.order_by(runs.c.number)
    numbers = connection.scalars(free.with_only_columns(runs.c.number).limit(2 * RUNS_PER_SLICE))
    first = connection.execute(free.limit(slice_size(numbers.all()))).all()
    worst = connection.scalar(sa.select(sa.func.max(runs.c.deaths)).where(_LEASED))
    if worst is not None and max(worst, first[0].deaths) >= _LAST_CHANCE:
        return []
    return first[:1] if first[0].deaths else [run for run in first if not run.deaths]


def _same_models(first: Provenance | None, later: Provenance | None) -> bool:
    """A job's first two slices may meet different models. The later one's work is then redone."""
    return first is None or later is None or first.identities() == later.identities()


def _count_death(job: StoredJob, held: Sequence[Any], error: str) -> None:
    """Release these runs, but fail those that have had their last chance."""
    for run in held:
        values = {**_RELEASED, "deaths": run.deaths + 1}
        if run.deaths >= _LAST_CHANCE:
            values |= {"status": "failed", "error": error}
            with about(job.id, [run.number]):
                logger.error("failed: %s", error)
        job.update_runs(runs.c.number == run.number, **values)


def _after(run: RunReport) -> dict[str, Any]:
    """A run's columns after a report. What the report lacks stays as it was."""
    status = "failed" if run.error else "succeeded" if run.fraction >= 1 else "queued"
    values = {**_RELEASED, "status": status, "error": run.error, "deaths": 0}
    found = set() if run.result is None else {"checkpoint", "result", "fraction", "evaluations"}
    return values | run.model_dump(mode="json", include=found)
