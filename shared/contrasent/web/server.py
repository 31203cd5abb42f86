"""Running an API."""

import socket
import threading

import uvicorn
from fastapi import FastAPI

from contrasent.web.peer import IDLE_CONNECTION_SECONDS
from contrasent.web.ports import listen


def create_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            timeout_keep_alive=2 * IDLE_CONNECTION_SECONDS,
            timeout_graceful_shutdown=2,
        )
    )


def serve(app: FastAPI, bound: socket.socket, until: threading.Event | None = None) -> None:
    """Serve until SIGINT or SIGTERM, or until the event is set."""
    server = create_server(app)

    def stop_on(event: threading.Event) -> None:
        event.wait()
        server.should_exit = True

    if until is not None:
        threading.Thread(target=stop_on, args=(until,), daemon=True).start()
    listen(bound)
    server.run([bound])
