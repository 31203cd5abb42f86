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
    sa.Column("name", sa.Text, nullable=False, server_default=""),
    # The gateway's own jobs, which score an edit or read a set's sentences, are not.
    sa.Column("listed", sa.Boolean, nullable=False, server_default=sa.true()),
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

# A result's fields as they are after a hand edit. The run keeps its own.
edits = sa.Table(
    "edits",
    metadata,
    sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
    sa.Column("result", sa.String(64), primary_key=True),  # its key
    sa.Column("asked_at", sa.Double, nullable=False),
    sa.Column("fields", sa.JSON, nullable=False),
)

# The file of each set, and the manifest of each experiment, under their ids.
documents = sa.Table(
    "documents",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


def _work() -> list[sa.Column[Any]]:
    return [
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("status", sa.String(16), nullable=False),  # running, succeeded or failed
        sa.Column("attempts", sa.Integer, nullable=False, default=0),
        sa.Column("error", sa.Text),
    ]


def _of_experiment(name: str = "experiment_id") -> sa.Column[str]:
    return sa.Column(name, sa.String(32), sa.ForeignKey("experiments.id"), primary_key=True)


sets = sa.Table(
    "sets",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    *_work(),
    sa.Column("about", sa.JSON, nullable=False),  # its jobs, task and counts
    sa.Column("request", sa.JSON, nullable=False),  # until it is made
)

experiments = sa.Table(
    "experiments",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("open", sa.Boolean, nullable=False),
    sa.Column("places", sa.Integer, nullable=False),
    sa.Column("begun", sa.Integer, nullable=False, default=0),  # so that no number is used twice
    sa.Column("set_id", sa.String(32), nullable=False),
    sa.Column("task", sa.String(16), nullable=False),
    sa.Column("design", sa.JSON, nullable=False),
    sa.Column("analysis", sa.JSON, nullable=False),  # the settings
    sa.Column("wording", sa.JSON, nullable=False),
    sa.Column("opening", sa.JSON, nullable=False),  # what participants read before the trials
)

lists = sa.Table(
    "lists",
    metadata,
    _of_experiment(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("trials", sa.Integer, nullable=False),
    sa.Column("rows", sa.JSON, nullable=False),
)

participants = sa.Table(
    "participants",
    metadata,
    _of_experiment(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("key_hash", sa.String(64), nullable=False),
    sa.Column("list", sa.Integer, nullable=False),
    sa.Column("trials", sa.Integer, nullable=False),
    sa.Column("answered", sa.Integer, nullable=False, default=0),
    sa.Column("excluded", sa.Boolean, nullable=False, default=False),
    sa.Column("begun_at", sa.Double, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("parameters", sa.JSON, nullable=False),
    sa.Index("participants_by_subject", "experiment_id", "subject", unique=True),
)

answers = sa.Table(
    "answers",
    metadata,
    _of_experiment(),
    sa.Column("participant", sa.Integer, primary_key=True),
    sa.Column("trial", sa.Integer, primary_key=True),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("rt", sa.Integer, nullable=False),
    sa.Column("answered_at", sa.Double, nullable=False),
)

verdicts = sa.Table(
    "verdicts",
    metadata,
    _of_experiment("id"),
    *_work(),
    sa.Column("basis", sa.String(64)),
    sa.Column("methods", sa.Text),
    sa.Column("analysis", sa.JSON(none_as_null=True)),
    sa.Column("table", sa.LargeBinary),
)

_JOBS = sa.select(jobs)
_SUMS = sa.select(
    sa.func.count().filter(runs.c.status == "succeeded").label("succeeded"),
    sa.func.count().filter(runs.c.status == "failed").label("failed"),
    sa.cast(sa.func.sum(runs.c.evaluations), sa.BigInteger).label("evaluations"),
    sa.func.sum(sa.case((runs.c.status == "failed", 1.0), else_=runs.c.fraction)).label("done"),
)


def row_of(
    connection: sa.Connection, query: sa.Select[Any], table: sa.Table, id: str, noun: str
) -> Any:
    # PostgreSQL cannot even compare some characters, such as NUL.
    if not (row := id.isalnum() and connection.execute(query.where(table.c.id == id)).first()):
        raise NotFoundError(f"there is no {noun} {id[:100]!r}; GET /v1/{noun}s lists them")
    return row


class StoredJob:
    """A job's rows, within one transaction. `row` is its own, as it was at first."""

    def __init__(self, connection: sa.Connection, id: str, query: sa.Select[Any] = _JOBS) -> None:
        self.connection, self.id = connection, id
        self.row = row_of(connection, query, jobs, id, "job")

    def spec(self) -> dict[str, Any]:
        query = sa.select(requests.c.spec).filter_by(job_id=self.id)
        return dict(self.connection.execute(query).scalar_one())

    def vetoed(self) -> set[str]:
        return set(self.connection.scalars(sa.select(vetoes.c.sentence).filter_by(job_id=self.id)))

    def edits(self) -> dict[str, dict[str, Any]]:
        query = sa.select(edits.c.result, edits.c.fields).filter_by(job_id=self.id)
        return {result: fields for result, fields in self.connection.execute(query) if fields}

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
