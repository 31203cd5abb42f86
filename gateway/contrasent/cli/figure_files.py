"""Saving a figure, without importing matplotlib before there is one to draw."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from contrasent.cli.console import warn
from contrasent.cli.extras import require_extra
from contrasent.io.output import check_output, write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Save = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE", help="Draw the figure in a .png or .svg file. Repeat it for both."
    ),
]


def check_figures(paths: Sequence[Path] | None) -> None:
    for path in paths or ():
        require_extra("study")
        check_output(path, "figures", ".png", ".svg")


def save_figures(paths: Sequence[Path], draw: Callable[[], "Figure"]) -> None:
    from contrasent.study.canvas import render

    for path in paths:
        content, warnings = render(draw, path.suffix[1:].lower())
        write_output(path, content)
        for warning in warnings:
            warn(f"{path}: {warning}")
