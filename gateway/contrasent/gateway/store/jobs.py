"""Jobs as their users see them: their status, their files and what they have found."""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import BusyError, ConflictError, InputError, NotFoundError
from contrasent.core.files import file_hash
from contrasent.core.limits import MAX_QUEUED_RUNS
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.tables import StoredJob, edits, files, jobs, requests, runs, vetoes
from contrasent.jobs import status
from contrasent.jobs.status import ACTIVE, Job, Progress, seconds_left
from contrasent.tasks.spec import Spec

_UNDER_WAY = runs.c.job_id == jobs.c.id, runs.c.status == "running"
_SLOTS = sa.select(sa.func.count(runs.c.lease.distinct())).where(*_UNDER_WAY)
_STATUS = sa.select(jobs, _SLOTS.scalar_subquery().label("slots"))
_QUEUED_RUNS = sa.select(
    sa.func.coalesce(sa.func.sum(jobs.c.runs - jobs.c.succeeded - jobs.c.failed), 0)
).where(jobs.c.status.in_(ACTIVE))


@dataclass(frozen=True)
class Idempotency:
    """A caller's name for a request, which makes one job however often it is sent."""

    key: str
    body_hash: str


@dataclass
class JobStore(Store):
    max_queued_runs: int = MAX_QUEUED_RUNS

    def submit(
        self, spec: Spec, once: Idempotency | None = None, name: str = "", listed: bool = True
    ) -> Job:
        job_id, now = uuid.uuid4().hex, time.time()
        fresh = {"job_id": job_id, "status": "queued", "checkpoint": spec.first_checkpoint()}
        new_runs = [
            fresh | {"number": number, "input": run.model_dump(mode="json")}
            for number, run in enumerate(spec.split())
        ]
        job = jobs.insert().values(
            id=job_id,
            kind=spec.kind,
            name=name,
            listed=listed,
            status="queued",
            created_at=now,
            due_at=now,
            vocabulary_hash=spec.vocabulary_hash(),
            runs=len(new_runs),
        )
        request = {"job_id": job_id, "spec": spec.model_dump(mode="json")}
        if once:
            request |= {"idempotency_key": once.key, "body_hash": once.body_hash}
        with self.database.writing() as connection:
            if once and (earlier := _made_by(connection, once)):
                return earlier
            self._require_room(connection, len(new_runs))
            connection.execute(job)
            connection.execute(requests.insert(), request)
            connection.execute(runs.insert(), new_runs)
            StoredJob(connection, job_id).log(f"accepted: {spec.kind}, {len(new_runs)} runs")
            return _get(connection, job_id)

    def made_by(self, once: Idempotency) -> Job | None:
        with self.database.reading() as connection:
            return _made_by(connection, once)

    def get(self, job_id: str) -> Job:
        with self.database.reading() as connection:
            return _get(connection, job_id)

    def newest(self, query: status.JobQuery) -> status.JobList:
        filters: list[sa.ColumnElement[bool]] = [jobs.c.listed]
        if query.status:
            filters.append(jobs.c.status.in_(query.status))
        if query.kind:
            filters.append(jobs.c.kind == query.kind)
        if query.created_after:
            # Users see times in whole microseconds, and no job comes after its own.
            filters.append(jobs.c.created_at > query.created_after.timestamp() + 1e-6)
        page = _STATUS.where(*filters).order_by(jobs.c.created_at.desc(), jobs.c.id)
        count = sa.select(sa.func.count()).select_from(jobs).where(*filters)
        with self.database.reading() as connection:
            rows = connection.execute(page.limit(query.limit).offset(query.offset)).all()
            total = connection.execute(count).scalar_one()
        return status.JobList(jobs=list(map(_describe, rows)), total=total)

    def unlisted(self) -> list[str]:
        return [job.id for job in self.database.rows(sa.select(jobs.c.id).where(~jobs.c.listed))]

    def rename(self, job_id: str, name: str) -> Job:
        with self.database.writing() as connection:
            StoredJob(connection, job_id).update(name=name)
            return _get(connection, job_id)

    def active_among(self, job_ids: Collection[str]) -> set[str]:
        query = sa.select(jobs.c.id).where(jobs.c.id.in_(job_ids), jobs.c.status.in_(ACTIVE))
        return {job.id for job in self.database.rows(query)}

    def by_status(self) -> dict[str, int]:
        query = sa.select(jobs.c.status, sa.func.count()).group_by(jobs.c.status)
        return dict(self.database.rows(query))

    def queued_runs(self) -> int:
        return int(self.database.rows(_QUEUED_RUNS)[0][0])

    def cancel(self, job_id: str) -> Job:
        """Stop a job and keep what it has found. One that is over stays as it is."""
        with self.database.writing() as connection:
            job, unfinished = StoredJob(connection, job_id), runs.c.status.in_(ACTIVE)
            if job.row.status in ACTIVE:
                job.end("cancelled", time.time())
                job.update_runs(unfinished, status="cancelled", lease=None, lease_expires_at=None)
            return _get(connection, job_id)

    def retry(self, job_id: str) -> Job:
        """Queue a job's failed and cancelled runs again, each from its last checkpoint."""
        stopped = runs.c.status.in_(("failed", "cancelled"))
        with self.database.writing() as connection:
            job, now = StoredJob(connection, job_id), time.time()
            row = job.row
            count = row.runs - row.succeeded if row.status == "cancelled" else row.failed
            if count:
                self._require_room(connection, count)
                if row.status not in ACTIVE:
                    job.update(status="queued", due_at=now, finished_at=None)
                with job.changing_runs(now):
                    job.update_runs(stopped, status="queued", error=None, deaths=0)
                job.log(f"{count} runs are queued again")
            return _get(connection, job_id)

    def delete(self, job_id: str) -> None:
        with self.database.writing() as connection:
            job = StoredJob(connection, job_id)
            if (state := job.row.status) in ACTIVE:
                raise ConflictError(f"the job is {state}; first POST /v1/jobs/{job_id}/cancel")
            job.log("deleted")
            for table in (runs, requests, vetoes, edits):
                connection.execute(table.delete().where(table.c.job_id == job_id))
            connection.execute(jobs.delete().where(jobs.c.id == job_id))

    def _require_room(self, connection: sa.Connection, more: int) -> None:
        limit = f"the limit is {self.max_queued_runs} (the gateway's `max_queued_runs`)"
        if more > self.max_queued_runs:
            raise InputError(f"the job would queue {more} runs, and {limit}; split it")
        if (queued := connection.execute(_QUEUED_RUNS).scalar_one()) + more > self.max_queued_runs:
            raise BusyError(
                f"{queued} runs are unfinished, the job would add {more}, and {limit}; "
                "try again later, or cancel a job"
            )


