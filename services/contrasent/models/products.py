"""Quicker or smaller matrix products than torch's own, by libraries that torch ships."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from transformers.pytorch_utils import Conv1D

_FEWEST_WEIGHTS = 2**17  # for a smaller layer, a call to oneDNN costs more than it saves
# Unpacked, so many weights are widened at a time, which keeps them in a processor's cache.
_BLOCK = 2**21
_WIDENED = 2**24  # of a head in 16 bits, at a time
_FEW_ROWS, _USUAL_ROWS = 100, 64
_MOST_WEIGHTS = 100_000_000  # whose two laid-out copies take 800 MB


def multiply_by_onednn(network: Any) -> None:
    """In float32 on an x86 processor. torch's own choice, MKL, is a third slower on AMD's."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not is_x86 or (network.device.type, network.dtype) != ("cpu", torch.float32):
        return
    kinds = {torch.nn.Linear: _QuickLinear, Conv1D: _QuickConv1D}
    for module in network.modules():
        if type(module) in kinds and module.weight.numel() >= _FEWEST_WEIGHTS:
            module.__class__ = kinds[type(module)]
            if isinstance(module, Conv1D):  # the same values, laid out as a linear layer's
                module.weight.data = module.weight.T.contiguous().T
    if any(isinstance(module, _QuickConv1D) for module in network.modules()):
        for weights in network.parameters():  # or the rest would keep their whole file in memory
            weights.data = weights.data.clone()


def compute_in_float32(network: Any) -> None:
    """Float32's results in half the memory, from a network that is on its device in bfloat16."""
    kinds = {torch.nn.Linear: _CompactLinear, torch.nn.Embedding: _CompactEmbedding}
    for module in network.modules():
        if type(module) in kinds:
            module.__class__ = kinds[type(module)]
            # No longer a parameter, it is neither converted nor taken for the network's type.
            weight = module._parameters.pop("weight").data
            # A copy, so that the weights' file can be let go.
            module.weight = weight.clone() if isinstance(module, _CompactEmbedding) else weight
    network.float()
    if network.device.type == "cpu" and "fbgemm" in torch.backends.quantized.supported_engines:
        layers = [module for module in network.modules() if isinstance(module, _CompactLinear)]
        count = min(torch.get_num_threads(), len(layers))
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(_pack, (layers[first::count] for first in range(count))))


def in_float32(layer: torch.nn.Linear, values: torch.Tensor) -> torch.Tensor:
    """Its output, whatever its type or autocast's, without a wide copy of all its weights."""
    step = (
        layer.out_features if layer.weight.dtype == torch.float32 else _WIDENED // layer.in_features
    )
    with torch.autocast(values.device.type, enabled=False):
        wide = values.float()
        parts = [
            torch.nn.functional.linear(wide, block.float()) for block in layer.weight.split(step)
        ]
    output = parts[0] if len(parts) == 1 else torch.cat(parts, -1)
    return output if layer.bias is None else output + layer.bias


@contextmanager
def standing_in(forwards: Mapping[Any, Callable[..., Any]]) -> Iterator[None]:
    """Meanwhile, each of these modules runs that function."""
    before = {module: vars(module).get("forward") for module in forwards}
    try:
        for module, forward in forwards.items():
            vars(module)["forward"] = forward
        yield
    finally:
        for module, forward in before.items():
            del vars(module)["forward"]
            if forward is not None:
                vars(module)["forward"] = forward


def onednn_layers(network: Any) -> list[torch.nn.Linear]:
    return [module for module in network.modules() if isinstance(module, _QuickLinear)]


class QuickProducts(TorchFunctionMode):
    """For the few rows of one text on a CPU, where much time goes to laying the weights out.

    oneDNN keeps them laid out: once for the pass, and once for its gradient. Gradients reach a
    linear layer's input alone, so the weights must be frozen.
    """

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
        return _linear(values, laid_out(weight, False), bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        return _linear(gradients[0], ctx.laid_out(ctx.weight, True), None), None, None, None


def _lay_out(weight: torch.Tensor, transposed: bool) -> Any:
    matrix = weight.T.contiguous() if transposed else weight
    return torch.ops.mkldnn._reorder_linear_weight(matrix, _USUAL_ROWS)


class _QuickLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.requires_grad:  # oneDNN's has no gradient
            return super().forward(input)
        return _linear(input, self.weight, self.bias)


class _QuickConv1D(Conv1D):
    def forward(self, x: torch.Tensor) -> Any:
        return Conv1D.forward(self, x) if x.requires_grad else _linear(x, self.weight.T, self.bias)


def _linear(values: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    product = torch.ops.mkldnn._linear_pointwise
    found: torch.Tensor = product(values.contiguous(), weight, bias, "none", [], "")
    return found


class _CompactLinear(torch.nn.Linear):
    packed: Any = None

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor
        if self.packed is None:
            step = _BLOCK // self.in_features if input.is_cpu else self.out_features
            output = torch.cat([input @ block.float().T for block in self.weight.split(step)], -1)
        elif input.requires_grad:  # FBGEMM has no gradient
            output = input @ torch.ops.quantized.linear_unpack_fp16(self.packed)[0].T
        else:
            output = torch.ops.quantized.linear_dynamic_fp16(input, self.packed)
        return output if self.bias is None else output + self.bias


class _CompactEmbedding(torch.nn.Embedding):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).float()


def _pack(layers: list[_CompactLinear]) -> None:
    """For FBGEMM, which is three times as fast on the few pieces of a beam."""
    # One buffer, since the holes that many would leave in the heap come to a gigabyte.
    scratch = torch.empty(max(layer.weight.numel() for layer in layers))
    for layer in layers:
        wide = scratch[: layer.weight.numel()].view_as(layer.weight).copy_(layer.weight)
        layer.packed = torch.ops.quantized.linear_prepack_fp16(wide, None)
        del layer.weight
