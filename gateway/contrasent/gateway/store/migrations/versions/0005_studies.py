"""Format 7: jobs' names and hand edits, sets, experiments, and what participants answer."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _key(name: str, type: Any, *to: str) -> sa.Column[Any]:
    return sa.Column(name, type, *map(sa.ForeignKey, to), primary_key=True)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type, nullable=False) for name, type in types.items()]


def upgrade() -> None:
    id, text, number, real = sa.String(32), sa.Text, sa.Integer, sa.Double
    op.add_column("jobs", sa.Column("name", text, nullable=False, server_default=""))
    op.add_column("jobs", sa.Column("listed", sa.Boolean, nullable=False, server_default=sa.true()))
    op.create_table(
        "edits",
        _key("job_id", id, "jobs.id"),
        _key("result", sa.String(64)),
        *_required(asked_at=real, fields=sa.JSON),
    )
    op.create_table("documents", _key("id", id), *_required(content=sa.LargeBinary))
    op.create_table(
        "sets",
        _key("id", id),
        *_required(name=text, created_at=real, status=sa.String(16), attempts=number),
        sa.Column("error", text),
        *_required(about=sa.JSON, request=sa.JSON),
    )
    op.create_table(
        "experiments",
        _key("id", id),
        *_required(name=text, created_at=real, open=sa.Boolean, places=number, begun=number),
        *_required(set_id=id, task=sa.String(16), design=sa.JSON, analysis=sa.JSON),
        *_required(wording=sa.JSON, opening=sa.JSON),
    )
    op.create_table(
        "lists",
        _key("experiment_id", id, "experiments.id"),
        _key("number", number),
        *_required(trials=number, rows=sa.JSON),
    )
    op.create_table(
        "participants",
        _key("experiment_id", id, "experiments.id"),
        _key("number", number),
        *_required(subject=text, key_hash=sa.String(64), list=number, trials=number),
        *_required(answered=number, excluded=sa.Boolean, begun_at=real, seen_at=real),
        *_required(parameters=sa.JSON),
        sa.Index("participants_by_subject", "experiment_id", "subject", unique=True),
    )
    op.create_table(
        "answers",
        _key("experiment_id", id, "experiments.id"),
        _key("participant", number),
        _key("trial", number),
        *_required(answer=text, rt=number, answered_at=real),
    )
    op.create_table(
        "verdicts",
        _key("id", id, "experiments.id"),
        *_required(created_at=real, status=sa.String(16), attempts=number),
        sa.Column("error", text),
        sa.Column("basis", sa.String(64)),
        sa.Column("methods", text),
        sa.Column("analysis", sa.JSON(none_as_null=True)),
        sa.Column("table", sa.LargeBinary),
    )
