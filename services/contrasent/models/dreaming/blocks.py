"""Where a network's blocks, MLPs and attention heads are, found by watching one pass."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from contrasent.core.dreaming import Site
from contrasent.core.errors import InputError
from contrasent.models.readouts.base import Readout

_ATTENTION = re.compile("attn|attention", re.IGNORECASE)


@dataclass(frozen=True)
class Tap:
    """What a module gives, or takes, on its `call`, from 0: ALBERT's one block serves as all."""

    module: torch.nn.Module
    call: int
    reads_input: bool
    units: int


@dataclass(frozen=True)
class _Call:
    name: str
    takes: Tap | None  # None unless it is one vector for each piece
    gives: Tap | None


class Blocks:
    def __init__(self, model_name: str, readout: Readout) -> None:
        self.model_name = model_name
        self.heads: int = getattr(
            readout.network.config.get_text_config(), "num_attention_heads", 0
        )
        calls, modules = _watch(readout), dict(readout.encoder.named_modules())
        # A block ends with a member of the last list of modules to run. XLM has a list a sublayer.
        lists = [_outermost_list(call.name, modules) for call in calls]
        last = next(filter(None, reversed(lists)), None)
        ends = [place + 1 for place, name in enumerate(lists) if name and name == last]
        self._sites = [dict(_sites(calls[start:end])) for start, end in pairwise([0, *ends])]
        if not (self._sites and all(self._sites)):
            raise InputError(
                f"{model_name} has no stack of blocks that each give a state for every piece; "
                "choose another model"
            )

    def __len__(self) -> int:
        return len(self._sites)

    def tap(self, layer: int, site: Site) -> Tap:
        if not 1 <= layer <= len(self):
            raise InputError(
                f"{self.model_name} has no layer {layer}; choose from 1 to {len(self)}"
            )
        sites = [one for one in self._sites[layer - 1] if self.heads or one != "attention"]
        if site not in sites:
            raise InputError(
                f"layer {layer} of {self.model_name} has no {site} that can be read; "
                f"choose the site {' or '.join(sites)}"
            )
        return self._sites[layer - 1][site]


def tensor_in(value: Any) -> Any:
    """A module's main input or output."""
    return value[0] if isinstance(value, tuple | list) and value else value


def _outermost_list(name: str, modules: dict[str, torch.nn.Module]) -> str | None:
    parent = name.rpartition(".")[0]
    nested = any(part.isdigit() for part in parent.split("."))
    return parent if isinstance(modules[parent], torch.nn.ModuleList) and not nested else None


def _sites(calls: list[_Call]) -> Iterator[tuple[Site, Tap]]:
    """The heads and the MLP's units are the inputs of the last projections back to the stream."""
    if (block := calls[-1].gives) is None:
        return
    yield "block", block
    back = [
        (bool(_ATTENTION.search(call.name)), call.takes)
        for call in calls
        if call.takes and call.gives and call.gives.units == block.units
        if isinstance(call.takes.module, torch.nn.Linear | Conv1D)
    ]
    if attention := [tap for in_attention, tap in back if in_attention]:
        yield "attention", attention[-1]
        if not back[-1][0]:
            yield "mlp", back[-1][1]


@torch.no_grad()
def _watch(readout: Readout) -> list[_Call]:
    """Every module's calls, in the order in which they end."""
    before, after = readout.frame
    pieces = [*before, *readout.speller.starts(["it is here"])[0], *after]
    calls: list[_Call] = []
    counts: Counter[torch.nn.Module] = Counter()

    def note(name: str, module: torch.nn.Module, inputs: Any, output: Any) -> None:
        def tap(value: Any, reads_input: bool) -> Tap | None:
            shapes = (1, len(pieces)), (len(pieces),)
            fits = isinstance(value, torch.Tensor) and value.shape[:-1] in shapes
            return Tap(module, counts[module], reads_input, value.shape[-1]) if fits else None

        calls.append(_Call(name, tap(tensor_in(inputs), True), tap(tensor_in(output), False)))
        counts[module] += 1

    with ExitStack() as hooks:
        for name, module in readout.encoder.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(note, name)))
        ids = torch.tensor([pieces], device=readout.network.device)
        readout.encoder(**readout.with_language({"input_ids": ids}))
    return calls
