"""The names of devices, for the parts that have no torch too."""

import re

AUTO = "auto"  # a GPU that works and has room, or else the CPU
DEVICE_NAME = rf"^({AUTO}|cpu|mps|cuda(:\d+(\+\d+)*)?)$"  # cuda:0+1 spreads a model over both


def gpus_of(device: str) -> list[int]:
    """The numbers of the CUDA devices in this name."""
    if not device.startswith("cuda"):
        return []
    return list(dict.fromkeys(map(int, re.findall(r"\d+", device)))) or [0]


def device_of(gpus: list[int]) -> str:
    return f"cuda:{'+'.join(map(str, gpus))}" if gpus else "cpu"
