"""The command line of each process in a local stack."""

import hashlib
import os
import re
import socket
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL

from contrasent.cli.model_flags import PER_MODEL_FLAGS
from contrasent.cli.stack.supervisor import Process
from contrasent.core.protocols import ModelSettings
from contrasent.web.ports import LOOPBACK, free_port

# -P, because a stray file in the working folder must not stand in for a module.
_CONTRASENT = (sys.executable, "-P", "-m", "contrasent.cli")


@dataclass(frozen=True)
class Layout:
    """`models` holds the cohort, the proposer and the judge. Only the gateway listens on `host`."""

    models: Sequence[ModelSettings]
    cohort: Sequence[str]
    proposer: str | None
    judge: str | None
    data_dir: Path
    slots: int
    host: str
    port: int

    @property
    def gateway_url(self) -> str:
        return f"http://{_bracketed(self._gateway_address[0])}:{self.port}"

    @property
    def database_url(self) -> str:
        return sqlite_url(self.data_dir / "jobs.sqlite")

    @property
    def queue(self) -> str:
        """Its own, so that stacks can share a Redis."""
        place = os.fsencode(f"{socket.gethostname()}:{self.data_dir.resolve()}")
        return f"contrasent-{hashlib.sha256(place).hexdigest()[:12]}"

    def redis(self, program: str) -> Process:
        port = free_port()
        flags = ["--bind", LOOPBACK, "--port", str(port), "--save", "", "--appendonly", "no"]
        # In a folder of its own it finds no dump.rdb to load.
        flags += ["--dir", str(self.data_dir.resolve())]
        return Process("Redis", "redis", [program, *flags], (LOOPBACK, port))

    def services(self) -> dict[str, Process]:
        # Idle threads spin by default, which starves the other services on the same cores.
        environment = {"OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE")}
        services = {}
        for number, model in enumerate(self.models, 1):
            port = free_port()
            flags = [f"--model={model.name}", f"--port={port}"]
            flags += ["--word-end"] if model.word_end else []
            for flag in PER_MODEL_FLAGS:
                if (value := getattr(model, flag)) is not None:
                    flags.append(f"--{flag}={model.name}={value}")
            short_name = re.sub(r"[^\w.-]", "_", Path(model.name).name)[:60]
            services[model.name] = Process(
                f"the service for {model.name}",
                f"service-{number}-{short_name}",
                [*_CONTRASENT, "serve", *flags],
                (LOOPBACK, port),
                environment,
            )
        return services

    def worker(self, services: dict[str, Process], broker_url: str) -> Process:
        port = free_port()
        flags = [f"--gateway-url={self.gateway_url}", f"--slots={self.slots}"]
        command = [*_CONTRASENT, "worker", *self._wiring(services), *flags, f"--health-port={port}"]
        return Process("the worker", "worker", command, (LOOPBACK, port), _broker(broker_url))

    def gateway(self, services: dict[str, Process], broker_url: str) -> Process:
        flags = [f"--host={self.host}", f"--port={self.port}", "--trusted-network"]
        flags += [f"--models={','.join(self.cohort)}"]
        flags += [f"--database-url={self.database_url}"]
        command = [*_CONTRASENT, "gateway", *self._wiring(services), *flags]
        roles = {"CONTRASENT_PROPOSER": self.proposer or "", "CONTRASENT_JUDGE": self.judge or ""}
        environment = _broker(broker_url) | roles
        return Process("the gateway", "gateway", command, self._gateway_address, environment)

    @property
    def _gateway_address(self) -> tuple[str, int]:
        return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host), self.port

    def _wiring(self, services: dict[str, Process]) -> list[str]:
        urls = [f"--service={name}={service_url(service)}" for name, service in services.items()]
        return [*urls, f"--queue={self.queue}"]


def service_url(service: Process) -> str:
    return f"http://{LOOPBACK}:{service.address[1]}"


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path.resolve())).render_as_string()


def _broker(url: str) -> dict[str, str]:
    """In the environment, since a password on a command line is there for all users to see."""
    return {"CONTRASENT_BROKER_URL": url}


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
