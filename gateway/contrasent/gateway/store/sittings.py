"""An experiment as a participant sees it: a list to work through, an answer at a time."""

import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from contrasent.core.errors import ConflictError, InputError, NotFoundError
from contrasent.core.files import file_hash
from contrasent.documents import Row
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.experiments import HAS_FINISHED
from contrasent.gateway.store.tables import answers, experiments, lists, participants
from contrasent.study.design import Task

ABSENCE_SECONDS = 1800  # after which someone who has not finished is taken to have left
_OPTIONS = {"choice": [*"12"], "rating": [*"1234567"]}
_NEEDED = sa.select(*experiments.c["id", "open", "places", "begun", "task", "design"])
_NOT_BEGUN = "You have not begun this study. Open its link again."

Admit = Callable[[], None]


@dataclass(frozen=True)
class Sitting:
    task: Task
    total: int
    unanswered: list[Row]
    completion_url: str | None


@dataclass
class SittingStore(Store):
    """Its messages are for participants. Every call is safe to repeat."""

    clock: Callable[[], float] = time.time

    def is_attended(self) -> bool:
        """Whether any experiment is open, or lately had someone at it."""
        at_it = sa.select(participants.c.number).where(self._is_recent())
        queries = sa.select(experiments.c.id).filter_by(open=True), at_it
        return any(self.database.rows(query.limit(1)) for query in queries)

    def exists(self, id: str) -> bool:
        return bool(self.database.rows(sa.select(experiments.c.id).filter_by(id=id)))

    def opening(self, id: str) -> Any:
        with self.database.reading() as connection:
            return _experiment(connection, id, _NEEDED.add_columns(experiments.c.opening))

    def join(
        self, id: str, subject: str, key: str, parameters: dict[str, str], admit: Admit | None
    ) -> Sitting:
        """`admit` may refuse a newcomer. Without it, none is taken."""
        with self.database.writing() as connection:
            experiment = _experiment(connection, id)
            if _person(connection, id, subject) is None:
                if admit is None:
                    raise NotFoundError(_NOT_BEGUN)
                own = {"subject": subject, "key_hash": _hashed(key), "parameters": parameters}
                self._enrol(connection, experiment, own, admit)
            if not _holds(person := _person(connection, id, subject), key):
                raise ConflictError(
                    "This study was begun under your id in another browser. Go on there, or tell "
                    "the researcher."
                )
            rows = sa.select(lists.c.rows).filter_by(experiment_id=id, number=person.list)
            done = sa.select(answers.c.trial).filter_by(experiment_id=id, participant=person.number)
            answered = set(connection.scalars(done))
            trials = connection.execute(rows).scalar_one()
        left = [row for row in trials if row["trial"] not in answered]
        return Sitting(experiment.task, person.trials, left, None if left else _ending(experiment))

    def answer(
        self, id: str, subject: str, key: str, trial: int, answer: str, rt: int
    ) -> str | None:
        """The first answer to a trial stands. After the last, it gives the completion address."""
        with self.database.writing() as connection:
            experiment, person = _experiment(connection, id), _person(connection, id, subject)
            if person is None or not _holds(person, key):
                raise NotFoundError(_NOT_BEGUN)
            if trial > person.trials or answer not in _OPTIONS.get(experiment.task, [answer]):
                raise InputError("That is no answer to one of your trials. Open the link again.")
            place = {"experiment_id": id, "participant": person.number, "trial": trial}
            earlier = connection.scalar(sa.select(answers.c.answer).filter_by(**place))
            if earlier is None:
                now = self.clock()
                values = {"answer": answer, "rt": rt, "answered_at": now}
                connection.execute(answers.insert(), place | values)
                own = participants.update().filter_by(experiment_id=id, number=person.number)
                connection.execute(own.values(answered=person.answered + 1, seen_at=now))
            elif earlier != answer:
                raise ConflictError("You have answered this trial already.")
        return _ending(experiment) if person.answered + (earlier is None) == person.trials else None

    def _enrol(
        self, connection: sa.Connection, experiment: Any, values: dict[str, Any], admit: Admit
    ) -> None:
        """On the list that has the fewest who count or still may, so that losses are made good."""
        if not experiment.open:
            raise ConflictError("This study is closed.")
        own = participants.c.experiment_id == experiment.id
        counts = ~participants.c.excluded & (HAS_FINISHED | self._is_recent())
        query = sa.select(participants.c.list, sa.func.count().filter(counts), sa.func.count())
        found = connection.execute(query.where(own).group_by(participants.c.list))
        taken = {number: (counting, begun) for number, counting, begun in found}
        if sum(begun for _, begun in taken.values()) >= experiment.places:
            raise ConflictError("This study is full.")
        admit()
        sizes = sa.select(lists.c.number, lists.c.trials).filter_by(experiment_id=experiment.id)
        offered = connection.execute(sizes.order_by(lists.c.number))
        chosen = min(offered, key=lambda one: taken.get(one.number, (0, 0)))
        number, now = experiment.begun + 1, self.clock()
        values |= {"experiment_id": experiment.id, "number": number, "list": chosen.number}
        values |= {"trials": chosen.trials, "begun_at": now, "seen_at": now}
        connection.execute(participants.insert(), values)
        connection.execute(experiments.update().filter_by(id=experiment.id).values(begun=number))

    def _is_recent(self) -> sa.ColumnElement[bool]:
        return participants.c.seen_at > self.clock() - ABSENCE_SECONDS


def _experiment(connection: sa.Connection, id: str, query: sa.Select[Any] = _NEEDED) -> Any:
    if not (row := id.isalnum() and connection.execute(query.filter_by(id=id)).first()):
        raise NotFoundError("There is no study at this address. Check the link.")
    return row


def _person(connection: sa.Connection, id: str, subject: str) -> Any:
    query = participants.select().filter_by(experiment_id=id, subject=subject)
    return connection.execute(query).first()


def _hashed(key: str) -> str:
    return file_hash(key.encode())


def _holds(person: Any, key: str) -> bool:
    return hmac.compare_digest(person.key_hash, _hashed(key))


def _ending(experiment: Any) -> str | None:
    address: str | None = experiment.design["completion_url"]
    return address
