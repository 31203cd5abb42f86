"""The token, which says who may use a server."""

from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli.flags import Flags
from contrasent.core.errors import InputError
from contrasent.http.access import (
    MAKE_TOKEN,
    TOKEN_VARIABLE,
    checked_token,
    is_loopback,
    token_in_environment,
)
from contrasent.io.text import decode, read_bytes

# There is no flag for the token itself, since all a machine's users can read a command line.
TokenFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help=f"A file with the deployment's token. By default, {TOKEN_VARIABLE}."
    ),
]


def read_token(token_file: TokenFile = None) -> str | None:
    if token_file is None:
        return token_in_environment()
    return checked_token(decode(read_bytes(token_file), str(token_file)), str(token_file))


def require_token_beyond_loopback(host: str, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise InputError(
            f"on {host or 'every address'}, anyone who can reach this machine could use "
            f"contrasent, so it needs a token; set {TOKEN_VARIABLE} or give --token-file, "
            f"the same on every machine, and make one with: {MAKE_TOKEN}"
        )


Token = Annotated[str | None, Flags(read_token)]
