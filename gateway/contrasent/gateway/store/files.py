"""Users' files, by hash. They are kept for as long as the store, so that jobs can be repeated."""

import sqlalchemy as sa

from contrasent.core.errors import NotFoundError
from contrasent.core.materials import file_hash
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.tables import files


class FileStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, content: bytes) -> str:
        hash = file_hash(content)
        with self._database.writing() as connection:
            if connection.scalar(sa.select(files.c.hash).where(files.c.hash == hash)) is None:
                connection.execute(files.insert().values(hash=hash, content=content))
        return hash

    def get(self, hash: str) -> bytes:
        query = sa.select(files.c.content).where(files.c.hash == hash)
        with self._database.reading() as connection:
            # PostgreSQL cannot even compare some characters, such as NUL.
            content = connection.scalar(query) if hash.isalnum() else None
        if content is None:
            raise NotFoundError(
                f"no file has the hash {hash[:100]!r}; POST it to /v1/maps, /v1/lexicons or "
                "/v1/styles, and give the hash that comes back"
            )
        return bytes(content)
