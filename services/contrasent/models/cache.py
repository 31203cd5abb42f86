"""A bounded cache of what a model computes after prefixes."""

from collections import OrderedDict
from collections.abc import Hashable, Sized
from typing import Generic, Protocol, TypeVar


class _Array(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=_Array)
Key = tuple[Hashable, Sized]  # what was asked, and after which prefix

_ENTRY_OVERHEAD = 400  # bytes of key, array header and links, which matter for small vocabularies


class PrefixCache(Generic[Value]):
    """Drops the least recently used arrays to stay within `capacity` bytes."""

    def __init__(self, capacity: int) -> None:
        self._free = capacity
        self._entries: OrderedDict[Key, Value] = OrderedDict()
        self.hits = self.misses = 0

    def get(self, key: Key) -> Value | None:
        if key in self._entries:
            self._entries.move_to_end(key)
            self.hits += 1
        else:
            self.misses += 1
        return self._entries.get(key)

    def add(self, key: Key, value: Value) -> None:
        if key in self._entries:
            return
        self._entries[key] = value
        self._free -= _size(key, value)
        while self._free < 0 and self._entries:
            self._free += _size(*self._entries.popitem(last=False))


def _size(key: Key, value: _Array) -> int:
    return value.nbytes + len(key[1]) + _ENTRY_OVERHEAD
