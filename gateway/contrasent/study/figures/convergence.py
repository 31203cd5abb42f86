"""The best score so far, as a mean over runs with its SD (thesis, figure 3-4)."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from contrasent.core.errors import InputError
from contrasent.core.materials import Values
from contrasent.schemas.results import SynthesisResult
from contrasent.study.figures.canvas import colour, dashes, legend, objective_label
from contrasent.study.figures.selection import Selection

_POINTS = 1000


def draw(selection: Selection) -> Figure:
    series = selection.all_runs()
    units = {objective_label(one.settings) for one in series}
    if len(units) > 1:
        raise InputError("these runs have different objectives; choose one file or --setting")
    figure = Figure((7, 4.4))
    axes = figure.subplots()
    lines, labels = [], []
    for number, one in enumerate(series):
        runs = one.searches()
        last = max(run.evaluations for run in runs)
        evaluations = np.unique(np.linspace(0, last, _POINTS).astype(np.int64))
        curves = best_so_far(runs, evaluations)
        mean = curves.mean(0)
        lines += axes.plot(evaluations, mean, dashes(number) if last else "o", color=colour(number))
        labels.append(f"{one.label} (n = {len(runs)})")
        if len(runs) > 1:
            spread = curves.std(0, ddof=1)
            axes.fill_between(
                evaluations, mean - spread, mean + spread, color=colour(number), alpha=0.13, lw=0
            )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.margins(x=0)
    axes.set(title="Best score so far: mean and SD", xlabel="evaluations", ylabel=units.pop())
    legend(figure, lines, labels)
    return figure


def best_so_far(runs: Sequence[SynthesisResult], evaluations: NDArray[np.int64]) -> Values:
    """(runs, evaluations). A run that has stopped keeps its last score."""
    curves = []
    for run in runs:
        # Results of version 0.1 have only the history.
        seen = [(one.evaluation, one.score) for one in run.best_scores]
        seen += [(move.evaluation, move.score) for move in run.history]
        times, scores = zip(*sorted([(0, run.initial_score), *seen]), strict=True)
        best = np.maximum.accumulate(scores)
        curves.append(best[np.searchsorted(times, evaluations, side="right") - 1])
    return np.array(curves)
