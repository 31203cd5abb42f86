"""A worker's process: Celery, and probes without the web stack that its host may lack."""

import gc
import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from celery import Celery, bootsteps, signals
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from contrasent.core.errors import ContrasentError
from contrasent.http.access import require_access
from contrasent.http.background import repeating
from contrasent.http.broker import WAKE_UP_TASK
from contrasent.jobs.status import Health
from contrasent.worker.worker import Worker

# A step holds tens of thousands of candidates, and frees them all without a collection.
_OBJECTS_PER_COLLECTION = 100_000


def run_worker(app: Celery, worker: Worker, slots: int, connected: threading.Event) -> None:
    """Run until SIGINT or SIGTERM, and then commit. `connected` tells if the broker is reached.

    Slots are threads: they spend their time waiting for scoring services.
    """
    app.task(name=WAKE_UP_TASK, shared=False)(worker.wake_up)

    class Connected(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, parent: Any) -> None:
            connected.set()

        def stop(self, parent: Any) -> None:
            connected.clear()

    app.steps["consumer"].add(Connected)
    signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the process's own logging
    gc.freeze()  # collections need not walk the modules
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    with repeating(worker.announce_plug_ins):
        app.Worker(
            pool_cls="threads",
            concurrency=slots,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()


def serve_probes(
    bound: socket.socket,
    token: str | None,
    is_connected: Callable[[], bool],
    registry: CollectorRegistry,
) -> None:
    """Answer /live, /ready and /metrics, in the background."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            try:
                require_access(token, self.headers.get, is_open=path != "/metrics")
            except ContrasentError as error:
                return self.send_error(error.status, explain=str(error))
            if path == "/metrics":
                return self._send(CONTENT_TYPE_LATEST, generate_latest(registry))
            if path not in ("/live", "/ready"):
                return self.send_error(404, "A worker answers /live, /ready and /metrics")
            if path == "/ready" and not is_connected():
                return self.send_error(503, "The worker is not connected to its broker")
            return self._send("application/json", Health().model_dump_json().encode())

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
