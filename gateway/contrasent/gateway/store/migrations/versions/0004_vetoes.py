"""Format 6: the sentences that users have vetoed in each job."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "vetoes",
        sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id"), primary_key=True),
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("sentence", sa.Text, nullable=False),
    )
