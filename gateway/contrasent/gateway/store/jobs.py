"""Jobs as their users see them: submit, look up, cancel, and read results."""

import time
import uuid
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.tables import jobs, runs
from contrasent.schemas.jobs import ACTIVE, Job, JobList, Progress, seconds_left
from contrasent.schemas.merging import merge_runs
from contrasent.schemas.results import RESULTS, Provenance, Results
from contrasent.schemas.specs import JobSpec

_SUMMARY = [column for column in jobs.c if column.name not in ("spec", "provenance")]


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def submit(self, spec: JobSpec) -> Job:
        job_id, now = uuid.uuid4().hex, time.time()
        new_runs = [
            {"number": number, "input": run.model_dump(mode="json")}
            for number, run in enumerate(spec.split())
        ]
        with self._database.writing() as connection:
            connection.execute(
                jobs.insert().values(
                    id=job_id,
                    kind=spec.kind,
                    status="queued",
                    seconds_worked=0,
                    created_at=now,
                    due_at=now,
                    vocabulary_hash=spec.shared_vocabulary.hash,
                    spec=spec.model_dump(mode="json"),
                )
            )
            fresh = {
                "job_id": job_id,
                "status": "queued",
                "fraction": 0,
                "evaluations": 0,
                "deaths": 0,
                "checkpoint": spec.first_checkpoint(),
            }
            connection.execute(runs.insert(), [fresh | run for run in new_runs])
            return _describe(connection, _find(connection, job_id, _SUMMARY))

    def get(self, job_id: str) -> Job:
        with self._database.reading() as connection:
            return _describe(connection, _find(connection, job_id, _SUMMARY))

    def newest(self, limit: int, offset: int) -> JobList:
        page = sa.select(*_SUMMARY).order_by(jobs.c.created_at.desc(), jobs.c.id)
        with self._database.reading() as connection:
            rows = connection.execute(page.limit(limit).offset(offset)).all()
            total = connection.execute(sa.select(sa.func.count(jobs.c.id))).scalar_one()
            return JobList(jobs=[_describe(connection, row) for row in rows], total=total)

    def cancel(self, job_id: str) -> Job:
        """Stop a job and keep what it has found. One that is over stays as it is."""
        with self._database.writing() as connection:
            if _find(connection, job_id, _SUMMARY).status in ACTIVE:
                connection.execute(
                    jobs.update()
                    .where(jobs.c.id == job_id)
                    .values(status="cancelled", waiting=None, finished_at=time.time())
                )
                connection.execute(
                    runs.update()
                    .where(runs.c.job_id == job_id, runs.c.status.in_(ACTIVE))
                    .values(status="cancelled", lease=None, lease_expires_at=None)
                )
            return _describe(connection, _find(connection, job_id, _SUMMARY))

    def results(self, job_id: str) -> Results:
        of_job = sa.select(runs.c.number, runs.c.result, runs.c.error).where(
            runs.c.job_id == job_id
        )
        with self._database.reading() as connection:
            job = _find(connection, job_id, list(jobs.c))
            rows = connection.execute(of_job.order_by(runs.c.number)).all()
        read = RESULTS[job.kind].model_validate
        return merge_runs(
            job.spec,
            job.status,
            job.provenance and Provenance.model_validate(job.provenance),
            [(row.number, row.result and read(row.result), row.error) for row in rows],
        )


def _find(connection: sa.Connection, job_id: str, columns: list[Any]) -> Any:
    query = sa.select(*columns).where(jobs.c.id == job_id)
    # PostgreSQL cannot even compare some characters, such as NUL.
    row = connection.execute(query).first() if job_id.isalnum() else None
    if row is None:
        raise NotFoundError(f"there is no job {job_id!r}; GET /v1/jobs lists them")
    return row


def _describe(connection: sa.Connection, job: Any) -> Job:
    count, succeeded, failed, evaluations, done, workers = connection.execute(
        sa.select(
            sa.func.count(),
            sa.func.count().filter(runs.c.status == "succeeded"),
            sa.func.count().filter(runs.c.status == "failed"),
            sa.func.sum(runs.c.evaluations),
            sa.func.sum(sa.case((runs.c.status == "failed", 1), else_=runs.c.fraction)),
            sa.func.count(runs.c.lease.distinct()),
        ).where(runs.c.job_id == job.id)
    ).one()
    fraction = done / count
    estimate = seconds_left(fraction, job.seconds_worked, workers) if job.status in ACTIVE else 0
    return Job(
        id=job.id,
        kind=job.kind,
        status=job.status,
        progress=Progress(
            runs=count,
            succeeded=succeeded,
            failed=failed,
            evaluations=evaluations,
            fraction=fraction,
            seconds_left=estimate,
        ),
        waiting=job.waiting,
        created_at=datetime.fromtimestamp(job.created_at, UTC),
        finished_at=job.finished_at and datetime.fromtimestamp(job.finished_at, UTC),
    )
