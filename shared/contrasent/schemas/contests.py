"""Which model accepts, and which rejects, in each run of a `pairs` job."""

from collections.abc import Mapping
from itertools import permutations
from typing import Any, NamedTuple


class Contest(NamedTuple):
    accept: str
    reject: str

    @property
    def label(self) -> str:
        return f"accept={self.accept} reject={self.reject}"


def contests_of(spec: Mapping[str, Any]) -> list[Contest]:
    """In the order of a sentence's runs."""
    return [
        Contest(accept, reject)
        for accept, reject in permutations(spec["models"], 2)
        if spec["accept"] in (None, accept) and spec["reject"] in (None, reject)
    ]
