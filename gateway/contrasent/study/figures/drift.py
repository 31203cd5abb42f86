"""How far the embeddings move, and their paths under t-SNE (Yue and Samson, figure 6)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.manifold import TSNE

from contrasent.core.dreaming import Embeddings, read_sketch
from contrasent.core.errors import InputError
from contrasent.study.figures.canvas import GREY, colour
from contrasent.study.figures.selection import Selection

_PERPLEXITY = 30


def draw(selection: Selection) -> Figure:
    series = selection.one_run()
    (run,) = series.with_frames()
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
        apart = [pdist(pieces).mean() for pieces in points]
        distances.plot(list(sketches), apart, ".--", color=colour(1), label="from each other")
    distances.set(title="The pieces' mean distance", xlabel="step", ylim=(0, None))
    distances.legend()
    _paths(places, points, list(sketches), "t-SNE of their embeddings")
    dots = _paths(moves, points - points[0], list(sketches), "t-SNE of their movements")
    figure.colorbar(dots, label="step")
    return figure


def _paths(axes: Axes, points: Embeddings, steps: list[int], title: str) -> PathCollection:
    flat = points.reshape(-1, points.shape[2])
    tsne = TSNE(perplexity=min(_PERPLEXITY, len(flat) / 3), random_state=0, max_iter=500)
    paths = tsne.fit_transform(flat).reshape(*points.shape[:2], 2)
    axes.plot(paths[..., 0], paths[..., 1], color=GREY, lw=0.6, zorder=1)
    axes.set(title=title, xticks=[], yticks=[])
    shades = np.repeat(steps, points.shape[1])
    return axes.scatter(paths[..., 0], paths[..., 1], c=shades, s=10, cmap="viridis", zorder=2)
