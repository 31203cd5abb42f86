"""The keys and values that a causal network made for the beginnings of texts."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DynamicCache

from contrasent.models.speller import Pieces


class KeptNodes:
    """Each layer's lie in two blocks on its own device. The least recently used give way."""

    def __init__(self, most_bytes: int, tensor: Callable[[NDArray[Any]], torch.Tensor]) -> None:
        self._most_bytes, self._tensor = most_bytes, tensor
        self._slots: OrderedDict[Pieces, int] = OrderedDict()
        self._free: list[int] = []
        self._blocks: list[torch.Tensor] = []  # each is (1, heads, slots, units)

    def __contains__(self, node: Pieces) -> bool:
        return node in self._slots

    def past(self, nodes: Sequence[Pieces]) -> Any:
        """As the network takes them."""
        past = DynamicCache()
        if nodes:
            slots = self._tensor(np.array([self._slots[node] for node in nodes]))
            found = [block.index_select(2, slots.to(block.device)) for block in self._blocks]
            for layer, (keys, values) in enumerate(zip(found[::2], found[1::2], strict=True)):
                past.update(keys, values, layer)
        for node in nodes:
            self._slots.move_to_end(node)
        return past

    def add(self, nodes: Sequence[Pieces], past: Any) -> None:
        """After a pass that has put these at the end of `past`."""
        made = [x[:, :, -len(nodes) :] for one in past.layers for x in (one.keys, one.values)]
        if not self._blocks:
            room = self._most_bytes // sum(x[:, :, 0].nbytes for x in made)
            self._blocks = [x.new_empty(1, x.shape[1], room, x.shape[3]) for x in made]
        room = self._blocks[0].shape[2]
        places = [place for place, node in enumerate(nodes) if node not in self][:room]
        while len(self._free) < len(places):
            used = len(self._slots) + len(self._free)
            self._free.append(used if used < room else self._slots.popitem(last=False)[1])
        free = self._free[: len(places)]
        moves = self._tensor(np.array([places, free], dtype=np.int64))
        for block, own in zip(self._blocks, made, strict=True):
            sources, slots = moves.to(block.device)
            block.index_copy_(2, slots, own.index_select(2, sources))
        # Only now, since a full device may end this midway.
        del self._free[: len(places)]
        self._slots.update(zip((nodes[place] for place in places), free, strict=True))
