"""From a whole deployment to the command line of each process that `up` runs on one machine."""

import hashlib
import math
import os
import re
import socket
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import URL

from contrasent.api.loading import PER_MODEL
from contrasent.core.devices import AUTO
from contrasent.core.errors import InputError
from contrasent.core.protocols import ModelSettings
from contrasent.gateway import ForParticipants
from contrasent.http import access
from contrasent.launcher.config import Config, Machine, Reading
from contrasent.launcher.devices import with_devices
from contrasent.launcher.supervisor import Process

# -P, because a stray file in the working folder must not stand in for a module.
_CONTRASENT = (sys.executable, "-P", "-m", "contrasent.cli")
_SLOTS_PER_PROCESS = 4
_WITHOUT_JUDGE = "; or name another `judge`, or none for jobs without fluency"

# A slot has one request a model in flight, and none while it thinks, so one leaves a GPU idle.
GPU_SLOTS = 4
_REDIS_PORT = 6379

Served = Sequence[tuple[str, Process]]  # each service, with its model's name


class Layout:
    """One machine's part. `models` has an entry for each service, and they listen on `host`.

    The head runs the gateway and the broker. Other machines reach its Redis at `redis_port`.
    """

    def __init__(self, config: Config, name: str, data_dir: Path, token: str | None) -> None:
        self.config, self.token = config, token
        head, *others = config.machines.values()
        machine = config.machines[name]
        self.is_head = machine is head
        self.models = with_devices(_served_by(machine, config, self.is_head))
        default_slots = _slots(self.models, others) if self.is_head else 0
        self.slots = default_slots if machine.slots is None else machine.slots

        has_far_workers = any(one.slots for one in others)
        self.redis_port = config.redis_port or (_REDIS_PORT if has_far_workers else None)
        if self.redis_port and token is None:
            raise InputError(
                "other workers reach this Redis with the token as its password, so it needs a "
                f"token; set {access.TOKEN_VARIABLE} or give `token_file`, "
                f"and make one with: {access.MAKE_TOKEN}"
            )
        self.host = machine.host if others or self.redis_port else access.LOOPBACK
        self._first_port = machine.first_port
        self.gateway = head.host, config.port
        self._gateway_address = access.EVERY_ADDRESS.get(head.host, head.host), config.port
        self.gateway_url = access.url_of(self._gateway_address)
        # The folder may be one that all the machines share.
        self.data_dir = data_dir if self.is_head else data_dir / "machines" / name
        self.database_url = sqlite_url(self.data_dir / "jobs.sqlite")

    @property
    def queue(self) -> str:
        """Its own, so that stacks can share a Redis."""
        place = f"{socket.gethostname()}:{self.data_dir.resolve()}"
        name = self.gateway_url if self.redis_port else place
        return f"contrasent-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"

    def services(self) -> Served:
        # Idle threads spin by default, which starves the other services on the same cores.
        environment = {"OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE")}
        environment |= self._secrets("")
        services = []
        for number, model in enumerate(self.models):
            port = self._first_port + number if self._first_port else access.free_port()
            flags = [f"--model={model.name}", f"--host={self.host}", f"--port={port}"]
            flags += [] if self.is_head else [f"--join={self.gateway_url}"]
            flags += ["--word-end"] if model.word_end else []
            flags += ["--trust-remote-code"] if model.trust_remote_code else []
            for flag in PER_MODEL:
                if (value := getattr(model, flag)) is not None:
                    flags.append(f"--{flag}={model.name}={value}")
            short_name = re.sub(r"[^\w.-]", "_", Path(model.name).name)[:60]
            names = f"the service for {model.name}", f"service-{number + 1}-{short_name}"
            command = [*_CONTRASENT, "serve", *flags]
            remedy = _WITHOUT_JUDGE if model.name == self.config.judge else ""
            process = Process(*names, command, (self.host, port), environment, remedy)
            services.append((model.name, process))
        return services

    def workers(self, broker_url: str) -> list[Process]:
        workers, secrets = [], self._secrets(broker_url)
        for number, slots in enumerate(divide_slots(self.slots), 1):
            port = access.free_port()
            flags = [f"--gateway-url={self.gateway_url}", f"--queue={self.queue}"]
            command = [*_CONTRASENT, "worker", *flags, f"--slots={slots}", f"--health-port={port}"]
            name = "the worker" if number == 1 else f"worker {number}"
            log = "worker" if number == 1 else f"worker-{number}"
            workers.append(Process(name, log, command, (access.LOOPBACK, port), secrets))
        return workers

    def gateway_process(self, services: Served, broker_url: str) -> Process:
        host, port = self.gateway
        flags = [f"--service={name}={access.url_of(service.address)}" for name, service in services]
        flags += [f"--host={host}", f"--port={port}", f"--queue={self.queue}"]
        flags += [f"--models={','.join(self.config.models)}", f"--database-url={self.database_url}"]
        environment = self._secrets(broker_url)
        environment["CONTRASENT_PROPOSER"] = self.config.proposer or ""
        environment["CONTRASENT_JUDGE"] = self.config.judge or ""
        for name in ForParticipants.model_fields:
            environment[f"CONTRASENT_{name.upper()}"] = str(getattr(self.config, name) or "")
        command = [*_CONTRASENT, "gateway", *flags]
        return Process("the gateway", "gateway", command, self._gateway_address, environment)

    def _secrets(self, broker_url: str) -> dict[str, str]:
        """In the environment, since a command line is there for all users to see."""
        return {
            access.TOKEN_VARIABLE: self.token or "",
            "CONTRASENT_BROKER_URL": broker_url,
            "CONTRASENT_SERVICES": "",  # another deployment's
        }


def divide_slots(slots: int) -> list[int]:
    """Among worker processes, since one computes on a single core."""
    count = min(math.ceil(slots / _SLOTS_PER_PROCESS), os.cpu_count() or 1)
    return [len(range(first, slots, count)) for first in range(count)]


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path.resolve())).render_as_string()


def _served_by(machine: Machine, config: Config, is_head: bool) -> list[ModelSettings]:
    placed = {model for one in config.machines.values() for model in one.serves}
    return [
        ModelSettings(model, device, **dict(config.settings.get(model, Reading())))
        for model in config.names()
        for device in machine.serves.get(model, [AUTO] if is_head and model not in placed else [])
    ]


def _slots(local: Sequence[ModelSettings], others: Sequence[Machine]) -> int:
    """Enough for the model that has the most replicas. Another machine's `auto` counts as a GPU."""
    replicas = [(one.name, one.device) for one in local]
    replicas += [(n, d) for one in others for n, devices in one.serves.items() for d in devices]
    wanted: Counter[str] = Counter()
    for model, device in replicas:
        wanted[model] += 1 if device == "cpu" else GPU_SLOTS
    return min(256, max(wanted.values(), default=1))
