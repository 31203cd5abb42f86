"""A model's device: finding it, taking turns on it, and splitting batches that do not fit it."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike

from contrasent.core.errors import CutOffError, ModelError, UnavailableError, one_line
from contrasent.core.protocols import Precision

T = TypeVar("T")
R = TypeVar("R")
_Work = Callable[[Sequence[T]], R]

# Only CUDA has an error of its own for this.
_FULL = re.compile("out of memory|can't allocate memory")


def find_device(name: str) -> torch.device:
    """The device with this name. A missing one is an error, never replaced by the CPU."""
    use_cpu = 'choose `device="cpu"`'
    if name == "mps" and not torch.backends.mps.is_available():
        raise ModelError(f"device mps is missing: torch finds no Apple GPU; {use_cpu}")
    if name in ("cpu", "mps"):
        return torch.device(name)
    cuda = re.fullmatch(r"cuda(?::(\d+))?", name)
    if cuda is None:
        raise ModelError(f"device {name!r} is not known; choose cpu, cuda:N or mps")
    index, count = int(cuda[1] or 0), torch.cuda.device_count()
    if index >= count:
        remedy = "install a CUDA build of torch and its driver"
        raise ModelError(
            f"device {name} is missing: torch {torch.__version__} finds {count} CUDA devices; "
            f"{'choose a lower number' if count else remedy}, or {use_cpu}"
        )
    return torch.device("cuda", index)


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
    def take(self) -> Iterator[None]:
        """A thread may take one within its own. A device's failure is not the request's fault."""
        thread = threading.get_ident()
        has_it = thread in self._line
        try:
            if not has_it:
                with self._moved:
                    self._line.append(thread)
                    self._moved.wait_for(lambda: self._line[0] == thread)
            yield
        except torch.OutOfMemoryError as error:
            raise UnavailableError(
                f"the device of {self._name} is out of memory; free some, or choose another"
            ) from error
        except torch.AcceleratorError as error:
            self.broken.set()  # CUDA refuses all further work from this process
            raise CutOffError(
                f"the device of {self._name} failed ({one_line(error)[:200]}); check it"
            ) from error
        finally:
            if not has_it:
                with self._moved:
                    self._line = [other for other in self._line if other != thread]
                    self._moved.notify_all()


def fitted(work: _Work[T, R], batches: Iterable[Sequence[T]]) -> Iterator[tuple[Sequence[T], R]]:
    """Each batch with its result. One that does not fit is halved until it does, or is one item."""
    for batch in batches:
        try:
            result = work(batch)
        except RuntimeError as error:
            if not (isinstance(error, torch.OutOfMemoryError) or _FULL.search(str(error))):
                raise
            if len(batch) == 1:
                raise torch.OutOfMemoryError(str(error)) from error
        else:
            yield batch, result
            continue
        # Out here, the error no longer holds on to the failed pass's tensors.
        half = len(batch) // 2
        yield from fitted(work, (batch[:half], batch[half:]))


def by_item(work: _Work[T, Iterable[R]], batches: Iterable[Sequence[T]]) -> dict[T, R]:
    """`fitted`, for work with a result for each item."""
    pairs = (zip(batch, results, strict=True) for batch, results in fitted(work, batches))
    return dict(chain.from_iterable(pairs))


def require_finite(name: str, what: str, *arrays: ArrayLike) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise ModelError(
            f"{name} gives {what} that are infinite or not numbers; "
            "check its weights and its precision"
        )
