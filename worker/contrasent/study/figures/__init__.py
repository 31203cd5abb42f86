"""Figures from results documents. Each is registered here by the name that `plot` takes."""

from collections.abc import Callable

from matplotlib.figure import Figure

from contrasent.study.figures import convergence, positions, scatter, top_words, trail
from contrasent.study.figures.selection import Selection

FIGURES: dict[str, Callable[[Selection], Figure]] = {
    "convergence": convergence.draw,
    "top-words": top_words.draw,
    "positions": positions.draw,
    "trail": trail.draw,
    "scatter": scatter.draw,
}
