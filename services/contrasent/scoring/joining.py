"""A service that offers itself to a gateway, which need not know of it beforehand."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from contrasent.core.errors import ContrasentError, StartupError, UnavailableError
from contrasent.core.protocols import ModelInfo
from contrasent.http.access import EVERY_ADDRESS
from contrasent.http.background import repeating
from contrasent.http.connection import Connection
from contrasent.jobs.slices import ANNOUNCE_SECONDS, Joining
from contrasent.jobs.status import Health

logger = logging.getLogger(__name__)


@contextmanager
def joined(
    url: str, token: str | None, bound: socket.socket, info: ModelInfo, stop: threading.Event
) -> Iterator[None]:
    """It waits for a gateway that is down. A refusal sets `stop`, and is raised at the end."""
    host, port = bound.getsockname()[:2]
    offer = Joining(port=port, info=info)
    # The gateway takes the address that it is called from, so that must be where this listens.
    source = None if host in EVERY_ADDRESS else host
    gateway = Connection("the gateway", url, 10, token, source=source)
    refusals: list[ContrasentError] = []
    state = ""

    def announce() -> float:
        nonlocal state, offer
        try:
            gateway.post("/internal/services", offer, Health)
            offer = offer.model_copy(update={"again": True})
            news = f"joined {gateway.name}"
        except UnavailableError as error:
            news = f"waiting to join: {error}"
        except ContrasentError as error:
            refusals.append(error)
            stop.set()
            return ANNOUNCE_SECONDS
        if news != state:
            state = news
            logger.info("%s", news)
        return ANNOUNCE_SECONDS

    with closing(gateway):
        with repeating(announce):
            yield
        with suppress(ContrasentError):
            gateway.post("/internal/services/leave", offer, Health, timeout=2)
    if refusals:
        raise StartupError(f"{gateway.name} refuses this service: {refusals[0]}")
