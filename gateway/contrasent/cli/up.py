"""The command `up`."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.access import Token, require_token_beyond_loopback
from contrasent.cli.extras import require_extra
from contrasent.cli.flags import Flags
from contrasent.cli.model_flags import ModelFlags, by_model
from contrasent.cli.signals import until_interrupted
from contrasent.core.errors import InputError, StartupError
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.http.access import LOOPBACK
from contrasent.launcher.config import AUTO, Config, Machine, Reading, read_config
from contrasent.schemas.spec import DEFAULT_PROPOSER

_MOST_REPLICAS = 64


@dataclass(frozen=True, kw_only=True)
class _OneMachine:
    """The flags that a configuration file stands in for."""

    models: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Hugging Face names or local folders to serve."),
    ] = None
    proposer: Annotated[
        str, typer.Option(metavar="NAME", help="The masked model that proposes words, or none.")
    ] = DEFAULT_PROPOSER
    judge: Annotated[
        str, typer.Option(metavar="NAME", help="The causal model that writes and judges, or none.")
    ] = DEFAULT_JUDGE
    loading: Annotated[ModelFlags, Flags(ModelFlags)]
    replicas: Annotated[
        list[str] | None,
        typer.Option(metavar="[MODEL=]N", help="Services for each model, spread over the GPUs."),
    ] = None
    slots: Annotated[
        int | None,
        options.slots_option(f"By default {options.GPU_SLOTS} for a replica on a GPU, else 1."),
    ] = None
    host: options.Host = LOOPBACK
    port: options.Port = 8000

    def config(self) -> Config:
        if not self.models:
            raise InputError("name the models with --models A,B, or give a --config file")
        cohort = options.split_list(self.models, "--models")
        if len(set(cohort)) < max(2, len(cohort)):
            raise InputError("--models needs at least two models, each named once, as in A,B")
        roles = Config(models=cohort, proposer=self.proposer, judge=self.judge, port=self.port)
        models = self.loading.settings(cohort, filter(None, roles.helpers()), AUTO)
        counts = by_model("replicas", self.replicas or [], roles.names())
        serves = {
            model.name: [model.device] * _count(counts.get(model.name, counts.get(None, "1")))
            for model in models
        }
        settings = {
            model.name: Reading(**{field: getattr(model, field) for field in Reading.model_fields})
            for model in models
        }
        # A service explains a device that it does not know, and a socket a host.
        machine = Machine.model_construct(host=self.host, slots=self.slots, serves=serves)
        return roles.model_copy(update={"settings": settings, "machines": {"local": machine}})

    def refuse_for_config(self) -> None:
        given, unset = asdict(self), asdict(_OneMachine(loading=ModelFlags()))
        for flags in (given, unset):
            flags.update(flags.pop("loading"))
        for flag, value in given.items():
            if value and value != unset[flag]:
                raise InputError(
                    f"--{flag.replace('_', '-')} does not go with --config; put it in the file"
                )


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_REPLICAS):
        raise InputError(f"--replicas {text!r} should be a number from 1 to {_MOST_REPLICAS}")
    return int(text)


def up(
    *,
    flags: Annotated[_OneMachine, Flags(_OneMachine)],
    config_file: Annotated[
        Path | None,
        typer.Option(
            "--config", metavar="FILE.toml", help="Models, machines and devices, in place of flags."
        ),
    ] = None,
    machine: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which of that file's machines this one is."),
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
    token: Token,
) -> None:
    """Run the whole stack on this machine, or this machine's part of it, until Ctrl-C."""
    if os.name != "posix":
        raise StartupError("`up` needs Linux or macOS; on Windows, use WSL or Docker Compose")
    require_extra("all")
    if config_file is not None:
        flags.refuse_for_config()
    elif machine is not None:
        raise InputError("--machine names a machine of a file; give the file with --config")
    config = flags.config() if config_file is None else read_config(config_file)
    machine = config.choose_machine(machine)
    config.require_reachable(machine)
    require_token_beyond_loopback(config.machines[machine].host, token)

    from contrasent.launcher.launch import run_stack
    from contrasent.launcher.planning import plan

    with until_interrupted():
        run_stack(plan(config, machine, data_dir, token), broker_url)
