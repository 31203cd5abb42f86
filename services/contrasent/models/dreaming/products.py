"""Quicker matrix products for the few rows of one text on a CPU.

torch's default library is tuned for many rows. oneDNN, which torch also ships, is about a quarter
faster below a hundred, and needs no second copy of the weights.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_FEW_ROWS = 100


def quick_products(network: Any, rows: int) -> AbstractContextManager[Any]:
    """Gradients then reach a linear layer's input alone, so the weights must be frozen."""
    suits = network.device.type == "cpu" and network.dtype == torch.float32 and rows <= _FEW_ROWS
    return (
        _Rerouting() if suits and hasattr(torch.ops.mkldnn, "_linear_pointwise") else nullcontext()
    )


class _Rerouting(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3:
            return _FrozenLinear.apply(*args)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, values: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
    ) -> Any:
        ctx.weight = weight
        return _linear(values, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        return _linear(gradients[0], ctx.weight.T, None), None, None


def _linear(values: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(values.contiguous(), weight, bias, "none", [], "")
