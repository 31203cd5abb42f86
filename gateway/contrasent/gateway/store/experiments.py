"""Experiments as the lab sees them: their lists, who took part, the answers and the verdict."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import ConflictError, NotFoundError
from contrasent.core.files import file_hash
from contrasent.documents import Row
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.sets import WorkStore
from contrasent.gateway.store.tables import (
    answers,
    documents,
    experiments,
    lists,
    participants,
    row_of,
    verdicts,
)
from contrasent.jobs.status import Page
from contrasent.study.documents import Manifest
from contrasent.study.hosted import PARAMETERS, Participant
from contrasent.study.lists import study_of

ANSWER_COLUMNS = {"choice": "choice", "cloze": "answer", "rating": "rating"}
HAS_FINISHED = participants.c.answered == participants.c.trials
_STANDING = sa.case(
    (participants.c.excluded, "excluded"), (HAS_FINISHED, "finished"), else_="unfinished"
)
_PEOPLE = sa.select(participants, _STANDING.label("status")).order_by(participants.c.number)
_PARTS = ("design", "wording", "analysis")


class ExperimentStore(Store):
    def add(
        self, id: str, manifest: Manifest, trials: Sequence[Sequence[Row]], **values: Any
    ) -> None:
        """The lists are stored, so that no upgrade changes them. A taken id stays as it is."""
        values |= {"design": manifest.design.model_dump(), "wording": manifest.wording.model_dump()}
        values |= {"id": id, "created_at": time.time(), "task": manifest.task}
        values["opening"] = study_of(manifest)
        rows = [{"number": n, "trials": len(own), "rows": own} for n, own in enumerate(trials, 1)]
        with self.database.writing() as connection:
            if connection.scalar(sa.select(experiments.c.id).filter_by(id=id)) is None:
                connection.execute(experiments.insert().values(values))
                connection.execute(lists.insert().values(experiment_id=id), rows)
                connection.execute(
                    documents.insert(), {"id": id, "content": manifest.dumped("json")}
                )

    def get(self, id: str) -> dict[str, Any]:
        with self.database.reading() as connection:
            return _describe(connection, experiment_row(connection, id))

    def newest(self, page: Page) -> tuple[list[dict[str, Any]], int]:
        query = experiments.select().order_by(experiments.c.created_at.desc(), experiments.c.id)
        count = sa.select(sa.func.count()).select_from(experiments)
        with self.database.reading() as connection:
            rows = connection.execute(query.limit(page.limit).offset(page.offset)).all()
            total = connection.execute(count).scalar_one()
            return [_describe(connection, row) for row in rows], total

    def manifest(self, id: str) -> bytes:
        with self.database.reading() as connection:
            experiment_row(connection, id)
            return _manifest(connection, id)

    def change(self, id: str, changes: dict[str, Any], manifest: Manifest | None) -> None:
        """Each goes to its column, or into the part that has it. `manifest` has any new wording."""
        with self.database.writing() as connection:
            row = experiment_row(connection, id)
            values = {name: changes[name] for name in changes if name in experiments.c}
            for part in _PARTS:
                old = getattr(row, part)
                values[part] = old | {name: changes[name] for name in changes.keys() & old.keys()}
            if values["wording"] != row.wording and _people(connection, id):
                raise ConflictError(
                    "participants have read this wording; remove them, or make another experiment"
                )
            if manifest is not None:
                values["opening"] = study_of(manifest)
                content = manifest.dumped("json")
                connection.execute(documents.update().filter_by(id=id).values(content=content))
            connection.execute(experiments.update().filter_by(id=id).values(values))

    def delete(self, id: str) -> None:
        with self.database.writing() as connection:
            if experiment_row(connection, id).open:
                raise ConflictError("the experiment is open; close it first")
            for table in (answers, participants, lists):
                connection.execute(table.delete().filter_by(experiment_id=id))
            for table in (verdicts, documents, experiments):
                connection.execute(table.delete().filter_by(id=id))

    def participants(self, id: str) -> list[Participant]:
        with self.database.reading() as connection:
            experiment_row(connection, id)
            return [Participant(**row._mapping) for row in _people(connection, id)]

    def exclude(self, id: str, number: int, excluded: bool) -> Participant:
        with self.database.writing() as connection:
            _person(connection, id, number)
            own = participants.update().filter_by(experiment_id=id, number=number)
            connection.execute(own.values(excluded=excluded))
            return Participant(**_person(connection, id, number)._mapping)

    def forget(self, id: str, number: int) -> None:
        """The verdict goes too, since it has their answers."""
        with self.database.writing() as connection:
            _person(connection, id, number)
            connection.execute(answers.delete().filter_by(experiment_id=id, participant=number))
            connection.execute(participants.delete().filter_by(experiment_id=id, number=number))
            connection.execute(verdicts.delete().filter_by(id=id))

    def answers(self, id: str) -> tuple[list[Row], dict[str, Any], str]:
        """A row for each, the settings of their analysis, and the basis of its verdict."""
        given = answers.select().filter_by(experiment_id=id).order_by("participant", "trial")
        with self.database.reading() as connection:
            row, people = experiment_row(connection, id), _people(connection, id)
            own = connection.execute(lists.select().filter_by(experiment_id=id))
            trials, found = {one.number: one.rows for one in own}, connection.execute(given).all()
        by_number, rows = {person.number: person for person in people}, []
        for answer in found:
            person = by_number[answer.participant]
            value = answer.answer if row.task == "cloze" else int(answer.answer)
            moment = datetime.fromtimestamp(answer.answered_at, UTC).isoformat("T", "milliseconds")
            rows.append(
                {"subject": person.subject, "subject_status": person.status}
                | trials[person.list][answer.trial - 1]
                | {ANSWER_COLUMNS[row.task]: value, "rt": answer.rt, "answered_at": moment}
                | {name: person.parameters.get(name) for name in PARAMETERS}
            )
        return rows, row.analysis, _basis(row, people)


class VerdictStore(WorkStore):
    """The latest of each experiment, under its id."""

    TABLE = verdicts

    def get(self, id: str) -> tuple[Any, bool]:
        """Its row, and whether that is outdated."""
        with self.database.reading() as connection:
            basis = _basis(experiment_row(connection, id), _people(connection, id))
            row = connection.execute(verdicts.select().filter_by(id=id)).first()
        if row is None:
            raise NotFoundError(f"there is no verdict yet; GET /v1/experiments/{id}/verdict")
        return row, row.basis != basis

    def request(self, id: str) -> None:
        """Unless it is under way or up to date."""
        fresh = {"status": "running", "created_at": time.time(), "attempts": 0, "error": None}
        with self.database.writing() as connection:
            experiment, people = experiment_row(connection, id), _people(connection, id)
            if not any(person.status == "finished" for person in people):
                raise ConflictError("nobody who counts has finished yet; wait for participants")
            query = sa.select(verdicts.c.status, verdicts.c.basis).filter_by(id=id)
            if (row := connection.execute(query).first()) is None:
                connection.execute(verdicts.insert().values(id=id, **fresh))
            elif row.status != "running" and row != ("succeeded", _basis(experiment, people)):
                connection.execute(verdicts.update().filter_by(id=id).values(fresh))

    def finish(self, id: str, subjects: set[str], **values: Any) -> None:
        """It stays pending if one of its `subjects` has been removed meanwhile."""
        with self.database.writing() as connection:
            if subjects <= {person.subject for person in _people(connection, id)}:
                self._update(connection, id, status="succeeded", **values)


def experiment_row(connection: sa.Connection, id: str) -> Any:
    return row_of(connection, experiments.select(), experiments, id, "experiment")


def _manifest(connection: sa.Connection, id: str) -> bytes:
    return bytes(connection.execute(sa.select(documents.c.content).filter_by(id=id)).scalar_one())


def _people(connection: sa.Connection, id: str) -> Sequence[Any]:
    return connection.execute(_PEOPLE.where(participants.c.experiment_id == id)).all()


def _person(connection: sa.Connection, id: str, number: int) -> Any:
    experiment_row(connection, id)
    own = participants.c.experiment_id == id, participants.c.number == number
    if (row := connection.execute(_PEOPLE.where(*own)).first()) is None:
        raise NotFoundError(f"the experiment has no participant {number}; list them again")
    return row


def _basis(experiment: Any, people: Sequence[Any]) -> str:
    """A hash of all that a verdict rests on. Those who have finished answer no more."""
    standings = [(person.number, person.status) for person in people if person.answered]
    return file_hash(json.dumps([experiment.analysis, standings], sort_keys=True).encode())


def _describe(connection: sa.Connection, row: Any) -> dict[str, Any]:
    """The fields of an `Experiment`, but for those of the participants' port."""
    theirs = (participants.c.experiment_id == row.id) & (participants.c.list == lists.c.number)
    counts = sa.select(
        lists.c.number.label("list"),
        lists.c.trials,
        sa.func.count(participants.c.number).label("begun"),
        sa.func.count().filter(_STANDING == "finished").label("finished"),
    ).outerjoin_from(lists, participants, theirs)
    query = counts.where(lists.c.experiment_id == row.id).group_by(lists.c.number, lists.c.trials)
    own = connection.execute(query.order_by(lists.c.number)).mappings()
    return {**row._mapping, "set": row.set_id, "lists": list(map(dict, own))}
