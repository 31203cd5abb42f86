"""Jobs as workers see them. A run is leased to one worker at a time, which alone may commit."""

import time
import uuid
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import LeaseLostError
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.tables import jobs, runs
from contrasent.schemas.jobs import ACTIVE
from contrasent.schemas.mining import excerpt
from contrasent.schemas.results import Provenance
from contrasent.schemas.slices import RUNS_PER_SLICE, Lease, Report, RunReport

MAX_DEATHS = 5
RETRY_SECONDS = 2  # how long a job rests after finding a service down

_RELEASED = {"status": "queued", "lease": None, "lease_expires_at": None}


class LeaseStore:
    def __init__(
        self, database: Database, lease_seconds: float, clock: Callable[[], float] = time.time
    ) -> None:
        self._database = database
        self._lease_seconds = lease_seconds
        self._clock = clock

    def claim(self) -> Lease | None:
        """Lease the first free runs of the job whose turn it is."""
        lease_id = uuid.uuid4().hex
        with self._database.writing() as connection:
            now = self._clock()
            job = connection.execute(_due(jobs, now).order_by(jobs.c.due_at).limit(1)).first()
            if job is None:
                return None
            of_job = runs.c.job_id == job.id
            free = sa.select(runs).where(of_job, runs.c.status == "queued").order_by(runs.c.number)
            chosen = connection.execute(free.limit(RUNS_PER_SLICE)).all()
            # A run that may have killed a process goes alone, so that it alone takes the blame.
            chosen = chosen[:1] if chosen[0].deaths else [run for run in chosen if not run.deaths]
            connection.execute(
                runs.update()
                .where(of_job, runs.c.number.in_([run.number for run in chosen]))
                .values(
                    status="running", lease=lease_id, lease_expires_at=now + self._lease_seconds
                )
            )
            _update_job(connection, job.id, status="running", due_at=now)
        assignment = {
            "spec": {**job.spec, "sentences": [run.input["sentence"] for run in chosen]},
            "vocabulary_hash": job.vocabulary_hash,
            "provenance": job.provenance,
            "runs": [
                {
                    "index": run.number,
                    "input": run.input,
                    "checkpoint": run.checkpoint,
                    "excerpt": excerpt(job.kind, job.spec["sentences"], run.checkpoint),
                }
                for run in chosen
            ],
        }
        return Lease.model_validate(
            {
                "id": lease_id,
                "job_id": job.id,
                "seconds": self._lease_seconds,
                "assignment": assignment,
            }
        )

    def renew(self, lease_id: str) -> None:
        with self._database.writing() as connection:
            _job_under(connection, lease_id)
            connection.execute(
                runs.update()
                .where(runs.c.lease == lease_id)
                .values(lease_expires_at=self._clock() + self._lease_seconds)
            )

    def commit(self, lease_id: str, report: Report) -> None:
        """Store each run's checkpoint and result together, and end the lease."""
        leased = runs.c.lease == lease_id
        with self._database.writing() as connection:
            job = _job_under(connection, lease_id)
            first = (
                Provenance.model_validate(job.provenance) if job.provenance else report.provenance
            )
            if report.suspect:
                cause = f"a service failed under it {MAX_DEATHS} times in a row: {report.waiting}"
                _count_death(connection, leased, cause)
            elif _same_models(first, report.provenance):
                for run in report.runs:
                    of_run = runs.update().where(leased, runs.c.number == run.index)
                    connection.execute(of_run.values(_after(run)))
            connection.execute(runs.update().where(leased).values(_RELEASED))
            _update_job(
                connection,
                job.id,
                provenance=first and first.model_dump(mode="json"),
                seconds_worked=jobs.c.seconds_worked + report.seconds,
                waiting=report.waiting,
                due_at=self._clock() + (RETRY_SECONDS if report.waiting else 0),
            )
            self._settle(connection, job.id)

    def free_expired(self) -> None:
        """Take back the runs of workers that have stopped renewing their leases."""
        expired = runs.c.lease_expires_at < self._clock()
        with self._database.writing() as connection:
            job_ids = connection.scalars(sa.select(runs.c.job_id).where(expired).distinct()).all()
            if not job_ids:
                return
            error = (
                f"its worker died or froze {MAX_DEATHS} times in a row; "
                "see the workers' logs and memory, and submit the sentence again"
            )
            _count_death(connection, expired, error)
            for job_id in job_ids:
                self._settle(connection, job_id)

    def has_work_due(self) -> bool:
        with self._database.reading() as connection:
            return connection.execute(_due(jobs.c.id, self._clock()).limit(1)).first() is not None

    def busy_slots(self) -> int:
        leases = sa.select(sa.func.count(runs.c.lease.distinct())).where(runs.c.lease.is_not(None))
        with self._database.reading() as connection:
            return connection.execute(leases).scalar_one()

    def _settle(self, connection: sa.Connection, job_id: str) -> None:
        """End the job if all of its runs are over."""
        of_job = sa.select(runs.c.status).where(runs.c.job_id == job_id).distinct()
        statuses = set(connection.scalars(of_job))
        if statuses.isdisjoint(ACTIVE):
            status = "failed" if "failed" in statuses else "succeeded"
            _update_job(connection, job_id, status=status, waiting=None, finished_at=self._clock())


def _due(what: Any, now: float) -> sa.Select[Any]:
    has_free_run = sa.exists().where(runs.c.job_id == jobs.c.id, runs.c.status == "queued")
    return sa.select(what).where(jobs.c.status.in_(ACTIVE), jobs.c.due_at <= now, has_free_run)


def _job_under(connection: sa.Connection, lease_id: str) -> Any:
    query = sa.select(jobs.c.id, jobs.c.provenance).join(runs).where(runs.c.lease == lease_id)
    job = connection.execute(query.limit(1)).first()
    if job is None:
        raise LeaseLostError("the lease has ended: its job was cancelled, or its runs were freed")
    return job


def _same_models(first: Provenance | None, later: Provenance | None) -> bool:
    """A job's first two slices may meet different models. The later one's work is then redone."""
    return first is None or later is None or first.identities() == later.identities()


def _count_death(connection: sa.Connection, which: sa.ColumnElement[bool], error: str) -> None:
    """Release these runs, but fail those that have had their last chance."""
    counted = {**_RELEASED, "deaths": runs.c.deaths + 1}
    last = runs.update().where(which, runs.c.deaths >= MAX_DEATHS - 1)
    connection.execute(last.values({**counted, "status": "failed", "error": error}))
    connection.execute(runs.update().where(which).values(counted))


def _update_job(connection: sa.Connection, job_id: str, **values: Any) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(values))


def _after(run: RunReport) -> dict[str, Any]:
    """A run's columns after a report. What the report lacks stays as it was."""
    status = "failed" if run.error else "succeeded" if run.fraction >= 1 else "queued"
    values = {**_RELEASED, "status": status, "error": run.error, "deaths": 0}
    if run.result is None:
        return values
    return values | run.model_dump(
        mode="json", include={"checkpoint", "result", "fraction", "evaluations"}
    )
