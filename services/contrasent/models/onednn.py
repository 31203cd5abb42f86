"""A network's float32 products by oneDNN, which torch ships.

torch's own choice is MKL, which is a third slower on AMD's processors.
"""

from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

_FEWEST_WEIGHTS = 2**17  # for a smaller layer, the call costs more than it saves


class _Linear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.requires_grad:  # oneDNN's has no gradient
            return super().forward(input)
        return linear(input, self.weight, self.bias)


class _Transposed(Conv1D):
    def forward(self, x: torch.Tensor) -> Any:
        return Conv1D.forward(self, x) if x.requires_grad else linear(x, self.weight.T, self.bias)


def linear(values: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    product = torch.ops.mkldnn._linear_pointwise
    found: torch.Tensor = product(values.contiguous(), weight, bias, "none", [], "")
    return found


def multiply_by_onednn(network: Any) -> None:
    """Only on an x86 processor, and in float32."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not is_x86 or (network.device.type, network.dtype) != ("cpu", torch.float32):
        return
    kinds = {torch.nn.Linear: _Linear, Conv1D: _Transposed}
    for module in network.modules():
        if type(module) in kinds and module.weight.numel() >= _FEWEST_WEIGHTS:
            module.__class__ = kinds[type(module)]
            if isinstance(module, Conv1D):  # the same values, laid out as a linear layer's
                module.weight.data = module.weight.T.contiguous().T
