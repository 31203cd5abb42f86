"""The objective after each word of a sentence."""

from matplotlib.figure import Figure

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.study.figures.canvas import GREY, colour, legend, objective_label, wrapped
from contrasent.study.figures.selection import Selection


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.runs
    if not run.positions:
        raise InputError(
            f"the objective of {series.source} takes a sentence whole; "
            "run `contrasent score` on it, with the objective jsd or cosine, and plot that"
        )
    words = Sentence.parse(run.sentence).words
    figure = Figure((max(7, 0.3 * len(words)), 4))
    axes = figure.subplots()
    axes.bar(range(len(words)), run.positions, color=colour(0))
    mean = axes.axhline(run.score, color=GREY, linestyle="--")
    axes.set_xticks(range(len(words)), words, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(
        title=wrapped(run.sentence),
        xlabel="the next word is predicted after",
        ylabel=objective_label(series.settings),
    )
    legend(figure, [mean], [f"the sentence's score, {run.score:.3f}"])
    return figure
