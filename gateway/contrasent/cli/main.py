"""The entry point. It turns every foreseen failure into one line and an exit status."""

import sys
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from contrasent.cli import (
    aimed,
    analyze,
    encode,
    export,
    jobs,
    mine,
    plot,
    power,
    probabilities,
    probes,
    select,
    serve,
    servers,
    up,
)
from contrasent.cli.console import ERROR_PREFIX, say
from contrasent.cli.flags import with_flags
from contrasent.core.errors import ContrasentError, InputError
from contrasent.core.version import VERSION
from contrasent.schemas.base import explain

FAILURE, BAD_INPUT = 1, 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    jobs.synthesize,
    jobs.score,
    jobs.compare,
    mine.mine,
    probabilities.surprisal,
    probabilities.pairs,
    probabilities.natural_pairs,
    select.select,
    power.power,
    export.export,
    analyze.analyze,
    aimed.dream,
    aimed.restyle,
    aimed.excite,
    probes.next_word,
    probes.check,
    encode.encode,
    plot.plot,
    up.up,
    serve.serve,
    servers.gateway,
    servers.worker,
):
    app.command()(with_flags(_command))


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Write sentences on which language models disagree."""
    if version or context.invoked_subcommand is None:
        print(VERSION if version else context.get_help())
        raise typer.Exit


def main() -> NoReturn:
    try:
        sys.exit(app(prog_name="contrasent", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message().replace("Value error, ", "").rstrip(".")
        _fail(f"{message}; --help lists the choices", BAD_INPUT)
    except ValidationError as error:
        _fail(explain(error.errors(), lambda field: "--" + field.replace("_", "-")), BAD_INPUT)
    except ContrasentError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else FAILURE)


def _fail(message: str, status: int) -> NoReturn:
    say(ERROR_PREFIX + " ".join(message.split()))
    sys.exit(status)
