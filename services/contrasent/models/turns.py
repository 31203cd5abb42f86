"""Taking turns on a model's device."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from contrasent.core.errors import CutOffError, UnavailableError, one_line


class Turns:
    """Lets one thread at a time use a model, in the order in which they ask.

    A plain lock would go straight back to a thread that takes many short turns.
    `broken` is set once the device is beyond use.
    """

    def __init__(self, model_name: str) -> None:
        self._name = model_name
        self._line: list[int] = []  # of threads. The first has the turn
        self._moved = threading.Condition()
        self.broken = threading.Event()

    def is_taken(self) -> bool:
        """By another thread."""
        return self._line[:1] not in ([], [threading.get_ident()])

    @contextmanager
    def take(self) -> Iterator[float]:
        """Gives the seconds spent waiting. A device's failure is not the request's fault."""
        asked = time.monotonic()
        with self._at_the_front():
            try:
                yield time.monotonic() - asked
            except torch.OutOfMemoryError as error:
                raise UnavailableError(
                    f"the device of {self._name} is out of memory; free some, or choose another"
                ) from error
            except torch.AcceleratorError as error:
                self.broken.set()  # CUDA refuses all further work from this process
                raise CutOffError(
                    f"the device of {self._name} failed ({one_line(error)[:200]}); check it"
                ) from error

    @contextmanager
    def _at_the_front(self) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._line:  # within its own turn
            yield
            return
        try:
            with self._moved:
                self._line.append(thread)
                self._moved.wait_for(lambda: self._line[0] == thread)
            yield
        finally:
            with self._moved:
                self._line = [other for other in self._line if other != thread]
                self._moved.notify_all()
