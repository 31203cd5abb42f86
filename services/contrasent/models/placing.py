"""Which devices work, and which of them each model gets. It needs torch, but not transformers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import torch

from contrasent.core.devices import AUTO, DEVICE_NAME, device_of, gpus_of
from contrasent.core.errors import ModelError, one_line, warn
from contrasent.core.protocols import ModelSettings

_FOR_PASSES = 2**30  # bytes that a model needs on a GPU beside its weights
_USE_CPU = 'choose `device="cpu"`'


def find_device(name: str) -> str:
    """Its full name. A named device that cannot be used is an error, never replaced by the CPU."""
    if not re.fullmatch(DEVICE_NAME, name):
        raise ModelError(
            f"device {name!r} is not known; choose auto, cpu, mps, cuda:N, or cuda:N+M for several"
        )
    if name == "mps" and not torch.backends.mps.is_available():
        raise ModelError(f"device mps is missing: torch finds no Apple GPU; {_USE_CPU}")
    for gpu in (gpus := gpus_of(name)):
        if gpu >= (count := torch.cuda.device_count()):
            remedy = "install a CUDA build of torch and its driver"
            raise ModelError(
                f"device cuda:{gpu} is missing: torch {torch.__version__} finds {count} CUDA "
                f"devices; {'choose a lower number' if count else remedy}, or {_USE_CPU}"
            )
        if fault := _fault(gpu):
            raise ModelError(f"device cuda:{gpu} cannot be used: {fault}, or {_USE_CPU}")
    return device_of(gpus) if gpus else name


def place(
    wanted: Sequence[ModelSettings], weigh: Callable[[ModelSettings], int]
) -> list[ModelSettings]:
    """Each `auto` becomes the GPU with room that has the fewest of its replicas, then of all.

    One that fits no GPU gets several, or else the CPU. `weigh` gives the bytes of its weights.
    """
    usable = _usable_gpus() if any(one.device == AUTO for one in wanted) else []
    if not usable:
        return [replace(one, device="cpu") if one.device == AUTO else one for one in wanted]
    plan = _Plan(usable)
    for one in wanted:
        if gpus := [gpu for gpu in gpus_of(one.device) if gpu in usable]:
            plan.add(one.name, weigh(one), gpus)
    placed = []
    for one in wanted:
        if one.device == AUTO:
            if gpus := plan.choose(one.name, size := weigh(one)):
                plan.add(one.name, size, gpus)
            else:
                warn(
                    f"{one.name} runs on the CPU, since the GPUs have no room for its "
                    f'{size / 1e9:.1f} GB; free some, or choose `precision="half"`'
                )
            one = replace(one, device=device_of(gpus))
        placed.append(one)
    return placed


def room_on(gpu: int) -> int:
    """The bytes of weights that it has room for."""
    try:
        torch.cuda.empty_cache()
        return max(0, torch.cuda.mem_get_info(gpu)[0] - _FOR_PASSES)
    except RuntimeError:  # it is too full to be asked, or one process has the sole use of it
        return 0


class _Plan:
    """A GPU is asked for its room only when it is next in line: asking takes memory there."""

    def __init__(self, gpus: list[int]) -> None:
        self._gpus = gpus
        self._at_first = cache(room_on)
        self._promised, self._models = Counter[int](), Counter[int]()
        self._replicas = Counter[tuple[str, int]]()

    def choose(self, name: str, size: int) -> list[int]:
        for gpu in sorted(self._gpus, key=lambda n: (self._replicas[name, n], self._models[n])):
            if self._room(gpu) > size:
                return [gpu]
        roomiest = sorted(self._gpus, key=self._room, reverse=True)
        groups = (roomiest[:count] for count in range(2, len(roomiest) + 1))
        return next((gpus for gpus in groups if sum(map(self._room, gpus)) > size), [])

    def add(self, name: str, size: int, gpus: list[int]) -> None:
        total = sum(map(self._room, gpus)) or 1
        for gpu in gpus:
            self._promised[gpu] += size * self._room(gpu) // total + _FOR_PASSES
            self._models[gpu] += 1
            self._replicas[name, gpu] += 1

    def _room(self, gpu: int) -> int:
        return max(0, self._at_first(gpu) - self._promised[gpu])


@cache
def _usable_gpus() -> list[int]:
    """It tells of the others, once."""
    faults = [_fault(gpu) for gpu in range(torch.cuda.device_count())]
    warn(*(f"a GPU is left unused: {fault}" for fault in faults if fault))
    return [gpu for gpu, fault in enumerate(faults) if not fault]


def _fault(gpu: int) -> str | None:
    """With its remedy. torch counts every GPU that the driver lists, whether or not it can run."""
    build = f"torch {torch.__version__}"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return (
            f"{build} cannot start CUDA {torch.version.cuda} ({one_line(error).split('. ')[0]}); "
            "update the NVIDIA driver, or install a build of torch for an older CUDA"
        )
    major, minor = torch.cuda.get_device_capability(gpu)
    # A binary runs on the later GPUs of its generation, and `compute` code on all later ones.
    codes = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    runs = (
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in codes
    )
    if not codes or any(runs):  # AMD's have other names
        return None
    return (
        f"{build} has no code for the {torch.cuda.get_device_name(gpu)}, of compute capability "
        f"{major}.{minor}; install a build of torch for a CUDA that has"
    )
