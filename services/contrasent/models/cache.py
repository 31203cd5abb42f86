"""A bounded cache of what a model predicts after prefixes."""

from collections import OrderedDict
from collections.abc import Hashable, Sized

from contrasent.core.protocols import LogProbs

Key = tuple[Hashable, Sized]  # what was asked, and after which prefix

_ENTRY_OVERHEAD = 400  # bytes of key, array header and links, which matter for small vocabularies


class PrefixCache:
    """Drops the least recently used distributions to stay within `capacity` bytes."""

    def __init__(self, capacity: int) -> None:
        self._free = capacity
        self._entries: OrderedDict[Key, LogProbs] = OrderedDict()
        self.hits = self.misses = 0

    def get(self, key: Key) -> LogProbs | None:
        if key in self._entries:
            self._entries.move_to_end(key)
            self.hits += 1
        else:
            self.misses += 1
        return self._entries.get(key)

    def add(self, key: Key, log_probs: LogProbs) -> None:
        if key in self._entries:
            return
        self._entries[key] = log_probs
        self._free -= _size(key, log_probs)
        while self._free < 0 and self._entries:
            self._free += _size(*self._entries.popitem(last=False))


def _size(key: Key, log_probs: LogProbs) -> int:
    return log_probs.nbytes + len(key[1]) + _ENTRY_OVERHEAD
