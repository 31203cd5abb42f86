"""The tables as they are now, and a job's rows in them.

Every change to a table needs a migration. Times are Unix seconds.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.http.background import about

logger = logging.getLogger(__name__)

metadata = sa.MetaData()

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("kind", sa.String(32), nullable=False),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("waiting", sa.Text),
    sa.Column("seconds_worked", sa.Double, nullable=False, default=0),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    # Runs are claimed from the job that has been due longest, and from none before it is due.
    # One that is over is never due.
    sa.Column("due_at", sa.Double),
    sa.Column("vocabulary_hash", sa.String(64), nullable=False),
    sa.Column("provenance", sa.JSON(none_as_null=True)),
    # Sums over its runs, so that a status costs the same for a job of any size.
    sa.Column("runs", sa.Integer, nullable=False),
    sa.Column("succeeded", sa.Integer, nullable=False, default=0),
    sa.Column("failed", sa.Integer, nullable=False, default=0),
    sa.Column("evaluations", sa.BigInteger, nullable=False, default=0),
    sa.Column("done", sa.Double, nullable=False, default=0),  # of fractions; a failed run's is 1
    sa.Index("jobs_by_status", "status", "due_at"),
    sa.Index("jobs_by_age", "created_at"),
    sa.Index("jobs_by_turn", "due_at"),
)

# What was submitted. It can be megabytes, which every change to its job's row would write again.
requests = sa.Table(
    "requests",
    metadata,
    sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
    sa.Column("idempotency_key", sa.String(255)),
    sa.Column("body_hash", sa.String(64)),
    sa.Column("spec", sa.JSON, nullable=False),
    sa.Index("requests_by_key", "idempotency_key", unique=True),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    # queued, running (under a lease), succeeded, failed or cancelled
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("fraction", sa.Double, nullable=False, default=0),
    sa.Column("evaluations", sa.BigInteger, nullable=False, default=0),
    sa.Column("lease", sa.String(32)),
    sa.Column("lease_expires_at", sa.Double),
    # How many slices in a row have ended with the death of its worker or of a service.
    sa.Column("deaths", sa.Integer, nullable=False, default=0),
    sa.Column("error", sa.Text),
    sa.Column("input", sa.JSON, nullable=False),
    sa.Column("checkpoint", sa.JSON(none_as_null=True)),
    sa.Column("result", sa.JSON(none_as_null=True)),
    sa.Index("runs_by_status", "job_id", "status", "number"),
    sa.Index("runs_by_lease", "lease"),
    sa.Index("runs_by_expiry", "lease_expires_at"),
)

# Users' maps, lexicons and styles, as they were uploaded.
files = sa.Table(
    "files",
    metadata,
    sa.Column("hash", sa.String(64), primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# The hash is the sentence's, which can be too long for a key.
vetoes = sa.Table(
    "vetoes",
    metadata,
    sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
    sa.Column("hash", sa.String(64), primary_key=True),
    sa.Column("sentence", sa.Text, nullable=False),
)

_JOBS = sa.select(jobs)
_SUMS = sa.select(
    sa.func.count().filter(runs.c.status == "succeeded").label("succeeded"),
    sa.func.count().filter(runs.c.status == "failed").label("failed"),
    sa.cast(sa.func.sum(runs.c.evaluations), sa.BigInteger).label("evaluations"),
    sa.func.sum(sa.case((runs.c.status == "failed", 1.0), else_=runs.c.fraction)).label("done"),
)


class StoredJob:
    """A job's rows, within one transaction. `row` is its own, as it was at first."""

    def __init__(self, connection: sa.Connection, id: str, query: sa.Select[Any] = _JOBS) -> None:
        self.connection, self.id = connection, id
        # PostgreSQL cannot even compare some characters, such as NUL.
        row = connection.execute(query.where(jobs.c.id == id)).first() if id.isalnum() else None
        if row is None:
            raise NotFoundError(f"there is no job {id[:100]!r}; GET /v1/jobs lists them")
        self.row = row

    def spec(self) -> dict[str, Any]:
        query = sa.select(requests.c.spec).filter_by(job_id=self.id)
        return dict(self.connection.execute(query).scalar_one())

    def vetoed(self) -> set[str]:
        return set(self.connection.scalars(sa.select(vetoes.c.sentence).filter_by(job_id=self.id)))

    def update(self, **values: Any) -> None:
        self.connection.execute(jobs.update().filter_by(id=self.id).values(values))

    def update_runs(self, which: sa.ColumnElement[bool], **values: Any) -> None:
        self.connection.execute(runs.update().where(runs.c.job_id == self.id, which).values(values))

    def end(self, status: str, now: float) -> None:
        self.update(status=status, waiting=None, due_at=None, finished_at=now)
        self.log(status)

    def log(self, event: str) -> None:
        with about(self.id):
            logger.info(event)

    @contextmanager
    def changing_runs(self, now: float, numbers: Sequence[int] | None = None) -> Iterator[None]:
        """Keeps its sums true while these runs, or any, change, and ends it if all are over."""
        sums = _SUMS.where(runs.c.job_id == self.id)
        if numbers is not None:
            sums = sums.where(runs.c.number.in_(numbers))
        before = self.connection.execute(sums).one()._asdict()
        yield
        after = self.connection.execute(sums).one()._asdict()
        self.update(**{name: jobs.c[name] + (after[name] - before[name]) for name in after})
        job = StoredJob(self.connection, self.id).row
        if job.succeeded + job.failed == job.runs:
            self.end("failed" if job.failed else "succeeded", now)
