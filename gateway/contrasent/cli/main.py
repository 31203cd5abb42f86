"""The entry point. It turns every foreseen failure into one line and an exit status."""

import sys
from difflib import get_close_matches
from functools import partial
from typing import NoReturn

import typer

from contrasent.cli.commands import MODULES, function_of
from contrasent.cli.console import ERROR_PREFIX, say
from contrasent.cli.flags import with_flags
from contrasent.cli.help import CommandWithTopics, overview
from contrasent.cli.overwriting import refuse_overwriting
from contrasent.cli.signals import INTERRUPTED
from contrasent.core import VERSION
from contrasent.core.errors import ContrasentError, InputError

FAILURE, BAD_INPUT = 1, 2


def main() -> NoReturn:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("--help", "-h", "help", "--version"):
        print(VERSION if name == "--version" else overview())
        sys.exit(0)
    try:
        sys.exit(_run(name, arguments))
    except KeyboardInterrupt:  # while the command was being imported
        sys.exit(INTERRUPTED)
    except typer.TyperException as error:
        message = error.format_message().replace("Value error, ", "").rstrip(".")
        _fail(f"{message}; --help lists the choices", BAD_INPUT)
    except ContrasentError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else FAILURE)


def app_of(name: str) -> typer.Typer:
    if name not in MODULES:
        guess = "".join(f"did you mean {one}? " for one in get_close_matches(name, MODULES, 1))
        raise InputError(f"there is no command {name!r}; {guess}--help lists them")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    helps = {"help_option_names": ["--help", "-h"]}
    command = with_flags(function_of(name), partial(refuse_overwriting, name))
    app.command(cls=CommandWithTopics, context_settings=helps)(command)
    return app


def _run(name: str, arguments: list[str]) -> int | None:
    from pydantic import ValidationError  # slow to import, and the overview does without

    from contrasent.schema import explain

    try:
        status: int | None = app_of(name)(arguments, f"contrasent {name}", standalone_mode=False)
    except ValidationError as error:
        cause = explain(error.errors(), lambda field: "--" + field.replace("_", "-"))
        raise InputError(cause) from error
    return status


def _fail(message: str, status: int) -> NoReturn:
    say(ERROR_PREFIX + " ".join(message.split()))
    sys.exit(status)
