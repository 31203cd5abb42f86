"""The servers, each as its options and how it runs. Ctrl-C is their way to end, and no failure."""

import logging
import os
import socket
import threading
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from contrasent.api.extras import require_extra
from contrasent.api.loading import Loading, PerModel, by_model
from contrasent.api.places import Access
from contrasent.core import without_gc
from contrasent.core.errors import InputError, ModelError, StartupError
from contrasent.core.protocols import DEFAULT_JUDGE, ModelSettings
from contrasent.gateway import ForParticipants, GatewaySettings, OnBroker
from contrasent.http.access import LOOPBACK, MAKE_TOKEN, TOKEN_VARIABLE, bind, is_loopback, listen
from contrasent.http.background import start_log
from contrasent.http.connection import checked_url
from contrasent.launcher.config import Config, Machine, Reading, read_config
from contrasent.options import DEFAULT_PROPOSER, OneModel
from contrasent.schema import validated

logger = logging.getLogger(__name__)
Port = Annotated[int, Field(ge=1, le=65535)]
_MOST_REPLICAS = 64
_OF_ANY_STACK = {"config", "machine", "data_dir", "broker_url", "token_file"}


class Server(Access):
    ENVIRONMENT: ClassVar[tuple[str, ...]] = ()  # the options that CONTRASENT_NAME can give

    host: str = LOOPBACK
    """The address to listen on."""

    def run(self) -> None:
        raise NotImplementedError

    def require_token_at(self, host: str) -> None:
        if not (self.token or is_loopback(host)):
            raise InputError(
                f"on {host or 'every address'}, anyone who can reach this machine could use "
                f"contrasent, so it needs a token; set {TOKEN_VARIABLE} or give `token_file`, "
                f"the same on every machine, and make one with: {MAKE_TOKEN}"
            )


class Stack(ForParticipants, Server, Loading):
    """Run the whole stack on this machine, or this machine's part of it, until Ctrl-C."""

    ENVIRONMENT = ("broker_url",)

    models: list[str] = Field([])
    """Hugging Face names or local folders to serve."""
    proposer: str = DEFAULT_PROPOSER
    """The masked model that proposes words, or none."""
    judge: str = DEFAULT_JUDGE
    """The causal model that writes and judges, or none."""
    replicas: PerModel
    """How many services each model gets, spread over the GPUs."""
    slots: int | None = Field(None, ge=1, le=256)
    """How many slices a worker runs at once. By default 4 for a replica on a GPU, else 1."""
    port: Port = 8000
    """The port to listen on."""
    config: Path | None = None
    """A TOML file of models, machines and devices, in place of the options above."""
    machine: str | None = None
    """Which of that file's machines this one is."""
    data_dir: Path = Path("contrasent-data")
    """Where the jobs and the logs are kept."""
    broker_url: str | None = None
    """Your own Redis. By default a redis-server on PATH is started, or SQLite is used."""

    def run(self) -> None:
        if os.name != "posix":
            raise StartupError("`up` needs Linux or macOS; on Windows, use WSL or Docker Compose")
        require_extra("all")
        if self.config is not None:
            for option in self.model_dump(exclude=_OF_ANY_STACK, exclude_defaults=True):
                raise InputError(f"`{option}` does not go with `config`; put it in the file")
        elif self.machine is not None:
            raise InputError("`machine` names a machine of a file; give the file with `config`")
        config = read_config(self.config) if self.config else self._of_one_machine()
        machine = config.choose_machine(self.machine)
        config.require_reachable(machine)
        self.require_token_at(config.machines[machine].host)
        from contrasent.launcher.launch import run_stack
        from contrasent.launcher.layout import Layout

        with suppress(KeyboardInterrupt):
            run_stack(Layout(config, machine, self.data_dir, self.token), self.broker_url)

    def _of_one_machine(self) -> Config:
        if len(set(self.models)) < max(2, len(self.models)):
            raise InputError("name at least two models, each once, with `models` or in a `config`")
        shared = {"models", "proposer", "judge", "port", *ForParticipants.model_fields}
        roles = validated(Config, self.model_dump(include=shared))
        models = self.settings_for(self.models, roles.names())
        counts = by_model("replicas", self.replicas, roles.names())
        serves, settings = {}, {}
        for name, model in models.items():
            count = counts.get(name, counts.get(None, "1"))
            if not (count.isdecimal() and 1 <= int(count) <= _MOST_REPLICAS):
                raise InputError(f"`replicas` {count!r} should be from 1 to {_MOST_REPLICAS}")
            serves[name] = [model.device] * int(count)
            settings[name] = Reading.model_validate(model, from_attributes=True)
        # A service explains a device that it does not know, and a socket a host.
        machine = Machine.model_construct(host=self.host, slots=self.slots, serves=serves)
        return roles.model_copy(update={"settings": settings, "machines": {"local": machine}})


