"""How often each simulated model wins, by the number of items and people."""

from typing import Literal

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from contrasent.study.analysis.documents import Power
from contrasent.study.figures.canvas import colour, legend, wrapped

_LINES: dict[str, Literal["-", "--"]] = {"chosen": "-", "natural": "--"}


def draw(found: Power) -> Figure:
    figure = Figure((max(7, 3.2 * len(found.models)), 4))
    panels = figure.subplots(1, len(found.models), sharey=True, squeeze=False)[0]
    crowds = sorted({one.people for one in found.recoveries})
    counts = sorted({one.items for one in found.recoveries})
    kinds = dict.fromkeys(one.stimuli for one in found.recoveries)
    for axes, model in zip(panels, found.models, strict=True):
        for kind in kinds:
            for number, people in enumerate(crowds):
                key = model, kind, people
                wins = [r.wins for r in found.recoveries if (r.model, r.stimuli, r.people) == key]
                axes.plot(counts, wins, _LINES[kind], marker="o", ms=4, color=colour(number))
        axes.set(title=f"If people follow\n{wrapped(model, 36)}", xlabel="items", xscale="log")
        axes.set_xticks(counts, list(map(str, counts)))
        axes.minorticks_off()
    panels[0].set(ylabel="share of experiments that it wins", ylim=(-0.02, 1.02))
    handles = [Line2D([], [], color=colour(number), linewidth=4) for number in range(len(crowds))]
    handles += [Line2D([], [], color="black", linestyle=_LINES[kind]) for kind in kinds]
    legend(
        figure, handles, [*(f"{n} people" for n in crowds), *(f"{kind} items" for kind in kinds)]
    )
    return figure
