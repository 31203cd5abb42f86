"""Reading and changing one job's rows, inside a transaction."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.gateway.store.tables import jobs, requests, runs
from contrasent.http.logs import about

logger = logging.getLogger(__name__)

_SUMS = sa.select(
    sa.func.count().filter(runs.c.status == "succeeded").label("succeeded"),
    sa.func.count().filter(runs.c.status == "failed").label("failed"),
    sa.cast(sa.func.sum(runs.c.evaluations), sa.BigInteger).label("evaluations"),
    sa.func.sum(sa.case((runs.c.status == "failed", 1.0), else_=runs.c.fraction)).label("done"),
)


def find_job(connection: sa.Connection, job_id: str, query: sa.Select[Any] | None = None) -> Any:
    of_job = (sa.select(jobs) if query is None else query).where(jobs.c.id == job_id)
    # PostgreSQL cannot even compare some characters, such as NUL.
    row = connection.execute(of_job).first() if job_id.isalnum() else None
    if row is None:
        raise NotFoundError(f"there is no job {job_id[:100]!r}; GET /v1/jobs lists them")
    return row


def spec_of(connection: sa.Connection, job_id: str) -> dict[str, Any]:
    query = sa.select(requests.c.spec).where(requests.c.job_id == job_id)
    return dict(connection.execute(query).scalar_one())


def update_job(connection: sa.Connection, job_id: str, **values: Any) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id).values(values))


def end_job(connection: sa.Connection, job_id: str, status: str, now: float) -> None:
    update_job(connection, job_id, status=status, waiting=None, due_at=None, finished_at=now)
    with about(job_id):
        logger.info(status)


@contextmanager
def changing_runs(
    connection: sa.Connection, job_id: str, now: float, numbers: Sequence[int] | None = None
) -> Iterator[None]:
    """Keeps the job's sums true while these runs, or any, change, and ends it if all are over."""
    sums = _SUMS.where(runs.c.job_id == job_id)
    if numbers is not None:
        sums = sums.where(runs.c.number.in_(numbers))
    before = connection.execute(sums).one()._asdict()
    yield
    after = connection.execute(sums).one()._asdict()
    update_job(connection, job_id, **{n: jobs.c[n] + (after[n] - before[n]) for n in after})
    job = find_job(connection, job_id)
    if job.succeeded + job.failed == job.runs:
        end_job(connection, job_id, "failed" if job.failed else "succeeded", now)
