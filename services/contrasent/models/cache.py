"""What a model keeps of its readings."""

from collections.abc import Hashable, Sized
from operator import itemgetter
from typing import Any

from cachetools import LRUCache

_ENTRY_OVERHEAD = 400  # bytes of key, array header and links, which matter for small vocabularies


class PrefixCache:
    """Arrays by what was asked and after which prefix. The least recently used give way."""

    def __init__(self, most_bytes: int) -> None:
        self._entries = LRUCache[tuple[Hashable, Sized], tuple[Any, int]](most_bytes, itemgetter(1))
        self.hits = self.misses = 0

    def get(self, asked: Hashable, prefix: Sized) -> Any:
        try:
            array, _ = self._entries[asked, prefix]
        except KeyError:
            self.misses += 1
            return None
        self.hits += 1
        return array

    def add(self, asked: Hashable, prefix: Sized, array: Any) -> None:
        """An entry is never replaced, since a second reading may be rounded differently."""
        size = array.nbytes + 8 * len(prefix) + _ENTRY_OVERHEAD
        if size <= self._entries.maxsize and (asked, prefix) not in self._entries:
            self._entries[asked, prefix] = array, size
