"""A worker's /live, /ready and /metrics, without the web stack that a worker's host may lack."""

import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from contrasent.core.errors import ForeignError, TokenError
from contrasent.http.origins import require_own_caller
from contrasent.http.tokens import require_token
from contrasent.schemas.jobs import Health


def serve_probes(
    bound: socket.socket,
    token: str | None,
    is_connected: Callable[[], bool],
    registry: CollectorRegistry,
) -> None:
    """In the background. Any other path is /ready, which lab scripts know as /health."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            try:
                self._answer(self.path.partition("?")[0])
            except (ForeignError, TokenError) as error:
                self.send_error(error.status, explain=str(error))

        def _answer(self, path: str) -> None:
            if token is None:
                require_own_caller(self.headers.get)
            if path == "/metrics":
                require_token(token, self.headers.get("Authorization", ""))
                self._send(CONTENT_TYPE_LATEST, generate_latest(registry))
            elif path == "/live" or is_connected():
                self._send("application/json", Health().model_dump_json().encode())
            else:
                self.send_error(503, "The worker is not connected to its broker")

        def log_message(self, format: str, *args: Any) -> None:
            """Probes would fill the log."""

        def _send(self, media_type: str, body: bytes) -> None:
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(body)

    server = ThreadingHTTPServer(bound.getsockname(), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = bound
    server.server_activate()
    threading.Thread(target=server.serve_forever, daemon=True).start()
