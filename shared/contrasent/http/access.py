"""Where a server listens, and who may call it.

A server takes its port before any slow start-up work is spent. One without a token listens on
loopback, where the user's browser reaches it for any page that it shows.
"""

import errno
import hmac
import ipaddress
import os
import re
import socket
from collections.abc import Callable
from contextlib import suppress

from contrasent.core.errors import ForeignError, InputError, StartupError, TokenError

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = {"0.0.0.0": LOOPBACK, "::": "::1"}  # and where this machine finds such a server
TOKEN_VARIABLE = "CONTRASENT_TOKEN"
MAKE_TOKEN = "openssl rand -hex 16"

_given_ports: set[int] = set()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bracketed(host: str) -> str:
    """As a host is written in a URL."""
    return f"[{host}]" if ":" in host else host


def url_of(address: tuple[str, int]) -> str:
    return f"http://{bracketed(address[0])}:{address[1]}"


def bind(host: str, port: int) -> socket.socket:
    """A socket that refuses connections until it is made to listen. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.socket(family, proto=socket.IPPROTO_TCP)
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind((host, port))
    except OSError as error:
        bound.close()
        raise _cannot_listen(error, host, port) from error
    return bound


def listen(bound: socket.socket) -> None:
    """Two servers that are still starting can bind one port. The later to listen fails here."""
    try:
        bound.listen()
    except OSError as error:
        raise _cannot_listen(error, *bound.getsockname()[:2]) from error


def listens(port: int, host: str = LOOPBACK) -> bool:
    """Whether a server takes connections there."""
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def free_port() -> int:
    """Never the same twice. The system may offer one again until its server has started."""
    while True:
        with bind(LOOPBACK, 0) as bound:
            port = int(bound.getsockname()[1])
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def checked_token(text: str, source: str) -> str:
    if not re.fullmatch(r"[!-~]{16,512}", token := text.strip()):
        raise InputError(
            f"{source} should be 16 to 512 ASCII characters without spaces; "
            f"a server's can be made with: {MAKE_TOKEN}"
        )
    return token


def token_in_environment() -> str | None:
    text = os.environ.get(TOKEN_VARIABLE)
    return checked_token(text, TOKEN_VARIABLE) if text else None


def require_access(token: str | None, header: Callable[[str], str | None], is_open: bool) -> None:
    """`header` looks one up in the request. If its path `is_open`, it need not have the token."""
    if token is None:
        _require_own_caller(header)
    elif not is_open:
        scheme, _, given = (header("authorization") or "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode(), token.encode())
        if scheme.lower() != "bearer" or not is_right:
            raise TokenError(
                f"{'the token is wrong' if scheme else 'this server needs a token'}; set "
                f"{TOKEN_VARIABLE} to the deployment's, or send it as 'Authorization: Bearer TOKEN'"
            )


def _require_own_caller(header: Callable[[str], str | None]) -> None:
    """Keeps web pages out. Programs send no Origin, and a tunnel has any port."""
    host, origin = (header("host") or "localhost").lower(), header("origin")
    # A page can make its own name lead to loopback, and is then of the same origin.
    if not is_loopback(re.sub(r":\d+\Z", "", host).strip("[]")):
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


def _cannot_listen(error: OSError, host: str, port: int) -> StartupError:
    if error.errno == errno.EADDRINUSE:
        problem = f"port {port} on {host} is in use; stop what holds it, or choose another port"
        return StartupError(problem)
    return StartupError(
        f"cannot listen on {host}, port {port}: {error.strerror}; choose another host or port"
    )
