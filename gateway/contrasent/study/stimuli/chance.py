"""Seeded draws from hashes, so that a manifest gives the same lists under any version of NumPy."""

import hashlib
import json
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def digest(*key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def uniform(*key: object) -> float:
    """From 0 up to 1."""
    return int(digest(*key)[:12], 16) / 16**12


def shuffled(things: Iterable[T], *key: object) -> list[T]:
    return [thing for _, thing in sorted(enumerate(things), key=lambda e: digest(*key, e[0]))]
