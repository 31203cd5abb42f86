"""One search's front: the sentences that no other beats in both score and fluency."""

from matplotlib.figure import Figure

from contrasent.core.errors import InputError
from contrasent.study.figures.canvas import GREY, colour, objective_label, wrapped
from contrasent.study.figures.selection import Selection


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.searches()
    if not run.front:
        raise InputError(f"{series.source} has no front; plot a search that judged fluency")
    lines = [wrapped(f"{n}. {point.sentence}", 90) for n, point in enumerate(run.front, 1)]
    listing = "\n".join(lines)
    height = 0.17 * (listing.count("\n") + 1)
    figure = Figure((7, 3.8 + height))
    axes, below = figure.subplots(2, height_ratios=[3.2, height])
    losses, scores = [point.loss for point in run.front], [point.score for point in run.front]
    axes.plot(losses, scores, "o-", drawstyle="steps-pre", color=colour(0), label="front")
    for number, place in enumerate(zip(losses, scores, strict=True), 1):
        axes.annotate(str(number), place, (-4, 5), textcoords="offset points", ha="right", size=9)
    if run.initial_loss is not None:
        axes.plot(run.initial_loss, run.initial_score, "s", color=GREY, label="seed")
    axes.set(xlabel="loss under the judge (nats a word)", ylabel=objective_label(series.settings))
    axes.legend()
    below.set_axis_off()
    below.text(0, 1, listing, va="top", size=9, in_layout=False)
    return figure
