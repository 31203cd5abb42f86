"""Choosing a stack's broker, and starting it."""

import os
import shutil
from urllib.parse import quote

from contrasent.cli.stack.layout import Layout, sqlite_url
from contrasent.cli.stack.supervisor import Process, Supervisor
from contrasent.core.errors import StartupError
from contrasent.web.ports import LOOPBACK, bind, bracketed, free_port


def start_broker(layout: Layout, configured: str | None, supervisor: Supervisor) -> tuple[str, str]:
    """Its description and URL."""
    if configured is not None:
        return "the configured broker", configured
    shared = (layout.gateway[0], layout.redis_port) if layout.redis_port else None
    if not layout.is_head:
        return "the first machine's broker", _redis_url(layout, shared) if shared else ""
    if (program := shutil.which("redis-server")) is not None:
        address = shared or (LOOPBACK, free_port())
        bind(*address).close()
        supervisor.start([_redis(program, layout, address)], stop_turn=3)
        return "its own Redis", _redis_url(layout, address)
    if shared:
        raise StartupError(
            "workers on other machines need Redis, and no redis-server is on PATH; "
            "install it, or give every machine your own with --broker-url"
        )
    messages = layout.data_dir / "broker.sqlite"
    messages.unlink(missing_ok=True)  # it holds only wake-ups, and keeps the spent ones
    return "SQLite, as no redis-server is on PATH", f"sqla+{sqlite_url(messages)}"


def _redis(program: str, layout: Layout, address: tuple[str, int]) -> Process:
    """Its password is the token, in a file that no other user can read."""
    folder, (host, port) = layout.data_dir.resolve(), address
    password = "".join(f"\\x{byte:02x}" for byte in (layout.token or "").encode())
    settings = folder / "redis.conf"
    settings.unlink(missing_ok=True)
    with open(settings, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(f'requirepass "{password}"\n' if password else "protected-mode no\n")
    flags = ["--bind", host, "--port", str(port), "--save", "", "--appendonly", "no"]
    flags += ["--dir", str(folder)]  # where it finds no dump.rdb to load
    return Process("Redis", "redis", [program, str(settings), *flags], address)


def _redis_url(layout: Layout, address: tuple[str, int]) -> str:
    password = f":{quote(layout.token, safe='')}@" if layout.token else ""
    return f"redis://{password}{bracketed(address[0])}:{address[1]}/0"
