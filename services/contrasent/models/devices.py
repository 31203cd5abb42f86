"""Pinning a model to one device."""

import re

import torch

from contrasent.core.errors import ModelError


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
