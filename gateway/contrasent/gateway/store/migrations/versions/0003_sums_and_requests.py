"""Format 3: each job keeps sums over its runs, and its spec moves to a table of requests."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_SUMS: dict[str, tuple[Any, str]] = {
    "runs": (sa.Integer, "1"),
    "succeeded": (sa.Integer, "CASE WHEN runs.status = 'succeeded' THEN 1 ELSE 0 END"),
    "failed": (sa.Integer, "CASE WHEN runs.status = 'failed' THEN 1 ELSE 0 END"),
    "evaluations": (sa.BigInteger, "runs.evaluations"),
    "done": (sa.Double, "CASE WHEN runs.status = 'failed' THEN 1 ELSE runs.fraction END"),
}


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
        sa.Column("idempotency_key", sa.String(255)),
        sa.Column("body_hash", sa.String(64)),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Index("requests_by_key", "idempotency_key", unique=True),
    )
    op.execute("INSERT INTO requests (job_id, spec) SELECT id, spec FROM jobs")

    for name, (type, term) in _SUMS.items():
        op.add_column("jobs", sa.Column(name, type))
        op.execute(
            f"UPDATE jobs SET {name} = (SELECT sum({term}) FROM runs WHERE job_id = jobs.id)"
        )

    with op.batch_alter_table("jobs") as jobs:
        jobs.drop_column("spec")
        jobs.alter_column("due_at", nullable=True)
        for name in _SUMS:
            jobs.alter_column(name, nullable=False)
    op.execute("UPDATE jobs SET due_at = NULL WHERE status NOT IN ('queued', 'running')")
    op.create_index("jobs_by_turn", "jobs", ["due_at"])
