"""One network on several GPUs, which take turns: only its blocks leave the first."""

from itertools import chain
from typing import Any

import numpy as np
import torch
from accelerate.hooks import AlignDevicesHook, add_hook_to_module, remove_hook_from_module

from contrasent.models.placing import room_on


def bytes_of(module: torch.nn.Module) -> int:
    return sum(one.nbytes for one in chain(module.parameters(), module.buffers()))


def device_map(outline: Any, gpus: list[int]) -> dict[str, str]:
    """For transformers, from the network without weights. Each GPU is filled to a like share.

    Its own maps would put the head on the last GPU, or what does not fit on the disk.
    """
    blocks, others = _parts(outline)
    sizes = np.array([bytes_of(block) for block in blocks.values()])
    middles = bytes_of(outline) - sizes.sum() + sizes.cumsum() - sizes / 2
    rooms = np.cumsum([max(1, room_on(gpu)) for gpu in gpus])
    places = np.searchsorted(rooms / rooms[-1], middles / bytes_of(outline))
    spread = {name: f"cuda:{gpus[place]}" for name, place in zip(blocks, places, strict=True)}
    return dict.fromkeys(others, f"cuda:{gpus[0]}") | spread


def answer_on_first(network: Any) -> None:
    """Each block sends its output back, so that readouts find every state where they began."""
    remove_hook_from_module(network, recurse=True)
    for block in _parts(network)[0].values():
        own = next(block.parameters(), None)
        if own is not None and own.device != network.device:
            kept = network._skip_keys_device_placement
            hook = AlignDevicesHook(own.device, io_same_device=True, skip_keys=kept)
            add_hook_to_module(block, hook)


def _parts(module: torch.nn.Module, path: str = "") -> tuple[dict[str, torch.nn.Module], list[str]]:
    """The blocks that may leave the first GPU, by name, and names that cover all other tensors.

    They are the members of its outermost lists but the first, which has T5's bias for all.
    """
    if isinstance(module, torch.nn.ModuleList):
        members = [(path + name, block) for name, block in module.named_children()]
        return dict(members[1:]), [name for name, _ in members[:1]]
    own = chain(module.named_parameters(recurse=False), module.named_buffers(recurse=False))
    blocks: dict[str, torch.nn.Module] = {}
    others = [path + name for name, _ in own]
    # Not `named_children`, which leaves out a module's second name.
    for name, child in module._modules.items():
        if child is not None:
            inner, rest = _parts(child, f"{path}{name}.")
            blocks |= inner
            others += rest if inner else [path + name]
    return blocks, others
