"""The file from which a job in this process resumes: an SQLite database with a row for each run."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.schemas.results import RESULTS
from contrasent.schemas.slices import RunReport
from contrasent.schemas.specs import JobSpec
from contrasent.schemas.upgrades import upgraded

_APPLICATION = 0x636F6E74
_FORMAT = 1
_TABLES = (
    "CREATE TABLE job (spec TEXT NOT NULL, models TEXT NOT NULL, seconds REAL NOT NULL)",
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, checkpoint TEXT NOT NULL,"
    " result TEXT NOT NULL, fraction REAL NOT NULL, evaluations INTEGER NOT NULL)",
)


class CheckpointFile:
    """`runs` and `seconds` are as it was opened. It keeps no errors, so failed runs try again."""

    def __init__(
        self, path: Path, spec: JobSpec, identities: Mapping[str, str], warn: Callable[[str], None]
    ) -> None:
        self._path = path
        self._warn = warn
        self._has_failed = False
        try:
            self._file = sqlite3.connect(path.absolute(), timeout=0)
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        try:
            self._file.execute("PRAGMA locking_mode = EXCLUSIVE")
            with self._file:
                self._file.execute("BEGIN EXCLUSIVE")
                if not self._value("SELECT count(*) FROM sqlite_master"):
                    self._create(spec, identities)
                self._require_same(spec, identities)
                self.seconds = float(self._value("SELECT seconds FROM job"))
                self.runs = self._read_runs(spec.kind)
        except (sqlite3.Error, ValueError, InputError) as error:
            self.close()
            raise self._unusable(error) from error

    def close(self) -> None:
        self._file.close()

    def save(self, runs: Sequence[RunReport], seconds: float) -> None:
        """All or nothing. A full disk must not end a job whose results are still in memory."""
        rows = [
            (
                r.index,
                json.dumps(r.checkpoint),
                r.result.model_dump_json(),
                r.fraction,
                r.evaluations,
            )
            for r in runs
            if r.result is not None
        ]
        try:
            with self._file:
                self._file.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", rows)
                self._file.execute("UPDATE job SET seconds = ?", (seconds,))
        except sqlite3.Error as error:
            if not self._has_failed:
                self._warn(f"cannot save the progress in {self._path} ({error}); check its disk")
            self._has_failed = True

    def _value(self, query: str) -> str:
        value: str = self._file.execute(query).fetchone()[0]
        return value

    def _create(self, spec: JobSpec, identities: Mapping[str, str]) -> None:
        marks = f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {_FORMAT}"
        for statement in (*marks, *_TABLES):
            self._file.execute(statement)
        job = spec.work_json(), json.dumps(identities)
        self._file.execute("INSERT INTO job VALUES (?, ?, 0)", job)

    def _require_same(self, spec: JobSpec, identities: Mapping[str, str]) -> None:
        if int(self._value("PRAGMA application_id")) != _APPLICATION:
            raise InputError("it is another program's database")
        if int(self._value("PRAGMA user_version")) > _FORMAT:
            raise InputError("a newer contrasent wrote it, so upgrade contrasent to go on")
        kept, now = json.loads(self._value("SELECT spec FROM job")), json.loads(spec.work_json())
        if kept["kind"] == spec.kind:  # this fills in the fields that are younger than the file
            kept = type(spec).model_validate(upgraded(kept)).model_dump(mode="json")
        fields = now if kept["kind"] == spec.kind else ["kind"]
        if others := [f"{f} ({json.dumps(kept[f])[:60]})" for f in fields if kept[f] != now[f]]:
            raise InputError(f"its job differs in {', '.join(others)}, so give those to go on")
        for name, identity in json.loads(self._value("SELECT models FROM job")).items():
            if identities[name] != identity:
                raise InputError(f"its job began with {name} as {identity}, so load that to go on")

    def _read_runs(self, kind: str) -> list[RunReport]:
        return [
            RunReport(
                index=number,
                checkpoint=json.loads(checkpoint),
                result=RESULTS[kind].model_validate_json(result),
                fraction=fraction,
                evaluations=evaluations,
            )
            for number, checkpoint, result, fraction, evaluations in self._file.execute(
                "SELECT * FROM runs"
            )
        ]

    def _unusable(self, error: Exception) -> InputError:
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another process is using it" if busy else error
        return InputError(f"cannot use {self._path}: {cause}; or name a new --checkpoint")
