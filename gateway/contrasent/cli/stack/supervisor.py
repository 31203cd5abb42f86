"""Child processes that restart when they die, and never outlive their parent."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn, Self

from contrasent.cli.console import ERROR_PREFIX, say
from contrasent.core.errors import StartupError
from contrasent.web.ports import listens

_GRACE_SECONDS = 8
_RESTARTS = 5

# Leads the children's process group. Its input closes when the parent ends, even by SIGKILL.
_REAPER = "import os, sys; sys.stdin.read(); os.killpg(0, 9)"


@dataclass(frozen=True)
class Process:
    """It counts as ready once `address` takes connections."""

    name: str
    log_name: str
    command: Sequence[str]
    address: tuple[str, int]
    environment: Mapping[str, str] = field(default_factory=dict)


class _Child:
    def __init__(self, process: Process, logs: Path, group: int, stop_turn: int) -> None:
        self.process = process
        self.log = logs / f"{process.log_name}.log"
        self.stop_turn = stop_turn
        self.restarts = 0  # since it was last ready
        self._group = group
        self.spawn()

    def spawn(self) -> None:
        try:
            with self.log.open("ab") as log:
                self._log_start = log.tell()
                self.running = subprocess.Popen(
                    self.process.command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env={**os.environ, **self.process.environment},
                    process_group=self._group,
                )
        except OSError as error:
            raise StartupError(f"cannot start {self.process.name}: {error}") from error

    def is_ready(self) -> bool:
        host, port = self.process.address
        return listens(port, host)

    def cause_of_death(self) -> str:
        status = self.running.returncode
        if status < 0:
            hint = ", as happens when memory runs out" if status == -9 else ""
            return f"signal {-status} ended it{hint}; see {self.log}"
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            lines = log.read().decode(errors="replace").strip().splitlines()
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

    def start(
        self, processes: Sequence[Process], stop_turn: int, optional: Process | None = None
    ) -> bool:
        """Start these together, and wait until all are ready. Lower turns are stopped first.

        One of them may be `optional`. If it fails, the others go on, and the answer is False.
        """
        complete = True
        first = len(self._children)
        for process in processes:
            self._children.append(_Child(process, self._logs, self._reaper.pid, stop_turn))
        waiting = self._children[first:]
        while waiting:
            time.sleep(0.1)
            waiting = [child for child in waiting if not child.is_ready()]
            for child in self._dead():
                failure = f"{child.process.name} did not start: {child.cause_of_death()}"
                if child.process is not optional:
                    raise StartupError(failure)
                say(f"warning: {failure}")
                self._children.remove(child)
                waiting, complete = [other for other in waiting if other is not child], False
        return complete

    def watch(self) -> NoReturn:
        """Restart whatever dies, until one child fails to start several times in a row."""
        while True:
            time.sleep(0.5)
            for child in self._children:
                if child.restarts and child.is_ready():
                    child.restarts = 0
            for child in self._dead():
                cause = child.cause_of_death()
                if child.restarts == _RESTARTS:
                    raise StartupError(f"{child.process.name} does not restart: {cause}")
                say(f"Restarting {child.process.name}: {cause}")
                child.restarts += 1
                child.spawn()

    def _dead(self) -> list[_Child]:
        return [child for child in self._children if child.running.poll() is not None]


def _terminate(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            process.kill()
