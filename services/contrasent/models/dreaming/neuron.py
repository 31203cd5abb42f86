"""Reading one neuron."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from contrasent.core.dreaming import Neuron
from contrasent.core.errors import InputError
from contrasent.models.dreaming.blocks import Blocks, Tap


@dataclass(frozen=True)
class NeuronGauge:
    taps: Sequence[Tap]
    column: int
    position: int | None

    @classmethod
    def of(cls, neuron: Neuron, blocks: Blocks) -> "NeuronGauge":
        tap, name = blocks.tap(neuron.layer, neuron.site), blocks.model_name
        units, first = tap.units, 0
        where = f"the {'MLP' if neuron.site == 'mlp' else 'output'} of layer {neuron.layer}"
        if neuron.head is not None:
            if not 0 <= neuron.head < blocks.heads:
                raise InputError(
                    f"{name} has no attention head {neuron.head}; "
                    f"choose from 0 to {blocks.heads - 1}"
                )
            units //= blocks.heads
            first, where = neuron.head * units, f"head {neuron.head}"
        if not 0 <= neuron.unit < units:
            raise InputError(
                f"{name} has no unit {neuron.unit} in {where}; choose from 0 to {units - 1}"
            )
        return cls([tap], first + neuron.unit, neuron.position)

    def terms(self, states: Sequence[torch.Tensor], in_place: bool) -> torch.Tensor:
        values = states[0][:, :, self.column]  # (rows, pieces)
        return (values.mean(1) if self.position is None else values[:, self.position])[:, None]
