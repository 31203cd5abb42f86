"""How far the embeddings move, and their paths under t-SNE (Yue and Samson, figure 6)."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from contrasent.core.errors import InputError
from contrasent.core.sketches import read_sketch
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
    flat = points.reshape(-1, points.shape[2])
    if len(np.unique(flat, axis=0)) < 3 or len(points) < 2:
        raise InputError("the embeddings have hardly moved yet; plot a run with more steps")
    tsne = TSNE(perplexity=min(_PERPLEXITY, (len(flat) - 1) / 3), random_state=0)
    paths = tsne.fit_transform(flat).reshape(*points.shape[:2], 2)

    figure = Figure((9, 4))
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    left.plot([f.step for f in run.frames], [f.drift for f in run.frames], ".-", color=colour(0))
    left.set(title="Drift from the seed", xlabel="step", ylabel="mean Euclidean distance")
    right.plot(paths[..., 0], paths[..., 1], color=GREY, lw=0.6, zorder=1)
    steps = np.repeat(list(sketches), points.shape[1])
    dots = right.scatter(*paths.reshape(-1, 2).T, c=steps, s=14, cmap="viridis", zorder=2)
    right.set(title="Each piece's embedding, under t-SNE", xticks=[], yticks=[])
    figure.colorbar(dots, label="step")
    return figure
