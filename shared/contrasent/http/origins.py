"""Keeping web pages out of a server that has no token.

Such a server listens on loopback, where the user's browser reaches it for any page that it shows.
"""

from collections.abc import Callable

from contrasent.core.errors import ForeignError
from contrasent.http.ports import is_loopback
from contrasent.http.tokens import TOKEN_VARIABLE


def require_own_caller(header: Callable[[str], str | None]) -> None:
    """`header` looks one up in the request. Programs send no Origin, and a tunnel has any port."""
    host, origin = (header("host") or "localhost").lower(), header("origin")
    # A page can make its own name lead to loopback, and is then of the same origin.
    if not is_loopback(_without_port(host)):
        raise ForeignError(
            f"without a token this server answers only as localhost or 127.0.0.1, not as "
            f"{host[:100]!r}; use that address, or start it with {TOKEN_VARIABLE}"
        )
    # Behind a proxy that rewrites Host, only the browser knows the page's origin to be ours.
    if origin is None or header("sec-fetch-site") == "same-origin":
        return
    if origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise ForeignError(
            f"without a token this server answers only its own page, not one from "
            f"{origin[:100]!r}; behind a proxy, start it with {TOKEN_VARIABLE}"
        )


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).strip("[]")
