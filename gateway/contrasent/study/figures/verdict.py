"""An analysis: each model's score with its interval, the subjects, and the noise ceiling."""

import numpy as np
from matplotlib.figure import Figure

from contrasent.study.analysis.documents import Analysis
from contrasent.study.figures.canvas import GREY, colour, legend, wrapped

_MEASURES = {
    "accuracy": "share of choices predicted",
    "log_likelihood": "log-likelihood of an answer (nats)",
    "correlation": "correlation with held-out responses",
}


def draw(found: Analysis) -> Figure:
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
        labels = ("", "") if row else ("a subject", "mean and 95% interval")
        axes.plot(own, row + spread, ".", color=GREY, alpha=0.6, label=labels[0])
        axes.plot([model.low, model.high], [row, row], color=colour(0), linewidth=2.5)
        axes.plot(model.value, row, "o", color=colour(0), markersize=8, label=labels[1])
    axes.set_yticks(range(len(found.models)), [wrapped(m.model, 40) for m in found.models])
    axes.set(xlabel=_MEASURES[found.measure], ylim=(len(found.models) - 0.5, -0.5))
    figure.suptitle(wrapped(found.verdict, 90), size=10)
    legend(figure, *axes.get_legend_handles_labels())
    return figure
