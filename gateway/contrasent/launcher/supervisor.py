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

from contrasent.core.errors import ERROR_PREFIX, StartupError, say
from contrasent.http.access import listens

LOG_BYTES = 10 * 2**20  # a log that has grown to this becomes NAME.1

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

    def is_ready(self) -> bool:
        return listens(self.address[1], self.address[0])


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
        self._last_words = bytearray()  # known even if they could not be written
        copying = self.running.stdout, self.log, self._last_words
        self.copier = threading.Thread(target=_copy, args=copying, daemon=True)
        self.copier.start()

    def revive(self) -> None:
        now = time.monotonic()
        if self.restart_at is None:
            settled = now - self.started > _SETTLED_SECONDS
            self.pause = 0 if settled else min(_LONGEST_PAUSE_SECONDS, 2 * self.pause or 1)
            self.restart_at = now + self.pause
            when = f" in {self.pause:.0f} s" if self.pause else ""
            _tell(f"Restarting {self.process.name}{when}: {self.cause_of_death()}")
        if now >= self.restart_at:
            self.spawn()

    def cause_of_death(self) -> str:
        status = self.running.returncode
        if status < 0:
            hint = ", as happens when memory runs out" if status == -9 else ""
            return f"signal {-status} ended it{hint}; see {self.log}"
        self.copier.join(_LAST_WORDS_SECONDS)
        lines = self._last_words.decode(errors="replace").strip().splitlines()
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
                child.copier.join(_LAST_WORDS_SECONDS)

    def start(self, processes: Sequence[Process], stop_turn: int) -> None:
        """Start these together, and wait until all are ready. Lower turns are stopped first."""
        first = len(self._children)
        for process in processes:
            self._children.append(_Child(process, self._logs, self._reaper.pid, stop_turn))
        waiting = self._children[first:]
        while waiting:
            time.sleep(0.1)
            waiting = [child for child in waiting if not child.process.is_ready()]
            for child in self._dead():
                failure = f"{child.process.name} did not start: {child.cause_of_death()}"
                raise StartupError(failure + child.process.remedy)

    def watch(self) -> NoReturn:
        """Restart whatever dies, without end: a GPU or a disk may be back by morning."""
        while True:
            time.sleep(0.25)
            for child in self._dead():
                try:
                    child.revive()
                except StartupError as error:
                    _tell(f"warning: {error}")
                    child.restart_at = time.monotonic() + _LONGEST_PAUSE_SECONDS

    def _dead(self) -> list[_Child]:
        return [child for child in self._children if child.running.poll() is not None]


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


def _copy(output: IO[bytes], log: Path, last_words: bytearray) -> None:
    """To the end of the log, until the output closes. A full disk never reaches the child."""
    with output:
        while piece := os.read(output.fileno(), _PIECE_BYTES):
            last_words[:] = (last_words + piece)[-_PIECE_BYTES:]
            with suppress(OSError):
                _append(piece, log)


def _append(piece: bytes, log: Path) -> None:
    """The file is open only meanwhile, so deleting it frees its space at once."""
    with open(log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(piece)
        size = file.tell()
    if size >= LOG_BYTES:
        log.replace(f"{log}.1")
