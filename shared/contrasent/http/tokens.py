"""The secret that a deployment's parts and its users share."""

import hmac
import os
import re

from contrasent.core.errors import InputError, TokenError

TOKEN_VARIABLE = "CONTRASENT_TOKEN"
MAKE_TOKEN = "openssl rand -hex 16"

_SHORTEST = 16


def checked_token(text: str, source: str) -> str:
    token = text.strip()
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST},512}}", token):
        raise InputError(
            f"{source} should be {_SHORTEST} to 512 ASCII characters without spaces; "
            f"a server's can be made with: {MAKE_TOKEN}"
        )
    return token


def token_in_environment() -> str | None:
    text = os.environ.get(TOKEN_VARIABLE)
    return checked_token(text, TOKEN_VARIABLE) if text else None


def require_token(token: str | None, authorization: str) -> None:
    """`authorization` is the request's header. A server without a token lets everyone in."""
    if token is None:
        return
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(
        given.strip().encode(), token.encode()
    ):
        raise TokenError(
            f"{'the token is wrong' if authorization else 'this server needs a token'}; set "
            f"{TOKEN_VARIABLE} to the deployment's, or send it as 'Authorization: Bearer TOKEN'"
        )