class Service(Server, Loading, OneModel):
    """Run one model's scoring service."""

    ENVIRONMENT = ("device", "precision")

    cache_megabytes: int = Field(256, ge=0)
    """Memory for the cache of prefixes."""
    join: str | None = None
    """Offer this service to that gateway, as a replica."""
    port: int = Field(8001, ge=0, le=65535)
    """The port to listen on. 0 takes a free one."""

    def run(self) -> None:
        settings = self.settings_for([self.model])[self.model]
        require_extra("scoring")
        self.require_token_at(self.host)
        is_far = self.join and not is_loopback(checked_url(self.join, "the gateway").host)
        if is_far and is_loopback(self.host):
            raise InputError(
                'workers could not reach a service on loopback; add `host="0.0.0.0"`, '
                "or join a gateway on this machine as http://127.0.0.1:PORT"
            )
        with suppress(KeyboardInterrupt), bind(self.host, self.port) as bound:
            self._serve(replace(settings, cache_megabytes=self.cache_megabytes), bound)

    def _serve(self, settings: ModelSettings, bound: socket.socket) -> None:
        with without_gc():
            from contrasent.http.server import serve
            from contrasent.models.checking import warn_if_broken
            from contrasent.models.loading import load_models
            from contrasent.scoring.app import create_app
            from contrasent.scoring.joining import joined

            start_log()
            (model,) = load_models([settings])
        warn_if_broken(model)
        info, refused = model.info(), threading.Event()
        listen(bound)
        logger.info("serving %s on port %d", info, bound.getsockname()[1])
        for warning in info.warnings:
            logger.warning("%s", warning)
        with joined(self.join, self.token, bound, info, refused) if self.join else nullcontext():
            serve(create_app(model, self.token), bound, until=(model.turns.broken, refused))
        if model.turns.broken.is_set():
            raise ModelError(
                f"device {info.device} failed, so the service for {info.name} must start afresh"
            )
        if model.turns.is_taken():
            os._exit(0)  # nobody waits for that answer, and torch aborts if Python ends beneath it


class Gateway(GatewaySettings, Server):
    """Run the REST gateway, which keeps the jobs."""

    ENVIRONMENT = tuple(GatewaySettings.model_fields)

    port: Port = 8000
    """The port to listen on."""

    def run(self) -> None:
        require_extra("gateway")
        self.require_token_at(self.host)
        with suppress(KeyboardInterrupt), bind(self.host, self.port) as bound:
            with without_gc():
                from contrasent.gateway.app import create_app
                from contrasent.http.server import serve
            start_log()
            beside = {
                "participants_host": self.participants_host or self.host,
                "participants_port": self.participants_port or self.port % 65435 + 100,
            }
            serve(create_app(self.model_copy(update=beside), self.token), bound)


class CeleryWorker(OnBroker, Server):
    """Run a Celery worker, which does the searching."""

    ENVIRONMENT = ("services", "broker_url", "queue", "gateway_url", "slots")

    gateway_url: str = f"http://{LOOPBACK}:8000"
    """The gateway."""
    slots: int = Field(1, ge=1, le=256)
    """How many slices it runs at once. Services on GPUs need 4 or more in all."""
    slice_seconds: float = Field(5, ge=0)
    """How long to work between checkpoints."""
    health_port: Port | None = None
    """Answer /live, /ready and /metrics here."""

    def run(self) -> None:
        require_extra("worker")
        self.require_token_at(self.host)
        with suppress(KeyboardInterrupt):
            with without_gc():
                from contrasent.http.broker import create_celery
                from contrasent.worker.process import run_worker, serve_probes
                from contrasent.worker.worker import Worker
            start_log()
            celery, connected = create_celery(self.broker_url, self.queue), threading.Event()
            worker = Worker(self.gateway_url, self.service_urls(), self.slice_seconds, self.token)
            with closing(worker):
                if self.health_port is not None:
                    bound = bind(self.host, self.health_port)
                    serve_probes(bound, self.token, connected.is_set, worker.registry)
                worker.greet()
                run_worker(celery, worker, self.slots, connected)


SERVERS: dict[str, type[Server]] = {
    "up": Stack,
    "serve": Service,
    "gateway": Gateway,
    "worker": CeleryWorker,
}
