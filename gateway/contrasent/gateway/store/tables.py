"""The tables as they are now. Every change needs a migration. Times are Unix seconds."""

import sqlalchemy as sa

metadata = sa.MetaData()

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("kind", sa.String(32), nullable=False),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("waiting", sa.Text),
    sa.Column("seconds_worked", sa.Double, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    # Runs are claimed from the job that has been due longest, and from none before it is due.
    # One that is over is never due.
    sa.Column("due_at", sa.Double),
    sa.Column("vocabulary_hash", sa.String(64), nullable=False),
    sa.Column("provenance", sa.JSON(none_as_null=True)),
    # Sums over its runs, so that a status costs the same for a job of any size.
    sa.Column("runs", sa.Integer, nullable=False),
    sa.Column("succeeded", sa.Integer, nullable=False),
    sa.Column("failed", sa.Integer, nullable=False),
    sa.Column("evaluations", sa.BigInteger, nullable=False),
    sa.Column("done", sa.Double, nullable=False),  # of their fractions; a failed run's is 1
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
    sa.Column("fraction", sa.Double, nullable=False),
    sa.Column("evaluations", sa.BigInteger, nullable=False),
    sa.Column("lease", sa.String(32)),
    sa.Column("lease_expires_at", sa.Double),
    # How many slices in a row have ended with the death of its worker or of a service.
    sa.Column("deaths", sa.Integer, nullable=False),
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
