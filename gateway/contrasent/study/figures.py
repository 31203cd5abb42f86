"""The figures of results, by the names that `plot` takes, and those of `analyze` and `power`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from textwrap import fill
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from contrasent.api.inputs import path_of
from contrasent.core.errors import warn
from contrasent.io.output import check_output, write_output
from contrasent.io.ratings import HIGHEST, LOWEST
from contrasent.study import dream_figures, search_figures
from contrasent.study.canvas import GREY, Selection, colour, render, with_legend
from contrasent.study.reports import Analysis, Power, Ratings

FIGURES: dict[str, Callable[[Selection], Figure]] = {
    "convergence": search_figures.draw_convergence,
    "top-words": search_figures.draw_top_words,
    "positions": search_figures.draw_positions,
    "trail": search_figures.draw_trail,
    "scatter": search_figures.draw_scatter,
    "front": search_figures.draw_front,
    "steps": dream_figures.draw_steps,
    "drop-off": dream_figures.draw_drop_off,
    "dreamed-words": dream_figures.draw_dreamed_words,
    "drift": dream_figures.draw_drift,
}
_METRICS = {
    "accuracy": "share of choices predicted",
    "log_likelihood": "log-likelihood of an answer (nats)",
    "correlation": "correlation with held-out responses",
}
_LINES: dict[str, Literal["-", "--"]] = {"chosen": "-", "natural": "--"}


@dataclass(frozen=True)
class Plot:
    """A figure, which a notebook shows."""

    draw: Callable[[], Figure]

    def save(self, *paths: str | PathLike[str]) -> None:
        """As .png or .svg."""
        for path in map(path_of, paths):
            check_output(path, "figures", ".png", ".svg")
            content, warnings = render(self.draw, path.suffix[1:].lower())
            write_output(path, content)
            warn(*(f"{path}: {warning}" for warning in warnings))

    def _repr_png_(self) -> bytes:
        return render(self.draw, "png")[0]


def plot_of(found: Analysis | Ratings | Power) -> Plot:
    if isinstance(found, Ratings):
        return Plot(partial(_draw_ratings, found))
    if isinstance(found, Power):
        return Plot(partial(_draw_power, found))
    return Plot(partial(_draw_verdict, found))


def _draw_verdict(found: Analysis) -> Figure:
    """Each model's score with its interval, the subjects, and the noise ceiling."""
    figure = Figure((7.5, 1.9 + 0.45 * len(found.models)))
    axes = figure.subplots()
    if (ceiling := found.ceiling) is not None:
        bounds = ceiling.lower.value, ceiling.upper.value
        axes.axvspan(*bounds, color=colour(1), alpha=0.4, linewidth=2, label="noise ceiling")
    if found.measure != "log_likelihood":
        chance = 0.5 if found.measure == "accuracy" else 0
        axes.axvline(chance, color=GREY, linestyle=":", label="chance")
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(found.by_subject))
    for row, model in enumerate(found.models):
        own = [subject.scores[model.model] for subject in found.by_subject]
        labels = ("", "") if row else ("a subject" * bool(own), "mean and 95% interval")
        axes.plot(own, row + spread, ".", color=GREY, alpha=0.6, label=labels[0])
        axes.plot([model.low, model.high], [row, row], color=colour(0), linewidth=2.5)
        axes.plot(model.value, row, "o", color=colour(0), markersize=8, label=labels[1])
    axes.set_yticks(range(len(found.models)), [fill(m.model, 40) for m in found.models])
    axes.set(xlabel=_METRICS[found.measure], ylim=(len(found.models) - 0.5, -0.5))
    figure.suptitle(fill(found.verdict, 90), size=10)
    return with_legend(figure, *axes.get_legend_handles_labels())


def _draw_ratings(found: Ratings) -> Figure:
    """Each group's mean with its interval, and its sentences."""
    figure = Figure((7.5, 1.9 + 0.5 * len(found.groups)))
    axes, rng, names = figure.subplots(), np.random.default_rng(0), []
    for row, group in enumerate(found.groups):
        key = group.group, group.origin
        own = [one.mean for one in found.sentences if (one.group, one.origin) == key]
        labels = ("", "") if row else ("a sentence", "mean and 95% interval")
        spread = rng.uniform(-0.25, 0.25, len(own))
        axes.plot(own, row + spread, ".", color=GREY, alpha=0.6, label=labels[0])
        axes.plot([group.low, group.high], [row, row], color=colour(0), linewidth=2.5)
        axes.plot(group.value, row, "o", color=colour(0), markersize=8, label=labels[1])
        name = fill(group.group or "sentences", 40)
        names.append(f"{name}\n({group.origin})" if group.origin else name)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="rated naturalness", xlim=(LOWEST - 0.2, HIGHEST + 0.2))
    axes.set_ylim(len(names) - 0.5, -0.5)
    figure.suptitle(fill(found.verdict, 90), size=10)
    return with_legend(figure, *axes.get_legend_handles_labels())


def _draw_power(found: Power) -> Figure:
    """How often each simulated model wins, by the number of items and people."""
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
        title = fill(model, 36) if found.stand_in else f"If people follow\n{fill(model, 36)}"
        axes.set(title=title, xlabel="items", xscale="log")
        axes.set_xticks(counts, list(map(str, counts)))
        axes.minorticks_off()
    panels[0].set(ylabel="share of experiments that it wins", ylim=(-0.02, 1.02))
    handles = [Line2D([], [], color=colour(number), linewidth=4) for number in range(len(crowds))]
    handles += [Line2D([], [], color="black", linestyle=_LINES[kind]) for kind in kinds]
    labels = [f"{n} people" for n in crowds] + [f"{kind} items" for kind in kinds]
    return with_legend(figure, handles, labels)
