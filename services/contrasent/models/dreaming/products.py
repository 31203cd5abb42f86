"""Quicker matrix products for the few rows of one text on a CPU.

With few rows, much of a product's time goes to laying the weights out for the processor. oneDNN,
which torch ships, can keep them laid out: once for the pass, and once for its gradient.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from contrasent.models.onednn import linear

_FEW_ROWS, _USUAL_ROWS = 100, 64
_MOST_WEIGHTS = 100_000_000  # whose two copies take 800 MB


class QuickProducts(TorchFunctionMode):
    """Gradients reach a linear layer's input alone, so the weights must be frozen."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        layers = (one for one in encoder.modules() if isinstance(one, torch.nn.Linear))
        self._suits = (
            (encoder.device.type, encoder.dtype) == ("cpu", torch.float32)
            and sum(layer.in_features * layer.out_features for layer in layers) <= _MOST_WEIGHTS
            and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
        )
        self._laid_out = cache(_lay_out)

    def for_rows(self, rows: int) -> AbstractContextManager[Any]:
        return self if self._suits and rows <= _FEW_ROWS else nullcontext()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_layer = len(args) == 3 and isinstance(args[1], torch.nn.Parameter)
        if func is torch.nn.functional.linear and is_layer:
            return _FrozenLinear.apply(*args, self._laid_out)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, weight: Any, bias: Any, laid_out: Any) -> Any:
        ctx.weight, ctx.laid_out = weight, laid_out
        return linear(values, laid_out(weight, False), bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        return linear(gradients[0], ctx.laid_out(ctx.weight, True), None), None, None, None


def _lay_out(weight: torch.Tensor, transposed: bool) -> Any:
    matrix = weight.T.contiguous() if transposed else weight
    return torch.ops.mkldnn._reorder_linear_weight(matrix, _USUAL_ROWS)