class FileStore(Store):
    """By hash. Files are kept for as long as the store, so that jobs can be repeated."""

    def put(self, content: bytes) -> str:
        hash = file_hash(content)
        with self.database.writing() as connection:
            if connection.scalar(sa.select(files.c.hash).where(files.c.hash == hash)) is None:
                connection.execute(files.insert().values(hash=hash, content=content))
        return hash

    def get(self, hash: str) -> bytes:
        query = sa.select(files.c.content).where(files.c.hash == hash)
        # PostgreSQL cannot even compare some characters, such as NUL.
        if not (found := hash.isalnum() and self.database.rows(query)):
            raise NotFoundError(
                f"no file has the hash {hash[:100]!r}; POST it to /v1/maps, /v1/lexicons or "
                "/v1/styles, and give the hash that comes back"
            )
        return bytes(found[0].content)


def _made_by(connection: sa.Connection, once: Idempotency) -> Job | None:
    query = sa.select(requests.c.job_id, requests.c.body_hash)
    earlier = connection.execute(query.where(requests.c.idempotency_key == once.key)).first()
    if earlier is not None and earlier.body_hash != once.body_hash:
        raise InputError(
            f"the idempotency key {once.key!r} made job {earlier.job_id} from another request; "
            "give each job a key of its own"
        )
    return None if earlier is None else _get(connection, earlier.job_id)


def _get(connection: sa.Connection, job_id: str) -> Job:
    return _describe(StoredJob(connection, job_id, _STATUS).row)


def _describe(job: Any) -> Job:
    """The row's columns are named as the fields that they fill."""
    # `done` gathers rounding errors as it is added to.
    over = job.succeeded + job.failed == job.runs
    fraction = 1 if over else min(1, max(0, round(job.done / job.runs, 9)))
    estimate = seconds_left(fraction, job.seconds_worked, job.slots) if job.status in ACTIVE else 0
    progress = Progress(**job._mapping, fraction=fraction, seconds_left=estimate)
    return Job(**job._mapping, progress=progress)
