"""The command line of each process that `up` runs on one machine."""

import hashlib
import math
import os
import re
import socket
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from contrasent.cli.model_flags import PER_MODEL_FLAGS
from contrasent.core.protocols import ModelSettings
from contrasent.http.access import EVERY_ADDRESS, LOOPBACK, TOKEN_VARIABLE, free_port, url_of
from contrasent.launcher.supervisor import Process

# -P, because a stray file in the working folder must not stand in for a module.
_CONTRASENT = (sys.executable, "-P", "-m", "contrasent.cli")
_SLOTS_PER_PROCESS = 4
_WITHOUT_JUDGE = "; or name another --judge, or none for jobs with --no-fluency"

Served = Sequence[tuple[str, Process]]  # each service, with its model's name


@dataclass(frozen=True, kw_only=True)
class Layout:
    """`models` has an entry for each service, and they listen on `host`.

    The head runs the gateway and the broker. Other machines reach its Redis at `redis_port`.
    """

    models: Sequence[ModelSettings]
    cohort: Sequence[str]
    proposer: str | None
    judge: str | None
    data_dir: Path
    slots: int
    host: str
    first_port: int | None
    gateway: tuple[str, int]
    is_head: bool
    redis_port: int | None
    token: str | None

    @property
    def gateway_url(self) -> str:
        return url_of(self._gateway_address)

    @property
    def database_url(self) -> str:
        return sqlite_url(self.data_dir / "jobs.sqlite")

    @property
    def queue(self) -> str:
        """Its own, so that stacks can share a Redis."""
        place = f"{socket.gethostname()}:{self.data_dir.resolve()}"
        name = self.gateway_url if self.redis_port else place
        return f"contrasent-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"

    def services(self) -> Served:
        # Idle threads spin by default, which starves the other services on the same cores.
        environment = {"OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE")}
        services = []
        for number, model in enumerate(self.models):
            port = self.first_port + number if self.first_port else free_port()
            flags = [f"--model={model.name}", f"--host={self.host}", f"--port={port}"]
            flags += [] if self.is_head else [f"--join={self.gateway_url}"]
            flags += ["--word-end"] if model.word_end else []
            flags += ["--trust-remote-code"] if model.trust_remote_code else []
            for flag in PER_MODEL_FLAGS:
                if (value := getattr(model, flag)) is not None:
                    flags.append(f"--{flag}={model.name}={value}")
            short_name = re.sub(r"[^\w.-]", "_", Path(model.name).name)[:60]
            process = Process(
                f"the service for {model.name}",
                f"service-{number + 1}-{short_name}",
                [*_CONTRASENT, "serve", *flags],
                (self.host, port),
                environment | self._secrets(""),
                _WITHOUT_JUDGE if model.name == self.judge else "",
            )
            services.append((model.name, process))
        return services

    def workers(self, broker_url: str) -> list[Process]:
        workers = []
        for number, slots in enumerate(divide_slots(self.slots), 1):
            port = free_port()
            flags = [f"--gateway-url={self.gateway_url}", f"--queue={self.queue}"]
            command = [*_CONTRASENT, "worker", *flags, f"--slots={slots}", f"--health-port={port}"]
            names = (
                ("the worker", "worker")
                if number == 1
                else (f"worker {number}", f"worker-{number}")
            )
            workers.append(Process(*names, command, (LOOPBACK, port), self._secrets(broker_url)))
        return workers

    def gateway_process(self, services: Served, broker_url: str) -> Process:
        host, port = self.gateway
        flags = [f"--service={name}={url_of(service.address)}" for name, service in services]
        flags += [f"--host={host}", f"--port={port}", f"--queue={self.queue}"]
        flags += [f"--models={','.join(self.cohort)}", f"--database-url={self.database_url}"]
        roles = {"CONTRASENT_PROPOSER": self.proposer or "", "CONTRASENT_JUDGE": self.judge or ""}
        environment = self._secrets(broker_url) | roles
        command = [*_CONTRASENT, "gateway", *flags]
        return Process("the gateway", "gateway", command, self._gateway_address, environment)

    @property
    def _gateway_address(self) -> tuple[str, int]:
        host, port = self.gateway
        return EVERY_ADDRESS.get(host, host), port

    def _secrets(self, broker_url: str) -> dict[str, str]:
        """In the environment, since a command line is there for all users to see."""
        return {
            TOKEN_VARIABLE: self.token or "",
            "CONTRASENT_BROKER_URL": broker_url,
            "CONTRASENT_SERVICES": "",  # another deployment's
        }


def divide_slots(slots: int) -> list[int]:
    """Among worker processes, since one computes on a single core."""
    count = min(math.ceil(slots / _SLOTS_PER_PROCESS), os.cpu_count() or 1)
    return [len(range(first, slots, count)) for first in range(count)]


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path.resolve())).render_as_string()
