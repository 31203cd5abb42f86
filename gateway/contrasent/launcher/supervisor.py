"""Child processes that restart when they die, and never outlive their parent, and their logs."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NoReturn, Self

from contrasent.core.errors import StartupError
from contrasent.core.notes import ERROR_PREFIX, say
from contrasent.http.access import listens

LOG_BYTES = 10 * 2**20

_PIECE_BYTES = 2**16
_LAST_WORDS_SECONDS = 1  # the child's own children may hold its output open
_GRACE_SECONDS = 8
_SETTLED_SECONDS = 20  # one that dies sooner waits twice as long as the last time
_LONGEST_PAUSE_SECONDS = 60

# Leads the children's process group. Its input closes when the parent ends, even by SIGKILL.
_REAPER = "import os, sys; sys.stdin.read(); os.killpg(0, 9)"


@dataclass(frozen=True)
class Process:
    """It counts as ready once `address` takes connections. A `remedy` ends its failure to start."""

    name: str
    log_name: str
    command: Sequence[str]
    address: tuple[str, int]
    environment: Mapping[str, str] = field(default_factory=dict)
    remedy: str = ""


class _Child:
    def __init__(self, process: Process, logs: Path, group: int, stop_turn: int) -> None:
        self.process = process
        self.log = logs / f"{process.log_name}.log"
        self.stop_turn = stop_turn
        self.pause = 0.0
        self._group = group
        self.spawn()

    def spawn(self) -> None:
        self.started = time.monotonic()
        self.restart_at: float | None = None
        try:
            self.running = subprocess.Popen(
                self.process.command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **self.process.environment},
                process_group=self._group,
            )
        except OSError as error:
            raise StartupError(f"cannot start {self.process.name}: {error}") from error
        assert self.running.stdout is not None
        self.output = Log(self.running.stdout, self.log)

    def is_ready(self) -> bool:
        host, port = self.process.address
        return listens(port, host)

    def cause_of_death(self) -> str:
        status = self.running.returncode
        if status < 0:
            hint = ", as happens when memory runs out" if status == -9 else ""
            return f"signal {-status} ended it{hint}; see {self.log}"
        lines = self.output.last_lines()
        if ours := [line for line in lines if line.startswith(ERROR_PREFIX)]:
            return ours[-1].removeprefix(ERROR_PREFIX)
        return f"{lines[-1] if lines else f'it ended with status {status}'}; see {self.log}"


class Supervisor:
    """Children run in a process group of their own, so Ctrl-C reaches only the parent."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._children: list[_Child] = []

    def __enter__(self) -> Self:
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REAPER], stdin=subprocess.PIPE, process_group=0
        )
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for turn in sorted({child.stop_turn for child in self._children}):
                _terminate([c.running for c in self._children if c.stop_turn == turn])
        finally:  # a second Ctrl-C comes straight here
            self._reaper.communicate()
            for child in self._children:
                child.running.kill()
                child.running.wait()
                child.output.finish()

    def start(self, processes: Sequence[Process], stop_turn: int) -> None:
        """Start these together, and wait until all are ready. Lower turns are stopped first."""
        first = len(self._children)
        for process in processes:
            self._children.append(_Child(process, self._logs, self._reaper.pid, stop_turn))
        waiting = self._children[first:]
        while waiting:
            time.sleep(0.1)
            waiting = [child for child in waiting if not child.is_ready()]
            for child in self._dead():
                failure = f"{child.process.name} did not start: {child.cause_of_death()}"
                raise StartupError(failure + child.process.remedy)

    def watch(self) -> NoReturn:
        """Restart whatever dies, without end: a GPU or a disk may be back by morning."""
        while True:
            time.sleep(0.25)
            for child in self._dead():
                try:
                    _revive(child)
                except StartupError as error:
                    _tell(f"warning: {error}")
                    child.restart_at = time.monotonic() + _LONGEST_PAUSE_SECONDS

    def _dead(self) -> list[_Child]:
        return [child for child in self._children if child.running.poll() is not None]


def _revive(child: _Child) -> None:
    now = time.monotonic()
    if child.restart_at is None:
        settled = now - child.started > _SETTLED_SECONDS
        child.pause = 0 if settled else min(_LONGEST_PAUSE_SECONDS, 2 * child.pause or 1)
        child.restart_at = now + child.pause
        when = f" in {child.pause:.0f} s" if child.pause else ""
        _tell(f"Restarting {child.process.name}{when}: {child.cause_of_death()}")
    if now >= child.restart_at:
        child.spawn()


def _tell(news: str) -> None:
    with suppress(OSError):  # under nohup, it goes to a disk that may be full
        say(news)


def _terminate(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            process.kill()


class Log:
    """Copies `output` to the end of `path` until it closes. A full disk never reaches the child.

    A file that has grown to its bound becomes `path`.1.
    """

    def __init__(self, output: IO[bytes], path: Path) -> None:
        self._path = path
        self._last = b""
        self._copier = threading.Thread(target=self._copy, args=(output,), daemon=True)
        self._copier.start()

    def last_lines(self) -> list[str]:
        """Of a child that has ended, even if they could not be written."""
        self.finish()
        return self._last.decode(errors="replace").strip().splitlines()

    def finish(self) -> None:
        self._copier.join(_LAST_WORDS_SECONDS)

    def _copy(self, output: IO[bytes]) -> None:
        with output:
            while piece := os.read(output.fileno(), _PIECE_BYTES):
                self._last = (self._last + piece)[-_PIECE_BYTES:]
                with suppress(OSError):
                    self._append(piece)

    def _append(self, piece: bytes) -> None:
        """The file is open only meanwhile, so deleting it frees its space at once."""
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(piece)
            size = file.tell()
        if size >= LOG_BYTES:
            self._path.replace(f"{self._path}.1")
