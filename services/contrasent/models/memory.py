"""Meeting a full device by splitting the batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

# Only CUDA has an error of its own for this.
_MESSAGES = ("out of memory", "can't allocate memory")


def fitted(
    work: Callable[[Sequence[T]], R], batches: Iterable[Sequence[T]]
) -> Iterator[tuple[Sequence[T], R]]:
    """Each batch with its result. One that does not fit is halved until it does, or is one item."""
    for batch in batches:
        try:
            result = work(batch)
        except RuntimeError as error:
            if not (isinstance(error, torch.OutOfMemoryError) or _says_so(error)):
                raise
            if len(batch) == 1:
                raise torch.OutOfMemoryError(str(error)) from error
        else:
            yield batch, result
            continue
        # Out here, the error no longer holds on to the failed pass's tensors.
        half = len(batch) // 2
        yield from fitted(work, (batch[:half], batch[half:]))


def in_order(
    work: Callable[[Sequence[int]], Iterable[R]], batches: Iterable[Sequence[int]]
) -> list[R]:
    """`fitted`, for batches of numbers and work with a result for each. The results, by number."""
    found: dict[int, R] = {}
    for batch, results in fitted(work, batches):
        found.update(zip(batch, results, strict=True))
    return [found[number] for number in sorted(found)]


def _says_so(error: RuntimeError) -> bool:
    return any(message in str(error) for message in _MESSAGES)
