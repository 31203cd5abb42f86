"""The figures of results, by the names that `plot` takes, and those of `analyze` and `power`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from contrasent.api.extras import require_extra
from contrasent.api.inputs import files_in
from contrasent.api.signatures import documented, options_in
from contrasent.core.errors import InputError
from contrasent.core.notes import warn
from contrasent.io.output import check_output, write_output
from contrasent.options import Group
from contrasent.schema import validated
from contrasent.study import dream_figures, search_figures
from contrasent.study.canvas import GREY, Selection, colour, legend, new_figure, render, wrapped
from contrasent.study.documents import read_results
from contrasent.study.reports import Analysis, Power

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
        for path in map(Path, paths):
            check_output(path, "figures", ".png", ".svg")
            content, warnings = render(self.draw, path.suffix[1:].lower())
            write_output(path, content)
            warn(*(f"{path}: {warning}" for warning in warnings))

    def _repr_png_(self) -> bytes:
        return render(self.draw, "png")[0]


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | PathLike) else given


class Drawing(Group):
    save: Annotated[list[Path], BeforeValidator(_as_list)] = Field([])
    """Draw the figure in a .png or .svg file, or in several."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for path in self.save:
            require_extra("study")
            check_output(path, "figures", ".png", ".svg")
        return self


class _Plotting(Drawing):
    sentence: int | None = Field(None, ge=1)
    """Which sentence, by its # in the table. By default the first."""
    setting: str | None = None
    """Which setting of a comparison, or neuron of a sweep, by its label: 'layer=8 unit=0'."""


@documented(options_in(_Plotting))
def plot(figure: str, results: Any, **options: Any) -> Plot:
    """Draw a figure from results.

    The figures are convergence, which takes several jobs' results, scatter, which takes two,
    top-words, positions, trail, front, steps, drop-off, dreamed-words and drift.
    """
    if figure not in FIGURES:
        raise InputError(f"there is no figure {figure!r}; choose {', '.join(FIGURES)}")
    given = validated(_Plotting, options)
    require_extra("study")
    documents = {str(file): read_results(file) for file in files_in(results)}
    drawn = Plot(partial(FIGURES[figure], Selection(documents, given.sentence, given.setting)))
    drawn.save(*given.save)
    return drawn


def draw_verdict(found: Analysis) -> Figure:
    """Each model's score with its interval, the subjects, and the noise ceiling."""
    figure = new_figure(7.5, 1.9 + 0.45 * len(found.models))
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
        labels = ("", "") if row else ("a subject", "mean and 95% interval")
        axes.plot(own, row + spread, ".", color=GREY, alpha=0.6, label=labels[0])
        axes.plot([model.low, model.high], [row, row], color=colour(0), linewidth=2.5)
        axes.plot(model.value, row, "o", color=colour(0), markersize=8, label=labels[1])
    axes.set_yticks(range(len(found.models)), [wrapped(m.model, 40) for m in found.models])
    axes.set(xlabel=_METRICS[found.measure], ylim=(len(found.models) - 0.5, -0.5))
    figure.suptitle(wrapped(found.verdict, 90), size=10)
    legend(figure, *axes.get_legend_handles_labels())
    return figure


def draw_power(found: Power) -> Figure:
    """How often each simulated model wins, by the number of items and people."""
    from matplotlib.lines import Line2D

    figure = new_figure(max(7, 3.2 * len(found.models)), 4)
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
    labels = [f"{n} people" for n in crowds] + [f"{kind} items" for kind in kinds]
    legend(figure, handles, labels)
    return figure
