"""Pinning a model to one device, choosing its number type there, and taking turns on it."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from contrasent.core.errors import CutOffError, ModelError, UnavailableError, one_line
from contrasent.core.protocols import Precision


def find_device(name: str) -> torch.device:
    """The device with this name. A missing one is an error, never replaced by the CPU."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise ModelError("device mps is missing: torch finds no Apple GPU; choose --device cpu")
        return torch.device("mps")
    cuda = re.fullmatch(r"cuda(?::(\d+))?", name)
    if cuda is None:
        raise ModelError(f"device {name!r} is not known; choose cpu, cuda:N or mps")
    index, count = int(cuda[1] or 0), torch.cuda.device_count()
    if index >= count:
        remedy = "install a CUDA build of torch and its driver"
        raise ModelError(
            f"device {name} is missing: torch {torch.__version__} finds {count} CUDA devices; "
            f"{'choose a lower number' if count else remedy}, or choose --device cpu"
        )
    return torch.device("cuda", index)


def gpus() -> list[str]:
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def find_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """`half` is the 16-bit type that the device has in hardware. A CPU is taken to have none."""
    if precision != "half":
        dtype: torch.dtype = getattr(torch, precision)
        return dtype
    if device.type == "cpu":
        return torch.float32
    # bfloat16 has the range of float32, so nothing overflows. GPUs before Ampere only emulate it.
    if device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0):
        return torch.bfloat16
    return torch.float16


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
