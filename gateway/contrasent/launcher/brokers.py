"""Choosing a stack's broker, and starting it."""

import secrets
import shutil
from pathlib import Path
from urllib.parse import quote

from contrasent.core.errors import StartupError
from contrasent.http.access import LOOPBACK, bind, bracketed, free_port
from contrasent.launcher.layout import Layout, sqlite_url
from contrasent.launcher.supervisor import Process, Supervisor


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
            "install it, or give every machine your own with --broker-url"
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
