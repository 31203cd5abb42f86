"""Starting a local stack in order, and keeping it up."""

import fcntl
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from contrasent.cli.console import say, warn_of
from contrasent.cli.model_flags import require_word_ends
from contrasent.cli.stack.layout import Layout, service_url, sqlite_url
from contrasent.cli.stack.supervisor import Process, Supervisor
from contrasent.core.errors import InputError, StartupError
from contrasent.core.protocols import ModelInfo
from contrasent.gateway.store.database import Database
from contrasent.web.broker import prepare_broker
from contrasent.web.peer import Peer
from contrasent.web.ports import bind


def run_stack(layout: Layout, broker_url: str | None, *, judge_is_optional: bool) -> NoReturn:
    """Run until interrupted. The gateway starts last, so once it answers, all is ready."""
    logs = layout.data_dir / "logs"
    with _sole_use(layout.data_dir), Supervisor(logs) as supervisor:
        # What can fail at once does so before the models take their time.
        Database(layout.database_url).close()
        broker, broker_url = _start_broker(layout, broker_url, supervisor)
        prepare_broker(broker_url, layout.queue)

        services = layout.services()
        say(f"Loading {', '.join(services)}. A model's first use downloads it.")
        spare = judge_is_optional and layout.judge not in (*layout.cohort, layout.proposer)
        optional = services.get(layout.judge or "") if spare else None
        # These stop together: a worker whose services have gone commits its runs at once.
        together = [*services.values(), layout.worker(services, broker_url)]
        if not supervisor.start(together, stop_turn=1, optional=optional):
            say("Going on without a default judge. Choose another with --judge, or none.")
            services = {name: one for name, one in services.items() if one is not optional}
            layout = replace(layout, judge=None)
        _inspect(services, layout)
        bind(layout.host, layout.port, trusted_network=True).close()  # it may have been taken since
        supervisor.start([layout.gateway(services, broker_url)], stop_turn=2)

        say(f"Ready at {layout.gateway_url} (API docs at /docs), on {broker}.")
        say(f"Jobs and logs are in {layout.data_dir}. Ctrl-C stops everything.")
        supervisor.watch()


def _start_broker(
    layout: Layout, configured: str | None, supervisor: Supervisor
) -> tuple[str, str]:
    """The broker's description and URL."""
    if configured is not None:
        return "the configured broker", configured
    if (program := shutil.which("redis-server")) is not None:
        redis = layout.redis(program)
        supervisor.start([redis], stop_turn=3)
        return "its own Redis", "redis://{}:{}/0".format(*redis.address)
    messages = layout.data_dir / "broker.sqlite"
    messages.unlink(missing_ok=True)  # it holds only wake-ups, and keeps the spent ones
    return "SQLite, as no redis-server is on PATH", f"sqla+{sqlite_url(messages)}"


def _inspect(services: Mapping[str, Process], layout: Layout) -> None:
    """What can be known only once the models have loaded."""
    infos = []
    for name, process in services.items():
        with closing(Peer(process.name, service_url(process), timeout=30)) as service:
            infos.append(info := service.get("/v1/info", ModelInfo))
        if name == layout.proposer and info.family != "masked":
            raise InputError(
                f"--proposer {info.name} is a {info.family} model; choose a masked one, or none"
            )
    require_word_ends(layout.models, infos)
    warn_of(infos)


@contextmanager
def _sole_use(data_dir: Path) -> Iterator[None]:
    try:
        (data_dir / "logs").mkdir(parents=True, exist_ok=True)
        lock = (data_dir / "lock").open("a")
    except OSError as error:
        raise StartupError(
            f"cannot keep data in {data_dir}: {error.strerror}; choose another --data-dir"
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            reason = "another stack is using it" if isinstance(error, BlockingIOError) else error
            raise StartupError(
                f"cannot lock {data_dir}: {reason}; choose another --data-dir"
            ) from error
        yield
