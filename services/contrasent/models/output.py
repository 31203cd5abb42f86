"""The output layer, run only where it is needed: it costs up to half as much as all the others."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch

from contrasent.models.speller import Pieces


class OutputLayer:
    """It stands in for the layer during a pass, so any scaling that follows the layer is kept."""

    def __init__(self, network: Any) -> None:
        self._layer: Any = network.get_output_embeddings() or torch.nn.Identity()
        self._weights = lru_cache(maxsize=4)(self._select)

    def logits(
        self, forward: Callable[[], torch.Tensor], places: torch.Tensor, pieces: Pieces | None
    ) -> torch.Tensor:
        """In float32: (reads, the `pieces` or else all). `places` is rows over indices."""
        layer, own_forward = self._layer, self._layer.forward
        columns = None if pieces is None else torch.tensor(pieces, device=places.device)
        narrowed = False

        def narrow(states: torch.Tensor) -> Any:
            nonlocal narrowed
            narrowed = True
            states = states[places[0], places[1]][None]
            if type(layer) is not torch.nn.Linear:
                return own_forward(states)
            logits = torch.nn.functional.linear(states.float(), *self._weights(pieces))
            if columns is None:
                return logits
            every = logits.new_zeros((*logits.shape[:2], layer.out_features))
            return every.index_copy_(2, columns, logits)

        layer.forward = narrow
        try:
            found = forward()
        finally:
            del layer.forward
        # Some networks use the layer's weights without calling it.
        found = found[0] if narrowed else found[places[0], places[1]]
        return (found if columns is None else found[:, columns]).float()

    def _select(self, pieces: Pieces | None) -> list[torch.Tensor]:
        """In float32: GPT-2's logits are near -100, where bfloat16 steps by 0.5."""
        rows = slice(None) if pieces is None else list(pieces)
        return [t[rows].float() for t in (self._layer.weight, self._layer.bias) if t is not None]
