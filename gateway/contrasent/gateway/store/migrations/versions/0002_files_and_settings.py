"""Format 2: users' files. Earlier jobs keep to their one mask, and may add any word."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )

    jobs = sa.table("jobs", sa.column("id"), sa.column("kind"), sa.column("spec", sa.JSON))
    connection = op.get_bind()
    for job_id in connection.scalars(sa.select(jobs.c.id).where(jobs.c.kind == "synthesize")).all():
        spec = connection.execute(sa.select(jobs.c.spec).where(jobs.c.id == job_id)).scalar_one()
        written = {**spec, "allow_names": True, "allow_obscenities": True}
        if spec["sampler"] == "masked":
            written["two_masks"] = 0
        connection.execute(jobs.update().where(jobs.c.id == job_id).values(spec=written))
