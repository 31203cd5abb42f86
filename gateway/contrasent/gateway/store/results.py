"""What jobs have found so far: as one document, or run by run."""

from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.rows import find_job, spec_of
from contrasent.gateway.store.tables import runs
from contrasent.schemas.jobs import RunQuery
from contrasent.schemas.merging import as_it_stands, merge_runs, place_of
from contrasent.schemas.results import RESULTS, Provenance, Results, Run, RunList, StoredResult

_SHOWN = ("number", "status", "fraction", "evaluations", "error")
_RUNS = sa.select(*(runs.c[name] for name in _SHOWN), runs.c.result).order_by(runs.c.number)


class ResultStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def document(self, job_id: str) -> Results:
        with self._database.reading() as connection:
            job, spec = find_job(connection, job_id), spec_of(connection, job_id)
            rows = connection.execute(_RUNS.where(runs.c.job_id == job_id)).all()
        return merge_runs(
            spec,
            job.status,
            job.provenance and Provenance.model_validate(job.provenance),
            [(row.number, _result(spec, row), row.error) for row in rows],
        )

    def runs(self, job_id: str, query: RunQuery) -> RunList:
        filters = [runs.c.job_id == job_id]
        if query.status:
            filters.append(runs.c.status.in_(query.status))
        page = _RUNS.where(*filters).limit(query.limit).offset(query.offset)
        count = sa.select(sa.func.count()).select_from(runs).where(*filters)
        with self._database.reading() as connection:
            find_job(connection, job_id)
            spec, rows = spec_of(connection, job_id), connection.execute(page).all()
            total = connection.execute(count).scalar_one()
        return RunList(runs=[_describe(spec, row) for row in rows], total=total)

    def run(self, job_id: str, number: int) -> Run:
        with self._database.reading() as connection:
            count = find_job(connection, job_id).runs
            if not 0 <= number < count:
                raise NotFoundError(f"the job has no run {number}; choose from 0 to {count - 1}")
            query = _RUNS.where(runs.c.job_id == job_id, runs.c.number == number)
            return _describe(spec_of(connection, job_id), connection.execute(query).one())


def _result(spec: dict[str, Any], row: Any) -> StoredResult | None:
    return None if row.result is None else RESULTS[spec["kind"]].model_validate(row.result)


def _describe(spec: dict[str, Any], row: Any) -> Run:
    return Run(
        **{name: getattr(row, name) for name in _SHOWN},
        **place_of(spec, row.number),
        result=as_it_stands(_result(spec, row), row.status),
    )
