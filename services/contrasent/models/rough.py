"""Quicker and less exact arithmetic, for reads that only steer a search."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from contrasent.core.protocols import LogProbs
from contrasent.models.products import onednn_layers, standing_in
from contrasent.models.readout import Readout, probing
from contrasent.models.sample import sample
from contrasent.models.speller import Pieces

logger = logging.getLogger(__name__)

_MOST_ERROR = 0.1  # the mean total variation from float32
_MOST_WEIGHTS = 1_000_000_000  # each takes a byte more
# Of every fifth of the sample's prefixes, these are for the trial, and the others calibrate.
_EVERY, _TO_CHECK = 5, 16
# Weights have 7 bits, since AVX2 adds pairs of products in 16. Inputs have 8, around the middle.
_WEIGHT_STEPS, _INPUT_STEPS, _MIDDLE = 63, 127, 128


def rough_readout(readout: Readout) -> Readout | None:
    """In float16 on a GPU, or in int8 on a CPU, if a trial shows it close enough."""
    prefixes = [prefix for sentence in sample() for prefix in sentence.prefixes()]
    contexts = readout.speller.starts(prefixes[::_EVERY])
    on_cpu = readout.network.device.type == "cpu"
    with probing("be read roughly"):
        rough = _in_int8(readout, contexts[_TO_CHECK:]) if on_cpu else _in_float16(readout)
        if rough is None:
            return None
        found, exact = (_after(one, contexts[:_TO_CHECK]) for one in (rough, readout))
        error = np.abs(np.exp(found) - np.exp(exact)).sum(1).mean() / 2
        logger.info("read roughly, %s is off by %.3f", readout.name, error)
        return rough if error <= _MOST_ERROR else None
    return None


def _in_float16(readout: Readout) -> Readout | None:
    if readout.is_half:
        return None
    return readout.multiplying(partial(torch.autocast, readout.network.device.type, torch.float16))


def _in_int8(readout: Readout, contexts: Sequence[Pieces]) -> Readout | None:
    """Rounding to integers magnifies any difference, so a row must owe nothing to its batch.

    That rules out padding, and rows that hold a tree. So only masked models are read so.
    """
    layers = onednn_layers(readout.network)
    weights = sum(layer.weight.numel() for layer in onednn_layers(readout.encoder))
    if readout.family != "masked" or not 0 < weights <= _MOST_WEIGHTS:
        return None
    seen: dict[Any, list[torch.Tensor]] = defaultdict(list)

    def note(layer: Any, values: torch.Tensor) -> Any:
        seen[layer].append(values.flatten(0, -2))
        return type(layer).forward(layer, values)

    _after(_unpadded(readout, {layer: partial(note, layer) for layer in layers}), contexts)
    rough = _unpadded(readout, {one: _Int8Linear(one, torch.cat(seen.pop(one))) for one in [*seen]})
    alone = [_after(rough, [context])[0] for context in contexts[:3]]
    together = _after(rough, [*contexts[:3], *(context[::-1] for context in contexts[:3])])
    return rough if np.allclose(alone, together[:3], rtol=0, atol=1e-5) else None


def _unpadded(readout: Readout, forwards: dict[Any, Any]) -> Readout:
    other = readout.multiplying(partial(standing_in, forwards))
    other.padding = 0
    return other


def _after(readout: Readout, contexts: Sequence[Pieces]) -> LogProbs:
    with readout.holding(contexts):
        return readout.first_pieces(contexts, np.arange(len(readout.piece_texts)))


class _Int8Linear:
    """oneDNN's product of integers. Each row of the input has a scale of its own.

    A few units are always large, and would leave no steps for the others. So their `usual` mean is
    taken off, and half of their range moves into the weights (SmoothQuant: Xiao et al., 2023).
    """

    def __init__(self, layer: torch.nn.Linear, usual: torch.Tensor) -> None:
        mean, tiny = usual.mean(0), torch.finfo().eps
        reach = (usual - mean).abs().amax(0)
        reach = reach.clamp_min(reach.median() / 4).clamp_min(tiny)
        self._factors = (layer.weight.abs().amax(0).clamp_min(tiny) / reach).sqrt()
        self._shifts = -mean * self._factors
        self._bias = layer.weight @ mean + (0 if layer.bias is None else layer.bias)
        weight = layer.weight / self._factors
        self._steps = weight.abs().amax(1).clamp_min(tiny) / _WEIGHT_STEPS
        integers = weight.div_(self._steps[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._zeros = torch.zeros(len(integers), dtype=torch.int64)
        self._rounding = torch.full_like(mean, _MIDDLE + 0.5)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        rows = torch.addcmul(self._shifts, values.flatten(0, -2), self._factors)
        reach = torch.maximum(rows.amax(1), -rows.amin(1))[:, None]
        steps = reach.clamp_min_(torch.finfo().eps).div_(_INPUT_STEPS)
        # torch is several times slower to add one number here, or to go straight to uint8.
        torch.addcmul(self._rounding, rows, steps.reciprocal(), out=rows)
        integers = rows.to(torch.int16).to(torch.uint8)
        found = torch.ops.onednn.qlinear_pointwise(
            *(integers, 1.0, _MIDDLE, self._packed, self._steps, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self._bias, found, steps, out=found).view(*values.shape[:-1], -1)
