"""Running an API."""

import socket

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


def serve(app: FastAPI, bound: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM."""
    listen(bound)
    create_server(app).run([bound])
