"""The flags that say who may use a server."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli.console import warn
from contrasent.cli.flags import Flags
from contrasent.core.errors import InputError
from contrasent.files.text import decode, read_bytes
from contrasent.web.ports import is_loopback
from contrasent.web.tokens import MAKE_TOKEN, TOKEN_VARIABLE, checked_token, token_in_environment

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


@dataclass(frozen=True, kw_only=True)
class Access:
    token: Annotated[str | None, Flags(read_token)]
    trusted_network: Annotated[
        bool,
        typer.Option(help="Allow a host beyond loopback without a token, on a closed network."),
    ] = False

    def allow(self, host: str) -> None:
        if self.token or is_loopback(host):
            return
        danger = f"on {host or 'every address'}, anyone who can reach this machine"
        if not self.trusted_network:
            raise InputError(
                f"{danger} could use contrasent, so it needs a token; set {TOKEN_VARIABLE} or give "
                f"--token-file, the same on every machine, and make one with: {MAKE_TOKEN}"
            )
        warn(f"{danger} can use contrasent; set {TOKEN_VARIABLE} to keep them out")


Guarded = Annotated[Access, Flags(Access)]
