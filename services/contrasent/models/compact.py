"""Float32 arithmetic on weights that stay in 16 bits, as they were stored.

The results are those of float32, in half the memory.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

# Unpacked, so many weights are widened at a time, which keeps them in a processor's cache.
_BLOCK = 2**21


class _Linear(torch.nn.Linear):
    packed: Any = None

    def pack(self, scratch: torch.Tensor) -> None:
        """For FBGEMM, which is three times as fast on the few pieces of a beam."""
        wide = scratch[: self.weight.numel()].view_as(self.weight).copy_(self.weight)
        self.packed = torch.ops.quantized.linear_prepack_fp16(wide, None)
        del self.weight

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


class _Embedding(torch.nn.Embedding):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).float()


def compute_in_float32(network: Any) -> None:
    """For a network that was loaded in bfloat16, and is on its device."""
    kinds = {torch.nn.Linear: _Linear, torch.nn.Embedding: _Embedding}
    for module in network.modules():
        if type(module) in kinds:
            module.__class__ = kinds[type(module)]
            # No longer a parameter, it is neither converted nor taken for the network's type.
            weight = module._parameters.pop("weight").data
            # A copy, so that the weights' file can be let go.
            module.weight = weight.clone() if isinstance(module, _Embedding) else weight
    network.float()
    if network.device.type == "cpu" and "fbgemm" in torch.backends.quantized.supported_engines:
        layers = [module for module in network.modules() if isinstance(module, _Linear)]
        count = min(torch.get_num_threads(), len(layers))
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(_pack, (layers[first::count] for first in range(count))))


def _pack(layers: list[_Linear]) -> None:
    """Through one buffer, since the holes that many would leave in the heap come to a gigabyte."""
    scratch = torch.empty(max(layer.weight.numel() for layer in layers))
    for layer in layers:
        layer.pack(scratch)
