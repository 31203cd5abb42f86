"""The Celery worker process."""

import threading
from typing import Any

from celery import Celery, bootsteps, signals

from contrasent.http.broker import WAKE_UP_TASK
from contrasent.http.repeating import repeating
from contrasent.worker.worker import Worker


def run_worker(app: Celery, worker: Worker, slots: int, connected: threading.Event) -> None:
    """Run until SIGINT or SIGTERM, and then commit. `connected` tells if the broker is reached.

    Slots are threads: they spend their time waiting for scoring services.
    """

    @app.task(name=WAKE_UP_TASK, shared=False)
    def wake_up() -> None:
        worker.wake_up()

    class Connected(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)

        def start(self, parent: Any) -> None:
            connected.set()

        def stop(self, parent: Any) -> None:
            connected.clear()

    app.steps["consumer"].add(Connected)
    signals.worker_shutting_down.connect(lambda **_: worker.stop(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the process's own logging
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
