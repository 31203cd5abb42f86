"""Pinning a model to one device, and choosing its number type there."""

import re

import torch

from contrasent.core.errors import ModelError
from contrasent.core.protocols import Precision


def find_device(name: str) -> torch.device:
    """The device with this name. A missing one is an error, never replaced by the CPU."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise ModelError("device mps is missing: torch finds no Apple GPU; choose --device cpu")
        return torch.device("mps")
    cuda = re.fullmatch(r"cuda(?::(\d+))?", name)
    if cuda is None:
        raise ModelError(f"device {name!r} is not known; choose cpu, cuda:N or mps")
    index, count = int(cuda[1] or 0), torch.cuda.device_count()
    if index >= count:
        remedy = "install a CUDA build of torch and its driver"
        raise ModelError(
            f"device {name} is missing: torch {torch.__version__} finds {count} CUDA devices; "
            f"{'choose a lower number' if count else remedy}, or choose --device cpu"
        )
    return torch.device("cuda", index)


def gpus() -> list[str]:
    """`contrasent up` asks for them in a process of its own."""
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def find_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """`half` is the 16-bit type that the device has in hardware. A CPU is taken to have none."""
    if precision != "half":
        dtype: torch.dtype = getattr(torch, precision)
        return dtype
    if device.type == "cpu":
        return torch.float32
    # bfloat16 has the range of float32, so nothing overflows. GPUs before Ampere only emulate it.
    if device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0):
        return torch.bfloat16
    return torch.float16
