"""The Celery application, as the gateway and the workers both set it up.

A message only wakes a worker, which then claims runs from the gateway. So the broker may lose or
repeat messages, and needs to keep nothing on disk.
"""

import socket
from typing import Any

from celery import Celery
from kombu.utils.url import maybe_sanitize_url

from contrasent.core.errors import InputError, StartupError, one_line

WAKE_UP_TASK = "contrasent.advance"


def create_celery(broker_url: str, queue: str) -> Celery:
    options: dict[str, Any] = {}
    if broker_url.startswith(("redis://", "rediss://", "redis+socket://")):
        # Without these, sending to a frozen Redis blocks for minutes.
        options = {"socket_timeout": 5, "socket_connect_timeout": 5}
        # An acknowledgement that Redis missed would hold its slot, and leave the worker deaf.
        options["ack_emulation"] = False
        # Without these, an idle worker never learns that Redis's machine has restarted.
        if hasattr(socket, "TCP_KEEPIDLE") and "+socket" not in broker_url:
            probes = {socket.TCP_KEEPIDLE: 10, socket.TCP_KEEPINTVL: 5, socket.TCP_KEEPCNT: 3}
            options |= {"socket_keepalive": True, "socket_keepalive_options": probes}
    elif not broker_url.startswith("sqla+sqlite://"):
        raise InputError(
            f"the broker URL {maybe_sanitize_url(broker_url)!r} should be like "
            "redis://127.0.0.1:6379/0 or sqla+sqlite:///broker.sqlite"
        )
    app = Celery("contrasent", broker=broker_url, set_as_current=False)
    app.conf.update(
        task_default_queue=queue,
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=options,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return app


def top_up(app: Celery, wanted: int) -> None:
    """Fill the queue to so many wake-ups, and make it if need be. Fails at once with no broker."""
    queue = app.conf.task_default_queue
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        channel: Any = connection.default_channel
        waiting = channel.queue_declare(queue).message_count
        if wanted and not waiting:
            channel.queue_purge(queue)  # the SQLite transport would keep spent ones for ever
        for _ in range(wanted - waiting):
            app.send_task(WAKE_UP_TASK, connection=connection)


def prepare_broker(broker_url: str, queue: str) -> None:
    """Check that the broker answers, and make the queue before several processes race to."""
    app = create_celery(broker_url, queue)
    try:
        top_up(app, 0)
    except Exception as error:  # each transport has its own
        raise StartupError(
            f"the broker at {maybe_sanitize_url(broker_url)} does not answer "
            f"({one_line(error)}); start it, or correct `broker_url`"
        ) from error
