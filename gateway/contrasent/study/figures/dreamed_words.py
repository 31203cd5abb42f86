"""The words that runs brought in most often (Yue and Samson, section 4.2)."""

from collections import Counter

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from contrasent.core.errors import InputError
from contrasent.study.figures.canvas import colour
from contrasent.study.figures.selection import Selection

_WORDS = 20


def draw(selection: Selection) -> Figure:
    runs = [run for series in selection.all_runs() for run in series.aimed()]
    counts = sum((Counter(run.dreamed_words) for run in runs), Counter[str]())
    if not counts:
        raise InputError("these runs brought in no new word; run them for longer")
    words, numbers = zip(*counts.most_common(_WORDS), strict=True)
    figure = Figure((5.5, 1.2 + 0.22 * len(words)))
    axes = figure.subplots()
    axes.barh(range(len(words)), numbers, tick_label=words, color=colour(0))
    axes.invert_yaxis()
    axes.margins(y=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        title=f"Words that the seeds lack: the top {len(words)} of {len(counts)}",
        xlabel=f"occurrences in {len(runs)} run{'s' * (len(runs) > 1)}",
    )
    return figure
