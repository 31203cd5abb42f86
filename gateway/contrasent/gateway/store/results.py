"""What jobs have found so far, as one document or run by run, and what users veto of it."""

from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.core.materials import file_hash
from contrasent.core.sentence import Sentence
from contrasent.core.typography import tidied
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.tables import find_job, runs, spec_of, vetoes
from contrasent.schemas.jobs import RunQuery, Veto, Vetoes
from contrasent.schemas.merging import as_shown, merge_runs, place_of
from contrasent.schemas.results import RESULTS, Provenance, Results, Run, RunList, StoredResult
from contrasent.schemas.upgrades import upgraded

_SHOWN = runs.c["number", "status", "fraction", "evaluations", "error", "result"]
_RUNS = sa.select(*_SHOWN).order_by(runs.c.number)


class ResultStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def document(self, job_id: str) -> Results:
        with self._database.reading() as connection:
            job, spec = find_job(connection, job_id), spec_of(connection, job_id)
            rows = connection.execute(_RUNS.where(runs.c.job_id == job_id)).all()
            vetoed = _vetoed(connection, job_id)
        return merge_runs(
            spec,
            job.status,
            job.provenance and Provenance.model_validate(job.provenance),
            [(row.number, _result(spec, row), row.error) for row in rows],
            vetoed,
        )

    def settings(self, job_id: str) -> dict[str, Any]:
        """The spec without what grows with the sentences."""
        with self._database.reading() as connection:
            find_job(connection, job_id)
            spec = spec_of(connection, job_id)
        return {field: spec[field] for field in spec if field not in ("sentences", "columns")}

    def runs(self, job_id: str, query: RunQuery) -> RunList:
        filters = [runs.c.job_id == job_id]
        if query.status:
            filters.append(runs.c.status.in_(query.status))
        page = _RUNS.where(*filters).limit(query.limit).offset(query.offset)
        count = sa.select(sa.func.count()).select_from(runs).where(*filters)
        with self._database.reading() as connection:
            find_job(connection, job_id)
            spec, rows = spec_of(connection, job_id), connection.execute(page).all()
            total, vetoed = connection.execute(count).scalar_one(), _vetoed(connection, job_id)
        return RunList(runs=[_describe(spec, row, vetoed) for row in rows], total=total)

    def run(self, job_id: str, number: int) -> Run:
        with self._database.reading() as connection:
            count = find_job(connection, job_id).runs
            if not 0 <= number < count:
                raise NotFoundError(f"the job has no run {number}; choose from 0 to {count - 1}")
            query = _RUNS.where(runs.c.job_id == job_id, runs.c.number == number)
            row = connection.execute(query).one()
            return _describe(spec_of(connection, job_id), row, _vetoed(connection, job_id))

    def veto(self, job_id: str, veto: Veto) -> Vetoes:
        with self._database.writing() as connection:
            find_job(connection, job_id)
            as_typed = upgraded(spec_of(connection, job_id))["as_typed"]
            text = Sentence.parse(veto.sentence if as_typed else tidied(veto.sentence)).text
            key = {"job_id": job_id, "hash": file_hash(text.encode())}
            connection.execute(vetoes.delete().filter_by(**key))
            if veto.vetoed:
                connection.execute(vetoes.insert().values(**key, sentence=text))
            return Vetoes(sentences=sorted(_vetoed(connection, job_id)))


def _vetoed(connection: sa.Connection, job_id: str) -> set[str]:
    return set(connection.scalars(sa.select(vetoes.c.sentence).where(vetoes.c.job_id == job_id)))


def _result(spec: dict[str, Any], row: Any) -> StoredResult | None:
    return None if row.result is None else RESULTS[spec["kind"]].model_validate(row.result)


def _describe(spec: dict[str, Any], row: Any, vetoed: set[str]) -> Run:
    result = as_shown(_result(spec, row), spec, row.status, vetoed)
    return Run(**row._asdict() | {"result": result}, **place_of(spec, row.number))
