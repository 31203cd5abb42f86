"""Starting a stack in order, in a folder and on a broker of its own, and keeping it up."""

import fcntl
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote

from contrasent.api.loading import require_word_ends
from contrasent.core.errors import InputError, StartupError, say, warn
from contrasent.core.protocols import ModelInfo
from contrasent.gateway.store.database import Database
from contrasent.http.access import LOOPBACK, bind, bracketed, free_port, url_of
from contrasent.http.broker import prepare_broker
from contrasent.http.connection import Connection
from contrasent.launcher.layout import Layout, Served, sqlite_url
from contrasent.launcher.supervisor import Process, Supervisor


def run_stack(layout: Layout, broker_url: str | None) -> NoReturn:
    """Run until interrupted. The gateway starts last, so once it answers, all here is ready."""
    # What can fail at once does so before the models take their time.
    bind(*(layout.gateway if layout.is_head else (layout.host, 0))).close()
    with sole_use(layout.data_dir), Supervisor(layout.data_dir / "logs") as supervisor:
        broker, broker_url = start_broker(layout, broker_url, supervisor)
        if layout.is_head:
            Database(layout.database_url).close()
            prepare_broker(broker_url, layout.queue)

        services = layout.services()
        if services:
            placed = ", ".join(f"{model.name} on {model.device}" for model in layout.models)
            say(f"Loading {placed}. A model's first use downloads it.")
        # These stop together: a worker whose services have gone commits its runs at once.
        together = [*(process for _, process in services), *layout.workers(broker_url)]
        supervisor.start(together, stop_turn=1)
        _inspect(services, layout)

        if layout.is_head:
            bind(*layout.gateway).close()  # it may have been taken since
            supervisor.start([layout.gateway_process(services, broker_url)], stop_turn=2)
            say(f"Ready at {layout.gateway_url} (open it in a browser), on {broker}.")
            say(f"Jobs and logs are in {layout.data_dir}. Ctrl-C stops everything.")
            if layout.redis_port:
                say(f"Further workers need --queue {layout.queue}")
        else:
            say(f"Ready to work for {layout.gateway_url}, whenever it is up.")
            say(f"Logs are in {layout.data_dir}. Ctrl-C stops this machine's part.")
        supervisor.watch()


def _inspect(services: Served, layout: Layout) -> None:
    """What can be known only once the models have loaded."""
    roles = ("proposer", layout.config.proposer, "masked"), ("judge", layout.config.judge, "causal")
    infos = []
    for name, process in services:
        with closing(Connection(process.name, url_of(process.address), 30, layout.token)) as server:
            infos.append(info := server.get("/v1/info", ModelInfo))
        for role, model, family in roles:
            if name == model and info.family != family:
                raise InputError(
                    f"`{role}` {name} is a {info.family} model; choose a {family} one, or none"
                )
    require_word_ends(layout.models, infos)
    warn(*(warning for info in infos for warning in info.warnings))


@contextmanager
def sole_use(data_dir: Path) -> Iterator[None]:
    try:
        _make_private(data_dir)
        lock = (data_dir / "lock").open("a")
    except OSError as error:
        raise StartupError(
            f"cannot keep data in {data_dir}, for you alone: {error.strerror}; "
            "choose another `data_dir`"
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            reason = "another stack is using it" if isinstance(error, BlockingIOError) else error
            raise StartupError(f"cannot lock {data_dir}: {reason}; change `data_dir`") from error
        yield


def _make_private(data_dir: Path) -> None:
    """Not by the umask, which would also close the models that services add to a lab's cache."""
    if data_dir.exists() and data_dir.stat().st_mode & stat.S_ISVTX:  # as /tmp is
        raise StartupError(f"all users share {data_dir}; give `data_dir` a folder of its own")
    logs, lock = data_dir / "logs", data_dir / "lock"
    for folder in (data_dir, logs):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    lock.touch()
    for file in (lock, *logs.glob("*.log*"), *data_dir.glob("broker.sqlite*")):
        file.chmod(0o600)


def start_broker(layout: Layout, configured: str | None, supervisor: Supervisor) -> tuple[str, str]:
    """Its description and URL."""
    if configured is not None:
        return "the configured broker", configured
    shared = (layout.gateway[0], layout.redis_port) if layout.redis_port else None
    password = layout.token if shared and layout.token else secrets.token_hex(16)
    if not layout.is_head:
        return "the first machine's broker", _redis_url(shared, password) if shared else ""
    if (program := shutil.which("redis-server")) is not None:
        address = shared or (LOOPBACK, free_port())
        bind(*address).close()
        redis = _redis(program, layout.data_dir.resolve(), address, password)
        supervisor.start([redis], stop_turn=3)
        return "its own Redis", _redis_url(address, password)
    if shared:
        raise StartupError(
            "workers on other machines need Redis, and no redis-server is on PATH; "
            "install it, or give every machine your own with `broker_url`"
        )
    messages = _afresh(layout.data_dir / "broker.sqlite")  # it holds only wake-ups
    return "SQLite, as no redis-server is on PATH", f"sqla+{sqlite_url(messages)}"


def _redis(program: str, folder: Path, address: tuple[str, int], password: str) -> Process:
    """The password is in a file, since a command line is there for all users to see."""
    escaped = "".join(f"\\x{byte:02x}" for byte in password.encode())
    settings = _afresh(folder / "redis.conf", f'requirepass "{escaped}"\n')
    flags = ["--bind", address[0], "--port", str(address[1]), "--save", "", "--appendonly", "no"]
    flags += ["--dir", str(folder)]  # where it finds no dump.rdb to load
    return Process("Redis", "redis", [program, str(settings), *flags], address)


def _redis_url(address: tuple[str, int], password: str) -> str:
    return f"redis://:{quote(password, safe='')}@{bracketed(address[0])}:{address[1]}/0"


def _afresh(file: Path, text: str = "") -> Path:
    try:
        file.unlink(missing_ok=True)
        file.touch(0o600)
        file.write_text(text)
    except OSError as error:
        raise StartupError(f"cannot write {file}: {error.strerror}; check its disk") from error
    return file
