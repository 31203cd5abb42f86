"""Passes that start from any embeddings, and end as soon as the wanted states have been read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from transformers.pytorch_utils import Conv1D

from contrasent.core.dreaming import Site
from contrasent.core.errors import InputError
from contrasent.models.products import QuickProducts
from contrasent.models.readout import Readout
from contrasent.models.speller import Pieces

_ATTENTION = re.compile("attn|attention", re.IGNORECASE)


class Tap(NamedTuple):
    """What a module gives, or takes, on its `call`, from 0: ALBERT's one block serves as all."""

    module: torch.nn.Module
    call: int = 0
    reads_input: bool = False
    units: int = -1


class _Call(NamedTuple):
    name: str
    takes: Tap | None  # None unless it is one vector for each piece
    gives: Tap | None


class _EnoughError(Exception):
    """Ends a pass."""


@contextmanager
def tapping(taps: Sequence[Tap], rows: int = 1, stop: bool = True) -> Iterator[dict[Tap, Any]]:
    """Each tap's (rows, pieces, units) in the pass within, which may `stop` once all are read."""
    found: dict[Tap, torch.Tensor] = {}
    calls: Counter[Tap] = Counter()

    def keep(tap: Tap, _: torch.nn.Module, *values: Any) -> None:
        if calls[tap] == tap.call:
            states = _main_tensor(values[-1])
            found[tap] = states.reshape(rows, -1, states.shape[-1])
        calls[tap] += 1
        if stop and len(found) == len(taps):
            raise _EnoughError

    with ExitStack() as hooks, suppress(_EnoughError):
        for tap in taps:
            if tap.reads_input:
                hooks.enter_context(tap.module.register_forward_pre_hook(partial(keep, tap)))
            else:
                hooks.enter_context(tap.module.register_forward_hook(partial(keep, tap)))
        yield found


class Passes:
    """Rows are texts' own pieces, of one length. The special pieces around them never change."""

    def __init__(self, readout: Readout) -> None:
        self.readout = readout
        self.table: Any = readout.encoder.get_input_embeddings()
        self.most_pieces = (readout.positions or 2**31) - len(readout.framed(()))
        self._products = QuickProducts(readout.encoder)

    def embed(self, pieces: ArrayLike) -> torch.Tensor:
        """(..., pieces, width), before positions are added."""
        return _wide(self.table(self.readout.tensor(np.array(pieces, dtype=np.int64))))

    def read(
        self, rows: Sequence[Pieces], taps: Sequence[Tap], embeddings: torch.Tensor | None = None
    ) -> list[torch.Tensor]:
        """For each tap, (rows, pieces, units). `embeddings` stand in for the rows' own."""
        with tapping(taps, len(rows)) as found, self._products.for_rows(sum(map(len, rows))):
            self._run(self.readout.encoder, rows, embeddings)
        first = self.readout.network.device  # a block may be on another GPU
        return [_wide(self.readout.unframed(found[tap])).to(first) for tap in taps]

    def logits(self, row: Pieces, embeddings: torch.Tensor) -> torch.Tensor:
        """From the whole network and its language head: (pieces, all that it can write)."""
        output = self._run(self.readout.network, [row], embeddings[None])
        return self.readout.unframed(output.logits[0])

    def _run(self, network: Any, rows: Sequence[Pieces], embeddings: torch.Tensor | None) -> Any:
        def swap(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
            if embeddings is not None:
                output = output.clone()
                self.readout.unframed(output)[:] = embeddings
            return output

        with self.table.register_forward_hook(swap):
            return network(**self.readout.inputs(list(map(self.readout.framed, rows))))


class Blocks:
    """Where a network's blocks, MLPs and attention heads are, found by watching one pass."""

    def __init__(self, readout: Readout) -> None:
        self.name, config = readout.name, readout.network.config.get_text_config()
        self.heads: int = getattr(config, "num_attention_heads", 0)
        calls, modules = _watch(readout), dict(readout.encoder.named_modules())
        # A block ends with a member of the last list of modules to run. XLM has a list a sublayer.
        lists = [_outermost_list(call.name, modules) for call in calls]
        last = next(filter(None, reversed(lists)), None)
        ends = [place + 1 for place, name in enumerate(lists) if name and name == last]
        self.count = len(ends)
        self._sites = [dict(_sites(calls[start:end])) for start, end in pairwise([0, *ends])]
        if not (self._sites and all(self._sites)):
            raise InputError(
                f"{self.name} has no stack of blocks that each give a state for every piece; "
                "choose another model"
            )

    def tap(self, layer: int, site: Site) -> Tap:
        if not 1 <= layer <= self.count:
            raise InputError(f"{self.name} has no layer {layer}; choose from 1 to {self.count}")
        sites = [one for one in self._sites[layer - 1] if self.heads or one != "attention"]
        if site not in sites:
            raise InputError(
                f"layer {layer} of {self.name} has no {site} that can be read; "
                f"choose the site {' or '.join(sites)}"
            )
        return self._sites[layer - 1][site]


def _main_tensor(value: Any) -> Any:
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
    pieces = readout.framed(readout.speller.starts(["it is here"])[0])
    calls: list[_Call] = []
    counts: Counter[torch.nn.Module] = Counter()

    def note(name: str, module: torch.nn.Module, inputs: Any, output: Any) -> None:
        def tap(values: Any, reads_input: bool) -> Tap | None:
            value, shapes = _main_tensor(values), ((1, len(pieces)), (len(pieces),))
            fits = isinstance(value, torch.Tensor) and value.shape[:-1] in shapes
            return Tap(module, counts[module], reads_input, value.shape[-1]) if fits else None

        calls.append(_Call(name, tap(inputs, True), tap(output, False)))
        counts[module] += 1

    with ExitStack() as hooks:
        for name, module in readout.encoder.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(note, name)))
        readout.encoder(**readout.inputs([pieces]))
    return calls


def _wide(values: torch.Tensor) -> torch.Tensor:
    """At least float32: small steps and long sums are lost in 16 bits."""
    return values.to(torch.promote_types(values.dtype, torch.float32))
