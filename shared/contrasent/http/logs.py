"""Servers' logs. A line says which job and runs it is about, so that one search finds them all."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

SUBJECT_HEADER = "Contrasent-Subject"  # tells a service whose work a request is

_SUBJECT = re.compile(r"job=[0-9a-f]{32}( run=\d{1,9}){0,64}", re.ASCII)
_subject: ContextVar[str] = ContextVar("subject", default="")


def start_log() -> None:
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


def _add_subject(record: logging.LogRecord) -> bool:
    record.subject = subject() and f"{subject()} "
    return True
