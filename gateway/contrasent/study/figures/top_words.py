"""Each model's five likeliest words at the most controversial position (thesis, figure A-1)."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.search.objectives import WORDS_PER_MODEL
from contrasent.study.figures.canvas import colour, legend, wrapped
from contrasent.study.figures.selection import Selection


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.runs
    if run.peak is None:
        raise InputError(
            f"sentence {run.index + 1} of {series.source} has no next words on record; "
            "run `contrasent score` on it, with the objective jsd or cosine, and plot that"
        )
    probabilities = np.array(run.peak.probabilities)  # (models, words)
    order = np.argsort(-probabilities.max(0), kind="stable")
    probabilities, words = probabilities[:, order], [run.peak.words[i] for i in order]
    count = len(probabilities)

    figure = Figure((max(7, 0.11 * len(words) * (count + 1)), 4.4))
    axes = figure.subplots()
    width = 0.8 / count
    for number, row in enumerate(probabilities):
        places = np.arange(len(words)) + (number - (count - 1) / 2) * width
        bars = axes.bar(places, row, width, color=colour(number), alpha=0.3)
        for place in np.argsort(-row, kind="stable")[:WORDS_PER_MODEL]:
            bars[place].set_alpha(1)
    axes.set_xticks(range(len(words)), words, rotation=45, ha="right", rotation_mode="anchor")
    prefix = Sentence.parse(run.sentence).prefixes()[run.peak.position]
    axes.set(
        title=wrapped(f"After “{prefix}”, which scores {run.positions[run.peak.position]:.3f}"),
        xlabel="next word (a pale bar is outside that model's top five)",
        ylabel="probability",
    )
    handles = [Patch(color=colour(number)) for number in range(count)]
    legend(figure, handles, series.settings["models"])
    return figure
