"""Figures from results documents. Each is registered here by the name that `plot` takes."""

from collections.abc import Callable

from matplotlib.figure import Figure

from contrasent.study.figures import (
    convergence,
    dreamed_words,
    drift,
    drop_off,
    front,
    positions,
    scatter,
    steps,
    top_words,
    trail,
)
from contrasent.study.figures.selection import Selection

FIGURES: dict[str, Callable[[Selection], Figure]] = {
    "convergence": convergence.draw,
    "top-words": top_words.draw,
    "positions": positions.draw,
    "trail": trail.draw,
    "scatter": scatter.draw,
    "front": front.draw,
    "steps": steps.draw,
    "drop-off": drop_off.draw,
    "dreamed-words": dreamed_words.draw,
    "drift": drift.draw,
}
