"""The command `up`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.extras import require_extra
from contrasent.cli.flags import Flags
from contrasent.cli.model_flags import ModelFlags
from contrasent.cli.signals import until_interrupted
from contrasent.core.errors import InputError, StartupError
from contrasent.schemas.specs import DEFAULT_JUDGE, DEFAULT_PROPOSER, NO_MODEL
from contrasent.web.ports import LOOPBACK, bind


def up(
    flags: Annotated[ModelFlags, Flags(ModelFlags)],
    models: Annotated[
        list[str], typer.Option(metavar="A,B", help="Hugging Face names or local folders to serve.")
    ],
    proposer: Annotated[
        str, typer.Option(metavar="NAME", help="The masked model that proposes words, or none.")
    ] = DEFAULT_PROPOSER,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The model that rates coherence, or none. "
            f"By default {DEFAULT_JUDGE}, if it loads.",
        ),
    ] = None,
    data_dir: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where the jobs and the logs are kept.")
    ] = Path("contrasent-data"),
    broker_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="CONTRASENT_BROKER_URL",
            help="Your own Redis. By default a redis-server on PATH is started, or SQLite is used.",
        ),
    ] = None,
    slots: Annotated[
        int | None,
        options.slots_option(f"By default {options.GPU_SLOTS} if a model is on a GPU, else 1."),
    ] = None,
    host: options.Host = LOOPBACK,
    port: options.Port = 8000,
    trusted_network: options.TrustedNetwork = False,
) -> None:
    """Run the whole stack on this machine, until Ctrl-C."""
    if os.name != "posix":
        raise StartupError("`up` needs Linux or macOS; on Windows, use WSL or Docker Compose")
    require_extra("all")
    cohort = options.split_list(models, "--models")
    default_proposer = None if proposer == NO_MODEL else proposer
    default_judge = None if judge == NO_MODEL else judge or DEFAULT_JUDGE
    settings = flags.settings(cohort, filter(None, [default_proposer, default_judge]))
    if len(set(cohort)) < max(2, len(cohort)):
        raise InputError("--models needs at least two models, each named once, as in A,B")
    if slots is None:
        slots = 1 if all(model.device == "cpu" for model in settings) else options.GPU_SLOTS
    bind(host, port, trusted_network=trusted_network).close()

    from contrasent.cli.stack.launch import run_stack
    from contrasent.cli.stack.layout import Layout

    with until_interrupted():
        roles = (cohort, default_proposer, default_judge)
        layout = Layout(settings, *roles, data_dir, slots, host, port)
        run_stack(layout, broker_url, judge_is_optional=not judge)
