"""`contrasent up` as a real process."""

import os
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from contrasent.http.access import free_port, listens
from tests.support.api import client_for
from tests.support.servers import running, wait_for

CONTRASENT = [sys.executable, "-m", "contrasent.cli"]
_MARK = "STACK_UNDER_TEST"  # inherited, so it finds descendants even once they are orphans


class Stack:
    def __init__(self, process, port, log, mark):
        self.process, self.port, self.log, self._mark = process, port, log, mark
        self.url = f"http://127.0.0.1:{port}"
        self.client = client_for(self.url)
        self._seen = []

    def wait_until_ready(self):
        wait_for(lambda: listens(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        wait_for(lambda: "Ready at" in self.log.read_text())

    def processes(self):
        """Those that this stack started, and that still run."""
        found = list(self._seen)
        with suppress(psutil.NoSuchProcess):  # Redis overwrites its environment, so remember it
            found += psutil.Process(self.process.pid).children(recursive=True)
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_MARK) == self._mark and process.pid != self.process.pid:
                    found.append(process)
        self._seen = list(set(found))
        return [process for process in self._seen if _is_alive(process)]

    def child(self, role):
        """The oldest process that is this program, or runs this contrasent command."""

        def roles(process):
            program, *arguments = process.cmdline()
            return [Path(program.split()[0]).name, *arguments[:4]]

        return min((p for p in self.processes() if role in roles(p)), key=lambda p: p.pid)


def _is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def up(data_dir, *flags, path="", port=None, **variables):
    """A `port` is one that the flags' configuration names."""
    if port is None:
        flags = ["--port", port := free_port(), *flags]
    mark = uuid.uuid4().hex
    log = data_dir.with_name(f"{mark}.log")
    command = [*CONTRASENT, "up", "--data-dir", data_dir, *flags]
    environment = {**os.environ, "PATH": str(path), _MARK: mark, **variables}
    environment["CONTRASENT_LEASE_SECONDS"] = "5"
    with log.open("w") as file, running(command, stderr=file, env=environment) as process:
        stack = Stack(process, port, log, mark)
        with stack.client:
            yield stack
