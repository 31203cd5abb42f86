"""Work that a server does again and again, beside its requests."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOP_SECONDS = 2  # a round that hangs on a frozen peer must not hold up the process's end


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
