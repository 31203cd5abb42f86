"""Real servers on loopback, started for a test and stopped after it."""

import fcntl
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from contrasent.http.access import LOOPBACK, bind, free_port, listens
from contrasent.http.server import Server

ROOT = Path(__file__).parents[2]


@functools.cache
def program(name):
    script = ROOT / "tools/find-program.sh"
    with script.open() as lock:  # two test processes must not install at once
        fcntl.flock(lock, fcntl.LOCK_EX)
        found = subprocess.run([script, name], stdout=subprocess.PIPE, text=True, check=True)
    return Path(found.stdout.strip())


def put_on_path(name):
    if shutil.which(name) is None:
        os.environ["PATH"] += os.pathsep + str(program(name).parent)


def wait_for(condition, seconds=180, pause=0.1):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(pause)
    return value


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def redis():
    port = free_port()
    flags = ["--bind", LOOPBACK, "--port", port, "--save", ""]
    with running([program("redis-server"), *flags], stdout=subprocess.DEVNULL):
        wait_for(lambda: listens(port))
        yield f"redis://{LOOPBACK}:{port}/0"


@contextmanager
def postgres(port=None, user="tester", password="secret", database="tests"):
    """PostgreSQL refuses to run as root, so under root it runs as nobody."""
    port = port or free_port()
    tools = program("postgres").resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": {**os.environ, "PGPASSWORD": password, "LC_ALL": "C"}}
        Path(folder, "password").write_text(password)
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        setup = ["--no-sync", "--encoding=UTF8", "--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run([tools / "initdb", "-D", "data", "-U", user, *setup], check=True, **options)
        server = [tools / "postgres", "-D", "data", "-F", "-h", LOOPBACK, "-p", port, "-k", ""]
        address = ["-h", LOOPBACK, "-p", str(port), "-U", user]
        with running(server, signal.SIGINT, **options):
            wait_for(lambda: subprocess.call([tools / "pg_isready", "-q", *address]) == 0, 60)
            subprocess.run([tools / "createdb", *address, database], check=True, **options)
            yield f"postgresql://{user}:{password}@{LOOPBACK}:{port}/{database}"


@contextmanager
def serving(app, port=0):
    """An app on uvicorn, in a thread of this process."""
    server = Server(app)
    with bind(LOOPBACK, port) as bound:
        thread = threading.Thread(target=server.run, args=([bound],))
        thread.start()
        try:
            wait_for(lambda: server.started, 30)
            yield f"http://{LOOPBACK}:{bound.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
