"""What jobs have found, with the vetoes and hand edits of those who review it."""

from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import ConflictError, NotFoundError
from contrasent.core.files import file_hash
from contrasent.core.sentence import Sentence
from contrasent.core.typography import tidied
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.tables import StoredJob, edits, runs, vetoes
from contrasent.jobs import status
from contrasent.jobs.status import Run, Veto, Vetoes
from contrasent.jobs.upgrades import upgraded
from contrasent.tasks.results import Provenance, Result
from contrasent.tasks.task import Results, Runs

_SHOWN = runs.c["number", "status", "fraction", "evaluations", "error", "result"]
_RUNS = sa.select(*_SHOWN).order_by(runs.c.number)


class ResultStore(Store):
    def document(self, job_id: str) -> Results:
        with self.database.reading() as connection:
            job = StoredJob(connection, job_id)
            own, rows = _runs_of(job), connection.execute(_RUNS.filter_by(job_id=job_id)).all()
        provenance = job.row.provenance and Provenance.model_validate(job.row.provenance)
        return own.merged(job.row.status, provenance, [(r.number, r.result, r.error) for r in rows])

    def settings(self, job_id: str) -> dict[str, Any]:
        """The spec without what grows with the sentences."""
        with self.database.reading() as connection:
            spec = StoredJob(connection, job_id).spec()
        return {field: spec[field] for field in spec if field not in ("sentences", "columns")}

    def runs(self, job_id: str, query: status.RunQuery) -> status.RunList:
        filters = [runs.c.job_id == job_id]
        if query.status:
            filters.append(runs.c.status.in_(query.status))
        page = _RUNS.where(*filters).limit(query.limit).offset(query.offset)
        count = sa.select(sa.func.count()).select_from(runs).where(*filters)
        with self.database.reading() as connection:
            own, rows = _runs_of(StoredJob(connection, job_id)), connection.execute(page).all()
            total = connection.execute(count).scalar_one()
        return status.RunList(runs=[_run_of(own, row) for row in rows], total=total)

    def run(self, job_id: str, number: int) -> Run:
        with self.database.reading() as connection:
            job = StoredJob(connection, job_id)
            count = job.row.runs
            if not 0 <= number < count:
                raise NotFoundError(f"the job has no run {number}; choose from 0 to {count - 1}")
            query = _RUNS.where(runs.c.job_id == job_id, runs.c.number == number)
            return _run_of(_runs_of(job), connection.execute(query).one())

    def result(self, job_id: str, number: int) -> tuple[Result, Runs, Provenance | None]:
        """A run's, or a corpus's at that place, without any edit."""
        with self.database.reading() as connection:
            job = StoredJob(connection, job_id)
            own = Runs(job.spec(), job.vetoed())
            if own.task.findings and job.row.status in status.ACTIVE:
                raise ConflictError("its results change places until the job is over; wait for it")
            run, place = (0, number) if own.task.findings else (number, 0)
            row = connection.execute(_RUNS.filter_by(job_id=job_id, number=run)).first()
        outcome = row and own.shown(row.result, row.status)
        if not outcome or place >= len(found := own.results(outcome)):
            raise NotFoundError(f"the job has no result {number} yet; they are numbered from 0")
        provenance = job.row.provenance and Provenance.model_validate(job.row.provenance)
        return found[place], own, provenance

    def edit(self, job_id: str, key: str, fields: dict[str, Any], asked_at: float) -> None:
        """No fields undo it. Of two that were scored at once, the later request stands."""
        place = {"job_id": job_id, "result": key}
        with self.database.writing() as connection:
            StoredJob(connection, job_id)
            if (connection.scalar(sa.select(edits.c.asked_at).filter_by(**place)) or 0) <= asked_at:
                connection.execute(edits.delete().filter_by(**place))
                connection.execute(edits.insert().values(**place, asked_at=asked_at, fields=fields))

    def veto(self, job_id: str, veto: Veto) -> Vetoes:
        with self.database.writing() as connection:
            job = StoredJob(connection, job_id)
            as_typed = upgraded(job.spec())["as_typed"]
            text = Sentence.parse(veto.sentence if as_typed else tidied(veto.sentence)).text
            key = {"job_id": job_id, "hash": file_hash(text.encode())}
            connection.execute(vetoes.delete().filter_by(**key))
            if veto.vetoed:
                connection.execute(vetoes.insert().values(**key, sentence=text))
            return Vetoes(sentences=sorted(job.vetoed()))


def _runs_of(job: StoredJob) -> Runs:
    return Runs(job.spec(), job.vetoed(), job.edits())


def _run_of(own: Runs, row: Any) -> Run:
    result = own.shown(row.result, row.status)
    return Run(**row._asdict() | {"result": result}, **own.place(row.number))
