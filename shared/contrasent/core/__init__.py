"""Sentences, vocabularies, protocols and errors. Needs only NumPy."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

VERSION = "0.7.0"  # every result records it, and the build reads it from here


@contextmanager
def without_gc() -> Iterator[None]:
    """For imports and models that last as long as the process.

    Searching them for garbage, now and at exit, adds 40% to a start.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
