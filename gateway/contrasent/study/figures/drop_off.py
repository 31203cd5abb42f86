"""How BLEU falls, across units and across layers (Yue and Samson, figure 5)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contrasent.core.errors import InputError
from contrasent.schemas.results import DropOff
from contrasent.study.figures.canvas import colour, dashes
from contrasent.study.figures.selection import Selection

_MOST_NAMED = 12


def draw(selection: Selection) -> Figure:
    """The units are those of the middle layer, or of the layer of the chosen setting."""
    chosen = {one.label for one in selection.all_runs()}
    (source, document), *others = selection.documents.items()
    if others or not document.drop_off:
        raise InputError(
            f"this figure shows one file's finished runs of `dream --method sleeptalk`, and "
            f"{'there are several files' if others else f'{source} has none'}; give such a file"
        )
    layers: dict[int, list[DropOff]] = defaultdict(list)
    for curve in document.drop_off:
        layers[curve.layer].append(curve)
    among = sorted({c.layer for c in document.drop_off if c.setting in chosen} or layers)
    middle = among[len(among) // 2]

    figure = Figure((9, 3.8))
    left, right = figure.subplots(1, 2, sharey=True)
    _curves(left, {f"unit {curve.unit}": [curve] for curve in layers[middle]})
    _curves(right, {f"layer {layer}": curves for layer, curves in layers.items()})
    left.set(title=f"Units of layer {middle}", ylabel="BLEU against the seed", ylim=(-3, 103))
    right.set(title="Layers, as means over their units")
    return figure


def _curves(axes: Axes, groups: dict[str, Sequence[DropOff]]) -> None:
    for number, (label, curves) in enumerate(groups.items()):
        mean = np.mean([curve.bleu for curve in curves], 0)
        axes.plot(curves[0].steps, mean, dashes(number), color=colour(number), label=label)
    axes.set(xlabel="step")
    axes.margins(x=0)
    if len(groups) <= _MOST_NAMED:
        axes.legend(loc="best", fontsize=9)
