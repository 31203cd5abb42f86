"""Starting sooner, by keeping the garbage collector away from what lasts as long as the process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting() -> Iterator[None]:
    """For imports and models. Searching them for garbage, now and at exit, adds 40% to a start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
