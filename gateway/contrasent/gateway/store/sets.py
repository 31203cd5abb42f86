"""Stimulus sets, and the queue of slow work that they and verdicts share."""

import time
from collections.abc import Sequence
from typing import Any, ClassVar

import sqlalchemy as sa

from contrasent.core.errors import ConflictError
from contrasent.gateway.store.database import Store
from contrasent.gateway.store.tables import documents, row_of, sets
from contrasent.jobs.status import Page
from contrasent.study.documents import StimulusSet
from contrasent.study.hosted import SetList, StoredSet

MAX_ATTEMPTS = 5
_HANDED_ON = ("against", "min_prefix")
_SHOWN = sa.select(*(column for column in sets.c if column.name != "request"))


class WorkStore(Store):
    """A row is `running` until its work has been done whole, however often that begins."""

    TABLE: ClassVar[sa.Table]

    def pending(self) -> Sequence[str]:
        query = sa.select(self.TABLE.c.id).filter_by(status="running").order_by("created_at")
        return [row.id for row in self.database.rows(query)]

    def is_pending(self, id: str) -> bool:
        query = sa.select(self.TABLE.c.id).filter_by(id=id, status="running")
        return id.isalnum() and bool(self.database.rows(query))

    def attempt(self, id: str, more: int = 1) -> None:
        """Work that takes the gateway down with it must not do so for ever."""
        count = self.TABLE.c.attempts
        with self.database.writing() as connection:
            self._update(connection, id, attempts=count + more)
            if (connection.scalar(sa.select(count).filter_by(id=id)) or 0) > MAX_ATTEMPTS:
                error = f"the gateway died over this {MAX_ATTEMPTS} times; see its log and memory"
                self._update(connection, id, status="failed", error=error)

    def fail(self, id: str, error: str) -> None:
        with self.database.writing() as connection:
            self._update(connection, id, status="failed", error=error)

    def _update(self, connection: sa.Connection, id: str, **values: Any) -> bool:
        update = self.TABLE.update().filter_by(id=id, status="running").values(values)
        return bool(connection.execute(update).rowcount)


class SetStore(WorkStore):
    TABLE = sets

    def add(
        self,
        id: str,
        name: str,
        jobs: Sequence[str] = (),
        request: dict[str, Any] | None = None,
        made: StimulusSet | None = None,
    ) -> StoredSet:
        """One that is `made` already, or else a `request`. An id that is taken stays as it is."""
        new = {"id": id, "name": name, "created_at": time.time(), "status": "running"}
        request = request or {}
        sifting = self.sifting(request["earlier"]) if request.get("earlier") else {}
        sifting |= {option: request[option] for option in _HANDED_ON if request.get(option)}
        new |= {"about": {"jobs": list(jobs), "sifting": sifting}, "request": request}
        with self.database.writing() as connection:
            if connection.scalar(sa.select(sets.c.id).filter_by(id=id)) is None:
                connection.execute(sets.insert().values(new))
                if made is not None:
                    self._finish(connection, id, made)
            return _describe(_row(connection, id))

    def finish(self, id: str, made: StimulusSet) -> None:
        with self.database.writing() as connection:
            self._finish(connection, id, made)

    def get(self, id: str) -> StoredSet:
        with self.database.reading() as connection:
            return _describe(_row(connection, id))

    def sifting(self, id: str) -> dict[str, Any]:
        """How its jobs' results became items, which holds again when they are read anew."""
        with self.database.reading() as connection:
            return dict(_row(connection, id).about["sifting"])

    def request(self, id: str) -> dict[str, Any]:
        with self.database.reading() as connection:
            return dict(row_of(connection, sa.select(sets.c.request), sets, id, "set").request)

    def content(self, id: str) -> bytes:
        with self.database.reading() as connection:
            if (row := _row(connection, id)).status != "succeeded":
                why = f"failed: {row.error}" if row.error else "is still being chosen; wait for it"
                raise ConflictError(f"the set {why}")
            query = sa.select(documents.c.content).filter_by(id=id)
            return bytes(connection.execute(query).scalar_one())

    def newest(self, page: Page) -> SetList:
        query = _SHOWN.order_by(sets.c.created_at.desc(), sets.c.id)
        with self.database.reading() as connection:
            rows = connection.execute(query.limit(page.limit).offset(page.offset)).all()
            total = connection.execute(sa.select(sa.func.count()).select_from(sets)).scalar_one()
        return SetList(sets=list(map(_describe, rows)), total=total)

    def rename(self, id: str, name: str) -> StoredSet:
        with self.database.writing() as connection:
            _row(connection, id)
            connection.execute(sets.update().filter_by(id=id).values(name=name))
            return _describe(_row(connection, id))

    def delete(self, id: str) -> None:
        with self.database.writing() as connection:
            _row(connection, id)
            for table in (documents, sets):
                connection.execute(table.delete().filter_by(id=id))

    def _finish(self, connection: sa.Connection, id: str, made: StimulusSet) -> None:
        counts = {"task": made.pool.task, "items": len(made.items), "controls": len(made.controls)}
        about = _row(connection, id).about | counts
        if self._update(connection, id, status="succeeded", about=about, request={}):
            connection.execute(documents.insert().values(id=id, content=made.dumped("json")))


def _row(connection: sa.Connection, id: str) -> Any:
    return row_of(connection, _SHOWN, sets, id, "set")


def _describe(row: Any) -> StoredSet:
    return StoredSet(**row._mapping, **row.about, waiting=None)
