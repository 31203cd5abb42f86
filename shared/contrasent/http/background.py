"""What a server does beside its requests: it keeps a log, and repeats its chores."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

SUBJECT_HEADER = "Contrasent-Subject"  # tells a service whose work a request is

_SUBJECT = re.compile(r"job=[0-9a-f]{32}( run=\d{1,9}){0,64}", re.ASCII)
_subject: ContextVar[str] = ContextVar("subject", default="")
_STOP_SECONDS = 2  # a round that hangs on a frozen server must not hold up the process's end


def start_log() -> None:
    """A line says which job and runs it is about, so that one search finds them all."""
    handler = logging.StreamHandler()
    handler.addFilter(_add_subject)
    layout = "%(asctime)s %(levelname)s %(name)s: %(subject)s%(message)s"
    logging.basicConfig(format=layout, handlers=[handler])
    for name in ("contrasent", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)


@contextmanager
def about(job_id: str, runs: Sequence[int] = ()) -> Iterator[None]:
    token = _subject.set(" ".join([f"job={job_id}", *(f"run={number}" for number in runs)]))
    try:
        yield
    finally:
        _subject.reset(token)


def subject() -> str:
    return _subject.get()


def adopt_subject(header: str) -> None:
    """For the rest of a request's task, which includes the server's report of a crash."""
    _subject.set(header if _SUBJECT.fullmatch(header) else "")


@contextmanager
def repeating(one_round: Callable[[], float]) -> Iterator[None]:
    """Each round gives the seconds to wait before the next. The first starts at once."""
    stop = threading.Event()

    def run() -> None:
        while not stop.wait(one_round()):
            pass

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_STOP_SECONDS)


def _add_subject(record: logging.LogRecord) -> bool:
    record.subject = subject() and f"{subject()} "
    return True
