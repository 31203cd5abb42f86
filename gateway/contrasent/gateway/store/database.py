"""Opening the database, bringing it up to date, and its transactions."""

import os
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from contrasent.core.errors import ContrasentError, StartupError, UnavailableError, one_line
from contrasent.gateway.store.tables import files

_WRITE_LOCK = 0x636F6E74  # an advisory lock's number in PostgreSQL
_CONNECTIONS = 8
_WAIT_SECONDS = 30
_CALM_SECONDS = 2  # a worker tries its commit again sooner than this
_TRIAL_BYTES = 2**18
_LEAST_FREE_BYTES = 2**18
_NO_ROOM = (
    "the job store's disk is full, or over its quota; free some space, "
    "and its jobs go on by themselves"
)
_UNWRITABLE = "the job store cannot be written; see the gateway's log, and check its database"
# SQLite calls a quota, and a full disk under its index of the log, an I/O error.
# The last code is PostgreSQL's.
_FULL_CODES = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100")
# Without the last two, a connection over a cut link would hang for many minutes.
_POSTGRES = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 1000 * _WAIT_SECONDS}


class Database:
    """SQLite or PostgreSQL. In both, writers take turns and a reader sees one moment."""

    def __init__(self, url: str) -> None:
        try:
            address = sa.make_url(url)
        except sa.exc.ArgumentError as error:
            raise StartupError(
                "the database URL should be like sqlite:///jobs.sqlite or "
                "postgresql://user:password@host/name"
            ) from error
        self._is_sqlite = address.get_backend_name() == "sqlite"
        if address.drivername == "postgresql":
            address = address.set(drivername="postgresql+psycopg")
        if not self._is_sqlite and address.get_backend_name() != "postgresql":
            raise StartupError(f"the job store is SQLite or PostgreSQL, not {address.drivername}")
        self._engine = sa.create_engine(
            address,
            pool_pre_ping=True,
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=_WAIT_SECONDS,
            connect_args={"timeout": _WAIT_SECONDS} if self._is_sqlite else _POSTGRES,
        )
        # Writers queue here, where they hold no connection that a reader needs. Left to itself,
        # SQLite has them sleep and try again, in no order.
        self._writer = threading.Lock()
        self._failure: tuple[float, str] | None = None  # of a write: when, and why
        try:
            self._file = self._private_file() if self._is_sqlite else None
            self._migrate()
        except (ContrasentError, sa.exc.DBAPIError, OSError) as error:
            self.close()
            cause = one_line(getattr(error, "orig", error))
            if isinstance(error, OSError):
                cause += "; it must be yours alone, so start this as its owner, or on a copy"
            elif isinstance(error, sa.exc.DBAPIError):
                cause += "; restore it from a backup, or name another"
            raise StartupError(f"cannot open the job store at {address}: {cause}") from error

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        postgres = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        return self._transaction("BEGIN" if self._is_sqlite else postgres)

    def rows(self, query: sa.Executable) -> Sequence[Any]:
        with self.reading() as connection:
            return connection.execute(query).all()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        postgres = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        opening = "BEGIN IMMEDIATE" if self._is_sqlite else postgres
        try:
            with self._writer, self._transaction(opening) as connection:
                yield connection
        except UnavailableError as error:
            self._failure = time.monotonic(), _NO_ROOM if str(error) == _NO_ROOM else _UNWRITABLE
            raise

    def trouble(self) -> str | None:
        """Why nothing can be stored just now, in words that anyone may read."""
        if self._file is not None:  # a full disk is then known before any write has failed
            with suppress(OSError):
                disk = shutil.disk_usage(self._file)
                if disk.free < _LEAST_FREE_BYTES < disk.total:  # some file systems give no sizes
                    return _NO_ROOM
        return failure[1] if (failure := self._failure) else None

    def try_to_recover(self) -> None:
        """A small write can succeed where a checkpoint cannot, so only a trial ends the trouble."""
        failure = self._failure
        if failure is None or time.monotonic() - failure[0] < _CALM_SECONDS:
            return
        with suppress(UnavailableError):
            with self.writing() as connection:
                content = os.urandom(_TRIAL_BYTES)  # PostgreSQL would compress any other
                connection.execute(files.insert().values(hash="trial", content=content))
                connection.execute(files.delete().filter_by(hash="trial"))
            if self._failure is failure:
                self._failure = None

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", None) or error
            code = getattr(cause, "sqlite_errorname" if self._is_sqlite else "sqlstate", None)
            failed = f"the database failed ({one_line(cause)}); check it and try again"
            raise UnavailableError(_NO_ROOM if code in _FULL_CODES else failed) from error

    def _private_file(self) -> Path | None:
        """SQLite gives the files that it makes beside this one the same mode."""
        with self._transaction("SELECT 1") as connection:
            name = connection.exec_driver_sql("PRAGMA database_list").one().file
        for suffix in ("", "-wal", "-shm") if name else ():
            with suppress(FileNotFoundError):
                Path(name + suffix).chmod(0o600)
        return Path(name) if name else None

    def _migrate(self) -> None:
        config = Config()
        folder = Path(__file__).with_name("migrations")
        config.set_main_option("script_location", str(folder).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.writing() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
            if found is not None and found not in known:
                raise StartupError(
                    f"a newer contrasent wrote it (format {found}); upgrade contrasent to open it"
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
        if self._is_sqlite:
            with self._engine.connect() as connection:  # so that readers never wait for a writer
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")


@dataclass
class Store:
    database: Database
