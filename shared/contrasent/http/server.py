"""Running an API."""

import socket
import threading
from collections.abc import Iterable
from types import FrameType

import anyio.to_thread
import uvicorn
from fastapi import FastAPI

from contrasent.core.limits import MAX_REQUESTS
from contrasent.http.peer import IDLE_CONNECTION_SECONDS
from contrasent.http.ports import listen

_SPARE_THREADS = 40  # for the requests that are never turned away
_GRACE_SECONDS = 3


class Server(uvicorn.Server):
    """SIGINT and SIGTERM let the requests under way finish, and are then no failure."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                proxy_headers=False,  # a joining service is taken to be where it calls from
                timeout_keep_alive=2 * IDLE_CONNECTION_SECONDS,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        app.state.is_stopping = lambda: self.should_exit

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens = MAX_REQUESTS + _SPARE_THREADS
        await super().startup(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True


def serve(app: FastAPI, bound: socket.socket, until: Iterable[threading.Event] = ()) -> None:
    """Serve until SIGINT or SIGTERM, or until one of the events is set."""
    server = Server(app)

    def stop_on(event: threading.Event) -> None:
        event.wait()
        server.should_exit = True

    for event in until:
        threading.Thread(target=stop_on, args=(event,), daemon=True).start()
    listen(bound)
    server.run([bound])
