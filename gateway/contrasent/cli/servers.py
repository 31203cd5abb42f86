"""One command for each deployable: `serve`, `gateway` and `worker`."""

import logging
import re
from contextlib import closing
from dataclasses import replace
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.extras import require_extra
from contrasent.cli.model_flags import ModelFlags
from contrasent.core.errors import InputError, ModelError
from contrasent.web.ports import LOOPBACK, bind

logger = logging.getLogger(__name__)

DEFAULT_BROKER = f"redis://{LOOPBACK}:6379/0"

Services = Annotated[
    list[str],
    typer.Option(
        "--service",
        metavar="MODEL=URL",
        envvar="CONTRASENT_SERVICES",
        help="A model's name and its scoring service. Repeat it for each model.",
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


def serve(
    model: options.Model,
    device: Annotated[
        str,
        typer.Option(
            "--device", metavar="DEVICE", envvar="CONTRASENT_DEVICE", help="cpu, cuda:N or mps."
        ),
    ] = "cpu",
    family: options.Family = None,
    tail: options.Tail = None,
    revision: options.Revision = None,
    precision: Annotated[
        str,
        typer.Option(metavar="TYPE", envvar="CONTRASENT_PRECISION", help=options.PRECISION_HELP),
    ] = "float32",
    word_end: options.WordEnd = False,
    cache_megabytes: Annotated[
        int, typer.Option(min=0, metavar="N", help="Memory for the cache of prefixes.")
    ] = 256,
    host: options.Host = LOOPBACK,
    port: options.Port = 8001,
    trusted_network: options.TrustedNetwork = False,
) -> None:
    """Run one model's scoring service, on one device."""
    flags = ModelFlags([device], family, tail, revision, [precision], word_end)
    (settings,) = flags.settings([model])
    require_extra("scoring")
    with bind(host, port, trusted_network=trusted_network) as bound:
        from contrasent.models.checking import warn_if_broken
        from contrasent.models.loading import load_models
        from contrasent.scoring.app import create_app
        from contrasent.web import server

        _start_log()
        (loaded,) = load_models([replace(settings, cache_megabytes=cache_megabytes)])
        warn_if_broken(loaded)
        logger.info("serving %s", loaded.info())
        for warning in loaded.info().warnings:
            logger.warning("%s", warning)
        server.serve(create_app(loaded), bound, until=loaded.turns.broken)
    if loaded.turns.broken.is_set():
        raise ModelError(f"device {device} failed, so the service for {model} must start afresh")


def gateway(
    services: Services,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            envvar="CONTRASENT_MODELS",
            help="What commands compare when they name no models. By default, all that are served.",
        ),
    ] = None,
    proposer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="CONTRASENT_PROPOSER",
            help="The served masked model that proposes words for jobs that name none.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="CONTRASENT_JUDGE",
            help="The served model that rates coherence for jobs that name none.",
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
        typer.Option(min=1, metavar="N", help="How long a silent worker keeps its runs."),
    ] = 30,
    host: options.Host = LOOPBACK,
    port: options.Port = 8000,
    trusted_network: options.TrustedNetwork = False,
) -> None:
    """Run the REST gateway, which keeps the jobs."""
    require_extra("gateway")
    with bind(host, port, trusted_network=trusted_network) as bound:
        from contrasent.gateway.app import create_app
        from contrasent.gateway.deployment import Deployment
        from contrasent.gateway.store.database import Database
        from contrasent.web import server
        from contrasent.web.broker import create_celery

        _start_log()
        celery = create_celery(broker_url, queue)
        cohort = None if models is None else options.split_list([models], "--models")
        deployment = Deployment(_addresses(services), cohort, proposer, judge)
        server.serve(create_app(Database(database_url), deployment, celery, lease_seconds), bound)


def worker(
    services: Services,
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
        typer.Option(min=1, max=65535, metavar="PORT", help="Answer /health here, on loopback."),
    ] = None,
) -> None:
    """Run a Celery worker, which does the searching."""
    require_extra("worker")
    from contrasent.web.broker import create_celery
    from contrasent.worker.tasks import run_worker
    from contrasent.worker.worker import Worker

    _start_log()
    celery = create_celery(broker_url, queue)
    health = None if health_port is None else bind(LOOPBACK, health_port)
    with closing(Worker(gateway_url, _addresses(services), slice_seconds)) as slices:
        run_worker(celery, slices, slots, health)


def _addresses(services: list[str]) -> dict[str, str]:
    addresses: dict[str, str] = {}
    for text in services:
        match = re.fullmatch(r"(.+?)=(\w+://.+)", text)
        if match is None:
            raise InputError(f"--service {text!r} should be like MODEL=http://127.0.0.1:8001")
        if addresses.setdefault(match[1], match[2]) != match[2]:
            raise InputError(f"--service gives {match[1]} two addresses; keep one")
    return addresses


def _start_log() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for name in ("contrasent", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
