"""The command `serve`."""

import logging
import os
import socket
import threading
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from contrasent.cli import options
from contrasent.cli.access import Token, require_token_beyond_loopback
from contrasent.cli.extras import require_extra
from contrasent.cli.flags import Flags
from contrasent.cli.model_flags import ModelFlags
from contrasent.cli.signals import until_interrupted
from contrasent.cli.startup import lasting
from contrasent.core.errors import InputError, ModelError
from contrasent.core.protocols import ModelSettings
from contrasent.http.access import LOOPBACK, bind, is_loopback, listen
from contrasent.http.background import start_log
from contrasent.http.connection import checked_url

if TYPE_CHECKING:
    from contrasent.models.model import LanguageModel

logger = logging.getLogger(__name__)


def _settings(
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
    trust_remote_code: options.TrustRemoteCode = False,
    cache_megabytes: Annotated[
        int, typer.Option(min=0, metavar="N", help="Memory for the cache of prefixes.")
    ] = 256,
) -> ModelSettings:
    flags = ModelFlags([device], family, tail, revision, [precision], word_end, trust_remote_code)
    return replace(flags.settings([model])[0], cache_megabytes=cache_megabytes)


def serve(
    *,
    settings: Annotated[ModelSettings, Flags(_settings)],
    join: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Offer this service to that gateway, as a replica."),
    ] = None,
    host: options.Host = LOOPBACK,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="PORT", help="The port to listen on. 0 takes a free one."
        ),
    ] = 8001,
    token: Token,
) -> None:
    """Run one model's scoring service, on one device."""
    require_extra("scoring")
    require_token_beyond_loopback(host, token)
    if join and not is_loopback(checked_url(join, "the gateway").host) and is_loopback(host):
        raise InputError(
            "workers could not reach a service on loopback; add --host 0.0.0.0, "
            "or join a gateway on this machine as http://127.0.0.1:PORT"
        )
    with until_interrupted(), bind(host, port) as bound:
        with lasting():
            from contrasent.models.checking import warn_if_broken
            from contrasent.models.loading import load_models

            start_log()
            (loaded,) = load_models([settings])
        warn_if_broken(loaded)
        _run(loaded, bound, join, token)


def _run(model: "LanguageModel", bound: socket.socket, join: str | None, token: str | None) -> None:
    from contrasent.http import server
    from contrasent.scoring.app import create_app
    from contrasent.scoring.joining import joined

    info, refused = model.info(), threading.Event()
    listen(bound)
    logger.info("serving %s on port %d", info, bound.getsockname()[1])
    for warning in info.warnings:
        logger.warning("%s", warning)
    with joined(join, token, bound, info, refused) if join else nullcontext():
        server.serve(create_app(model, token), bound, until=(model.turns.broken, refused))
    if model.turns.broken.is_set():
        raise ModelError(
            f"device {info.device} failed, so the service for {info.name} must start afresh"
        )
    if model.turns.is_taken():
        os._exit(0)  # nobody waits for that answer, and torch aborts if Python ends beneath it
