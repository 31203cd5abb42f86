"""Hosts and ports. A server takes its port before any slow start-up work is spent."""

import errno
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from contrasent.core.errors import StartupError

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = {"0.0.0.0": LOOPBACK, "::": "::1"}  # and where this machine finds such a server
_given: set[int] = set()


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
    bound = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        with _explained(host, port):
            bound.bind((host, port))
    except StartupError:
        bound.close()
        raise
    return bound


def listen(bound: socket.socket) -> None:
    """Two servers that are still starting can bind one port. The later to listen fails here."""
    with _explained(*bound.getsockname()[:2]):
        bound.listen()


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
        if port not in _given:
            _given.add(port)
            return port


@contextmanager
def _explained(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(
                f"port {port} on {host} is in use; stop what holds it, or choose another port"
            ) from error
        raise StartupError(
            f"cannot listen on {host}, port {port}: {error.strerror}; choose another host or port"
        ) from error
