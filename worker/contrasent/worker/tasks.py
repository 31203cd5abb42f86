"""The Celery worker process."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from celery import Celery, bootsteps, signals

from contrasent.schemas.jobs import Health
from contrasent.web.broker import WAKE_UP_TASK
from contrasent.worker.worker import Worker


def run_worker(app: Celery, worker: Worker, slots: int, health: socket.socket | None) -> None:
    """Run until SIGINT or SIGTERM, and then finish and commit the steps under way.

    Slots are threads: they spend their time waiting for scoring services.
    """

    @app.task(name=WAKE_UP_TASK, shared=False)
    def wake_up() -> None:
        worker.wake_up()

    signals.worker_shutting_down.connect(lambda **_: worker.stopping.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the process's own logging
    threading.Thread(target=worker.announce_plug_ins, daemon=True).start()
    if health is not None:
        _report_health(app, health)
    app.Worker(
        pool_cls="threads",
        concurrency=slots,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _report_health(app: Celery, bound: socket.socket) -> None:
    """Answer every GET with 200 while the worker is connected to the broker, else with 503."""
    connected = threading.Event()

    class Connected(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, parent: Any) -> None:
            connected.set()

        def stop(self, parent: Any) -> None:
            connected.clear()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not connected.is_set():
                self.send_error(503, "The worker is not connected to its broker")
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(Health().model_dump_json().encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Health checks would fill the log."""

    app.steps["consumer"].add(Connected)
    server = ThreadingHTTPServer(bound.getsockname(), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = bound
    server.server_activate()
    threading.Thread(target=server.serve_forever, daemon=True).start()
