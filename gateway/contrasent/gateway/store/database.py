"""Opening the database, bringing it up to date, and its transactions."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from contrasent.core.errors import ContrasentError, StartupError, UnavailableError, one_line

_WRITE_LOCK = 0x636F6E74  # an advisory lock's number in PostgreSQL
_CONNECTIONS = 8
_WAIT_SECONDS = 30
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
        try:
            self._migrate()
        except (ContrasentError, sa.exc.DBAPIError) as error:
            self.close()
            cause = one_line(getattr(error, "orig", error))
            if isinstance(error, sa.exc.DBAPIError):
                cause += "; restore it from a backup, or name another"
            raise StartupError(f"cannot open the job store at {address}: {cause}") from error

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        postgres = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        return self._transaction("BEGIN" if self._is_sqlite else postgres)

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        postgres = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
        opening = "BEGIN IMMEDIATE" if self._is_sqlite else postgres
        with self._writer, self._transaction(opening) as connection:
            yield connection

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            cause = one_line(getattr(error, "orig", None) or error)
            raise UnavailableError(
                f"the database failed ({cause}); check it and try again"
            ) from error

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
