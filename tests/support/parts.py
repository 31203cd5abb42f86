"""A stack whose every part is a process that the test itself starts, stops and restarts."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

from contrasent.http.access import LOOPBACK, free_port, listens
from tests.support.api import TOKEN, client_for
from tests.support.servers import program, wait_for
from tests.support.stack import CONTRASENT


class Part:
    def __init__(self, role, command, port, folder, environment):
        self.role, self.port, self.log = role, port, folder / f"{role}-{port}.log"
        self._command = [str(word) for word in command]
        self._options = {"cwd": folder, "env": {**os.environ, **environment}}
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, **self._options)

    def is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        return listens(self.port)

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)


@contextmanager
def parts_for(models, folder, workers, lease_seconds):
    """The parts, once all are up, and a client. A model that is named again joins as a replica."""
    gateway, redis, ports = free_port(), free_port(), [free_port() for _ in models]
    url = f"http://{LOOPBACK}:{gateway}"
    environment = {
        "CONTRASENT_TOKEN": TOKEN,
        "CONTRASENT_BROKER_URL": f"redis://{LOOPBACK}:{redis}/0",
        "CONTRASENT_GATEWAY_URL": url,
        "OMP_NUM_THREADS": "1",
    }
    with ExitStack() as stack:
        parts, given = [], {}

        def start(role, port, *command):
            parts.append(Part(role, [*command, port], port, folder, environment))
            stack.callback(parts[-1].end)

        start("redis", redis, program("redis-server"), "--bind", LOOPBACK, "--save", "", "--port")
        for model, port in zip(models, ports, strict=True):
            join = ["--join", url] if model in given else []
            given.setdefault(model, f"--service={model}=http://{LOOPBACK}:{port}")
            start("service", port, *CONTRASENT, "serve", "--model", model, *join, "--port")
        flags = [*given.values(), f"--lease-seconds={lease_seconds}", "--port"]
        start("gateway", gateway, *CONTRASENT, "gateway", *flags)
        for _ in range(workers):
            flags = ["--slots=2", "--slice-seconds=0.3", "--health-port"]
            start("worker", free_port(), *CONTRASENT, "worker", *flags)
        wait_for(lambda: all(part.is_up() for part in parts))
        client = stack.enter_context(client_for(url, TOKEN))
        client.url = url
        yield parts, client
