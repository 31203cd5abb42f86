"""Two scorings of the same sentences, such as the JSD and brain distance (thesis, figure 2-1)."""

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from contrasent.core.errors import InputError
from contrasent.study.figures.canvas import colour, objective_label
from contrasent.study.figures.selection import Selection


def draw(selection: Selection) -> Figure:
    series = selection.all_runs()
    if len(series) != 2:
        raise InputError(
            "this figure needs two files: the results of `score` on the same sentences, with one "
            "objective in each"
        )
    first, second = ({run.sentence: run.score for run in one.runs} for one in series)
    if unpaired := sorted(first.keys() ^ second.keys()):
        raise InputError(
            f"{len(unpaired)} sentences are in only one of the files, such as {unpaired[0]!r}; "
            "score the same sentences in both"
        )
    x, y = np.array([(first[sentence], second[sentence]) for sentence in first]).T
    if len(x) < 3 or not (np.ptp(x) and np.ptp(y)):
        raise InputError("a correlation needs three or more sentences whose scores differ")

    line = stats.linregress(x, y)
    figure = Figure((6, 4.6))
    axes = figure.subplots()
    axes.scatter(x, y, 14, colour(0), alpha=0.6, linewidths=0)
    ends = np.array([x.min(), x.max()])
    axes.plot(ends, line.intercept + line.slope * ends, color=colour(3))
    r = line.rvalue
    axes.set(
        title=f"r = {r:.2f}, R² = {r**2:.3f}, p = {line.pvalue:.2g}, n = {len(x)}",
        xlabel=objective_label(series[0].settings),
        ylabel=objective_label(series[1].settings),
    )
    return figure
