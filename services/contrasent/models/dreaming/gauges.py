"""From an aim to what is read in a network, and to the terms that this gives."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import torch

from contrasent.core.dreaming import Aim, Neuron, Restyling, Style
from contrasent.core.limits import STYLES_KEPT
from contrasent.models.dreaming.blocks import Blocks, Tap
from contrasent.models.dreaming.neuron import NeuronGauge
from contrasent.models.dreaming.passes import Passes
from contrasent.models.dreaming.reference import Reference
from contrasent.models.dreaming.style import StyleGauge
from contrasent.models.turns import Turns

_STYLE_LAYERS = 5  # the paper's 8 to 12, of BERT's 12


class Gauge(Protocol):
    @property
    def taps(self) -> Sequence[Tap]: ...

    def terms(self, states: Sequence[torch.Tensor], in_place: bool) -> torch.Tensor:
        """(rows, terms). `in_place` says that each piece stands for the content's in its place."""


class Gauges:
    def __init__(self, blocks: Blocks, passes: Passes, turns: Turns) -> None:
        self._blocks = blocks
        self._passes = passes
        self._turns = turns
        self._reference = lru_cache(STYLES_KEPT)(self._open_reference)
        self._opening = threading.Lock()  # or callers who come together would each open their own
        self._content = lru_cache(maxsize=64)(self._read_content)

    def check(self, aim: Aim) -> None:
        """Without running the network."""
        if isinstance(aim, Neuron):
            NeuronGauge.of(aim, self._blocks)
        else:
            self._taps(aim)

    def of(self, aim: Aim) -> Gauge:
        """A style that is not cached is read first."""
        if isinstance(aim, Neuron):
            return NeuronGauge.of(aim, self._blocks)
        taps = self._taps(aim)
        with self._opening:
            reference = self._reference(aim.style, taps)
        return StyleGauge(taps, self._content(aim.content, taps), reference.grams(self._turns))

    def _taps(self, aim: Restyling) -> tuple[Tap, ...]:
        layers = aim.layers or range(1, len(self._blocks) + 1)[-_STYLE_LAYERS:]
        return tuple(self._blocks.tap(layer, "block") for layer in sorted(set(layers)))

    def _open_reference(self, style: Style, taps: tuple[Tap, ...]) -> Reference:
        return Reference(style, taps, self._passes)

    @torch.no_grad()
    def _read_content(self, text: str, taps: tuple[Tap, ...]) -> list[torch.Tensor]:
        with self._turns.take():
            return [rows[0] for rows in self._passes.read(self._passes.spell([text]), taps)]
