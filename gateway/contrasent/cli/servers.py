"""The commands `gateway` and `worker`."""

import os
import re
import threading
from contextlib import closing
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.access import Token, require_token_beyond_loopback
from contrasent.cli.extras import require_extra
from contrasent.cli.signals import until_interrupted
from contrasent.cli.startup import lasting
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_QUEUED_RUNS
from contrasent.gateway import GatewaySettings
from contrasent.http.access import LOOPBACK, bind
from contrasent.http.background import start_log
from contrasent.schemas.settings import NO_MODEL

DEFAULT_BROKER = f"redis://{LOOPBACK}:6379/0"

Services = Annotated[
    list[str] | None,
    typer.Option(
        "--service",
        metavar="MODEL=URL",
        envvar="CONTRASENT_SERVICES",
        help="A model's name and its scoring service. Repeat it for each model and replica. "
        "A worker needs none, since the gateway tells it.",
    ),
]
BrokerUrl = Annotated[
    str,
    typer.Option(
        metavar="URL", envvar="CONTRASENT_BROKER_URL", help="Redis, or sqla+sqlite:///FILE."
    ),
]
Queue = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        envvar="CONTRASENT_QUEUE",
        help="Deployments that share a Redis need a queue each.",
    ),
]


def gateway(
    *,
    services: Services = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="What commands compare when they name no models. By default CONTRASENT_MODELS, "
            "or else each --service.",
        ),
    ] = None,
    proposer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="CONTRASENT_PROPOSER",
            help="The served masked model that proposes words by default, or none.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="CONTRASENT_JUDGE",
            help="The served model that writes and judges by default, or none.",
        ),
    ] = None,
    database_url: Annotated[
        str,
        typer.Option(
            metavar="URL",
            envvar="CONTRASENT_DATABASE_URL",
            help="The job store: sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME.",
        ),
    ] = "sqlite:///jobs.sqlite",
    broker_url: BrokerUrl = DEFAULT_BROKER,
    queue: Queue = "contrasent",
    lease_seconds: Annotated[
        int,
        typer.Option(
            min=1,
            metavar="N",
            envvar="CONTRASENT_LEASE_SECONDS",
            help="How long a worker or a service may be silent before its work goes elsewhere.",
        ),
    ] = 30,
    max_queued_runs: Annotated[
        int,
        typer.Option(
            min=1,
            metavar="N",
            envvar="CONTRASENT_MAX_QUEUED_RUNS",
            help="Refuse jobs with 429 beyond this many unfinished runs.",
        ),
    ] = MAX_QUEUED_RUNS,
    host: options.Host = LOOPBACK,
    port: options.Port = 8000,
    token: Token,
) -> None:
    """Run the REST gateway, which keeps the jobs."""
    require_extra("gateway")
    require_token_beyond_loopback(host, token)
    with until_interrupted(), bind(host, port) as bound:
        with lasting():
            from contrasent.gateway.app import create_app
            from contrasent.http import server

        start_log()
        # Typer would split the variable at spaces, which a folder's name may have.
        named = models or list(filter(None, [os.environ.get("CONTRASENT_MODELS")]))
        urls = _addresses(services)
        settings = GatewaySettings(
            service_urls=urls,
            default_models=options.split_list(named, "--models") if named else list(urls),
            default_proposer=None if proposer == NO_MODEL else proposer,
            default_judge=None if judge == NO_MODEL else judge,
            database_url=database_url,
            broker_url=broker_url,
            queue=queue,
            lease_seconds=lease_seconds,
            max_queued_runs=max_queued_runs,
            token=token,
        )
        server.serve(create_app(settings), bound)


def worker(
    *,
    services: Services = None,
    gateway_url: Annotated[
        str, typer.Option(metavar="URL", envvar="CONTRASENT_GATEWAY_URL", help="The gateway.")
    ] = f"http://{LOOPBACK}:8000",
    broker_url: BrokerUrl = DEFAULT_BROKER,
    queue: Queue = "contrasent",
    slots: Annotated[
        int,
        options.slots_option(
            f"Services on GPUs need {options.GPU_SLOTS} or more in all.", "CONTRASENT_SLOTS"
        ),
    ] = 1,
    slice_seconds: Annotated[
        float,
        typer.Option(min=0, metavar="SECONDS", help="How long to work between checkpoints."),
    ] = 5,
    health_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, metavar="PORT", help="Answer /live, /ready and /metrics."),
    ] = None,
    host: options.Host = LOOPBACK,
    token: Token,
) -> None:
    """Run a Celery worker, which does the searching."""
    require_extra("worker")
    require_token_beyond_loopback(host, token)
    with until_interrupted():
        with lasting():
            from contrasent.http.broker import create_celery
            from contrasent.worker.process import run_worker, serve_probes
            from contrasent.worker.worker import Worker

        start_log()
        celery, connected = create_celery(broker_url, queue), threading.Event()
        slices = Worker(gateway_url, _addresses(services), slice_seconds, token)
        with closing(slices):
            if health_port is not None:
                bound = bind(host, health_port)
                serve_probes(bound, token, connected.is_set, slices.registry)
            slices.greet()
            run_worker(celery, slices, slots, connected)


def _addresses(services: list[str] | None) -> dict[str, list[str]]:
    addresses: dict[str, list[str]] = {}
    for text in services or ():
        match = re.fullmatch(r"(.+?)=(\w+://.+?)/?", text)
        if match is None:
            raise InputError(f"--service {text!r} should be like MODEL=http://127.0.0.1:8001")
        addresses.setdefault(match[1], []).append(match[2])
    return addresses
