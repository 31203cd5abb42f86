"""A model's device: taking turns on it, and splitting batches that do not fit it."""

import math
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

T = TypeVar("T")
R = TypeVar("R")
_Work = Callable[[Sequence[T]], R]

# Only torch's own allocator for CUDA has an error for this.
_FULL = re.compile("out of memory|can't allocate memory|ALLOC_FAILED")
_PASSES_REMEMBERED = 1000  # then a larger batch is tried again: what filled the device may be gone


class NotFiniteError(ModelError):
    """A model gives values that are infinite or not numbers."""


def is_full(error: BaseException) -> bool:
    said_so = isinstance(error, RuntimeError) and _FULL.search(str(error))
    return isinstance(error, torch.OutOfMemoryError) or bool(said_so)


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


class Room:
    """How many pieces a batch of some work may have, as learnt by running out of memory."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.pieces, self._passes = math.inf, 0

    def overflowed(self, pieces: int) -> None:
        """Its halves are worth a try, and a batch that is nearly as large is not."""
        self.pieces, self._passes = 0.75 * pieces, 0

    def passed(self) -> None:
        self._passes += 1
        if self._passes >= _PASSES_REMEMBERED:
            self.forget()


def fitted(
    work: _Work[T, R],
    batches: Iterable[Sequence[T]],
    room: Room | None = None,
    pieces: Callable[[T], int] = lambda _: 1,
) -> Iterator[tuple[Sequence[T], R]]:
    """Each batch with its result. One that does not fit is halved until it does, or is one item.

    With a `room` that outlasts the call, and each item's `pieces`, later calls know what fits.
    """
    room = room or Room()
    for batch in batches:
        size = sum(map(pieces, batch))
        if size <= room.pieces or len(batch) == 1:
            try:
                result = work(batch)
            except RuntimeError as error:
                if not is_full(error):
                    raise
                if len(batch) == 1:
                    room.forget()  # nothing fits, which says nothing of what will
                    raise torch.OutOfMemoryError(str(error)) from error
                room.overflowed(size)
            else:
                room.passed()
                yield batch, result
                continue
        # Out here, the error no longer holds on to the failed pass's tensors.
        half = len(batch) // 2
        yield from fitted(work, (batch[:half], batch[half:]), room, pieces)


def by_item(
    work: _Work[T, Iterable[R]],
    batches: Iterable[Sequence[T]],
    room: Room | None = None,
    pieces: Callable[[T], int] = lambda _: 1,
) -> dict[T, R]:
    """`fitted`, for work with a result for each item."""
    done = fitted(work, batches, room, pieces)
    return dict(chain.from_iterable(zip(batch, results, strict=True) for batch, results in done))


def require_finite(name: str, what: str, *arrays: ArrayLike) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise NotFiniteError(
            f"{name} gives {what} that are infinite or not numbers; check its weights or, "
            'if it is in float16, which can overflow, choose `precision="bfloat16"`'
        )
