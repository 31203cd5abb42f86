"""Figures of `dream` and `restyle`, after those of Yue and Samson."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from textwrap import fill

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from contrasent.core.dreaming import Embeddings, read_sketch
from contrasent.core.errors import InputError
from contrasent.study.canvas import GREY, WHOLE_TICKS, Selection, colour, dashes
from contrasent.tasks.results import DropOff

_TEXTS = 11
_MOST_NAMED = 12
_WORDS = 20
_PERPLEXITY = 30


def draw_steps(selection: Selection) -> Figure:
    """One run of the method sleeptalk: its text, BLEU and score by step (their figure 4)."""
    series, run = selection.one_ascent()
    frames, steps = run.frames, [frame.step for frame in run.frames]
    spacing = -(-(len(frames) - 1) // (_TEXTS - 1)) or 1
    shown = [
        (str(f.step), f"{f.bleu:.0f}", fill(f.sentence, 100))
        for f in [*frames[:-1:spacing], frames[-1]]
    ]
    rows = [("step", "BLEU", "text"), ("seed", "", fill(run.seed_sentence, 100)), *shown]
    heights = [text.count("\n") + 1.4 for *_, text in rows]

    figure = Figure((8.4, 2.9 + 0.16 * sum(heights)))
    panels = figure.subplot_mosaic("bs\ntt", height_ratios=[2.4, 0.16 * sum(heights)])
    panels["b"].plot(steps, [frame.bleu for frame in frames], ".-", color=colour(0))
    panels["b"].set(title="BLEU against the seed", xlabel="step", ylim=(-3, 103))
    scores = panels["s"]
    dreamed = [frame.embedding_score for frame in frames]
    scores.plot(steps, dreamed, "--", color=colour(1), label="embeddings")
    read = [(frame.step, frame.score) for frame in frames if frame.score is not None]
    scores.plot(*zip(*read, strict=True), ".-", color=colour(2), label="text, fed back in")
    scores.set(title=series.objective.capitalize(), xlabel="step")
    scores.legend()

    table, top = panels["t"], 0.0
    table.set_axis_off()
    table.set_ylim(sum(heights), 0)
    for row, height in zip(rows, heights, strict=True):
        weight = "normal" if top else "bold"
        for x, side, cell in zip((0.03, 0.09, 0.11), ("right", "right", "left"), row, strict=True):
            table.text(x, top, cell, ha=side, va="top", size=9, weight=weight, in_layout=False)
        top += height
    return figure


def draw_drop_off(selection: Selection) -> Figure:
    """How BLEU falls, across units and across layers (their figure 5).

    The units are those of the middle layer, or of the layer of the chosen setting.
    """
    chosen = {one.label for one in selection.all_runs()}
    (source, document), *others = selection.documents.items()
    if others or not document.drop_off:
        raise InputError(
            "this figure shows one file's finished runs of `dream` by the method sleeptalk, and "
            f"{'there are several files' if others else f'{source} has none'}; give such a file"
        )
    layers: dict[int, list[DropOff]] = defaultdict(list)
    for curve in document.drop_off:
        layers[curve.layer].append(curve)
    among = sorted({c.layer for c in document.drop_off if c.setting in chosen} or layers)
    middle = among[len(among) // 2]

    figure = Figure((9, 3.8))
    left, right = figure.subplots(1, 2, sharey=True)
    _curves(left, {f"unit {curve.unit}": [curve] for curve in layers[middle]})
    _curves(right, {f"layer {layer}": curves for layer, curves in layers.items()})
    left.set(title=f"Units of layer {middle}", ylabel="BLEU against the seed", ylim=(-3, 103))
    right.set(title="Layers, as means over their units")
    return figure


def draw_dreamed_words(selection: Selection) -> Figure:
    """The words that runs brought in most often (their section 4.2)."""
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
    axes.locator_params("x", **WHOLE_TICKS)
    axes.set_title(f"Words that the seeds lack: the top {len(words)} of {len(counts)}")
    axes.set_xlabel(f"occurrences in {len(runs)} run{'s' * (len(runs) > 1)}")
    return figure


def draw_drift(selection: Selection) -> Figure:
    """How far the embeddings move, and their paths under t-SNE (their figure 6)."""
    series, run = selection.one_ascent()
    try:
        sketches = {frame.step: read_sketch(frame.sketch) for frame in run.frames if frame.sketch}
        points = np.stack(list(sketches.values()))  # (frames, pieces, projections)
    except ValueError as error:
        raise InputError(f"the sketches in {series.source} are damaged; write it again") from error
    if len(points) < 3 or not np.ptp(points, axis=0).any():
        raise InputError("the embeddings have hardly moved; plot a run with three or more frames")

    figure = Figure((11, 3.7))
    distances, places, moves = figure.subplots(1, 3)
    by_step = [frame.step for frame in run.frames], [frame.drift for frame in run.frames]
    distances.plot(*by_step, ".-", color=colour(0), label="from the seed")
    if points.shape[1] > 1:
        apart = [scipy.spatial.distance.pdist(pieces).mean() for pieces in points]
        distances.plot(list(sketches), apart, ".--", color=colour(1), label="from each other")
    distances.set(title="The pieces' mean distance", xlabel="step", ylim=(0, None))
    distances.legend()
    _paths(places, points, list(sketches), "t-SNE of their embeddings")
    dots = _paths(moves, points - points[0], list(sketches), "t-SNE of their movements")
    figure.colorbar(dots, label="step")
    return figure


def _curves(axes: Axes, groups: dict[str, Sequence[DropOff]]) -> None:
    for number, (label, curves) in enumerate(groups.items()):
        mean = np.mean([curve.bleu for curve in curves], 0)
        axes.plot(curves[0].steps, mean, dashes(number), color=colour(number), label=label)
    axes.set(xlabel="step")
    axes.margins(x=0)
    if len(groups) <= _MOST_NAMED:
        axes.legend(loc="best", fontsize=9)


def _paths(axes: Axes, points: Embeddings, steps: list[int], title: str) -> PathCollection:
    from sklearn.manifold import TSNE

    flat = points.reshape(-1, points.shape[2])
    tsne = TSNE(perplexity=min(_PERPLEXITY, len(flat) / 3), random_state=0, max_iter=500)
    paths = tsne.fit_transform(flat).reshape(*points.shape[:2], 2)
    axes.plot(paths[..., 0], paths[..., 1], color=GREY, lw=0.6, zorder=1)
    axes.set(title=title, xticks=[], yticks=[])
    shades = np.repeat(steps, points.shape[1])
    return axes.scatter(paths[..., 0], paths[..., 1], c=shades, s=10, cmap="viridis", zorder=2)
