"""The file from which a job in this process resumes: an SQLite database with a row for each run."""

import glob
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from contrasent.core.errors import InputError, say, warn
from contrasent.jobs.slices import RunReport
from contrasent.jobs.upgrades import upgraded
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import task_of

_APPLICATION = 0x636F6E74
_FORMAT = 1
_TABLES = (
    "CREATE TABLE job (spec TEXT NOT NULL, models TEXT NOT NULL, seconds REAL NOT NULL)",
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, checkpoint TEXT NOT NULL,"
    " result TEXT NOT NULL, fraction REAL NOT NULL, evaluations INTEGER NOT NULL)",
)


class CheckpointFile:
    """`runs` and `seconds` are as it was opened. It keeps no errors, so failed runs try again."""

    def __init__(self, path: Path, spec: Spec, identities: Mapping[str, str]) -> None:
        self._path = path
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
                self.runs = list(self._read_runs(spec.kind))
        except (sqlite3.Error, ValueError, InputError) as error:
            self.close()
            raise self._unusable(error) from error

    def close(self) -> None:
        self._file.close()

    def save(self, runs: Sequence[RunReport], seconds: float) -> None:
        """All or nothing. A full disk must not end a job whose results are still in memory."""
        rows = [_row(run) for run in runs if run.result is not None]
        try:
            with self._file:
                self._file.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", rows)
                self._file.execute("UPDATE job SET seconds = ?", (seconds,))
        except sqlite3.Error as error:
            if not self._has_failed:
                warn(f"cannot save the progress in {self._path} ({error}); check its disk")
            self._has_failed = True

    def _value(self, query: str) -> Any:
        return self._file.execute(query).fetchone()[0]

    def _create(self, spec: Spec, identities: Mapping[str, str]) -> None:
        marks = f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {_FORMAT}"
        for statement in (*marks, *_TABLES):
            self._file.execute(statement)
        job = _work_of(spec), json.dumps(identities)
        self._file.execute("INSERT INTO job VALUES (?, ?, 0)", job)

    def _require_same(self, spec: Spec, identities: Mapping[str, str]) -> None:
        if self._value("PRAGMA application_id") != _APPLICATION:
            raise InputError("it is another program's database")
        if self._value("PRAGMA user_version") > _FORMAT:
            raise InputError("a newer contrasent wrote it, so upgrade contrasent to go on")
        kept, now = json.loads(self._value("SELECT spec FROM job")), json.loads(_work_of(spec))
        if kept["kind"] == spec.kind:  # this fills in the fields that are younger than the file
            kept = type(spec).model_validate(upgraded(kept)).model_dump(mode="json")
        fields = now if kept["kind"] == spec.kind else ["kind"]
        if others := [f"{f} ({json.dumps(kept[f])[:60]})" for f in fields if kept[f] != now[f]]:
            raise InputError(f"its job differs in {', '.join(others)}, so give those to go on")
        for name, identity in json.loads(self._value("SELECT models FROM job")).items():
            if identities[name] != identity:
                raise InputError(f"its job began with {name} as {identity}, so load that to go on")

    def _read_runs(self, kind: str) -> Iterator[RunReport]:
        for number, checkpoint, result, fraction, count in self._file.execute("SELECT * FROM runs"):
            yield RunReport(
                index=number,
                checkpoint=json.loads(checkpoint),
                result=task_of(kind).outcome.model_validate_json(result),
                fraction=fraction,
                evaluations=count,
            )

    def _unusable(self, error: Exception) -> InputError:
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another process is using it" if busy else error
        return InputError(f"cannot use {self._path}: {cause}; or name a new `checkpoint`")


class Checkpointing:
    """In the file that the user named or, until the results are whole, in one beside them."""

    def __init__(self, named: Path | None = None, output: Path | None = None) -> None:
        self.named = named
        self._output = output
        self._path: Path | None = None  # once it is in use

    @contextmanager
    def opened(self, spec: Spec, identities: Mapping[str, str]) -> Iterator[CheckpointFile | None]:
        file = None
        if (path := self.named or self._beside_output(spec, identities)) is not None:
            try:
                file, self._path = CheckpointFile(path, spec, identities), path
            except InputError as error:
                if self.named:
                    raise
                warn(f"the job cannot be resumed if it stops: {error}")
        if file and file.runs:
            say(f"Going on from {path}.")
        with closing(file) if file else nullcontext():
            yield file

    def finish(self, whole: bool) -> None:
        """Once the results have been saved."""
        if self._path is not None and not whole:
            say(f"Repeat the job to go on from {self._path}.")
        elif self._path is not None and self.named is None:
            self._path.unlink(missing_ok=True)

    def _beside_output(self, spec: Spec, identities: Mapping[str, str]) -> Path | None:
        """Named after the job, so that another job with the same output starts afresh."""
        if self._output is None:
            return None
        job = f"{_work_of(spec)} {sorted(identities.items())}"
        digest = hashlib.sha256(job.encode()).hexdigest()[:8]
        path = self._output.with_name(f"{self._output.name}.{digest}.checkpoint")
        others = sorted(path.parent.glob(f"{glob.escape(self._output.name)}.*.checkpoint"))
        for other in () if path.exists() else others:
            # Another release, with other fields, gives the same job another name.
            try:
                CheckpointFile(other, spec, identities).close()
            except InputError as error:
                warn(f"starting afresh, and {error}")
            else:
                return other
        return path


def _row(run: RunReport) -> tuple[int, str, str, float, int]:
    result = run.result.model_dump_json()
    return run.index, json.dumps(run.checkpoint), result, run.fraction, run.evaluations


def _work_of(spec: Spec) -> str:
    """All that decides the results, by which a checkpoint knows its job."""
    return spec.model_dump_json(exclude={"columns", "as_typed"})
