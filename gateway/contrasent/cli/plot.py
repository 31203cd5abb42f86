"""The command `plot`."""

from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli.figure_files import check_figures, save_figures
from contrasent.study.canvas import Selection
from contrasent.study.documents import read_results
from contrasent.study.figures import FIGURES, FigureName


def plot(
    figure: Annotated[FigureName, typer.Argument(help="Which figure to draw.")],
    results: Annotated[
        list[Path],
        typer.Argument(
            help="What --output wrote. `convergence` takes several files, and `scatter` two "
            "scorings of the same sentences."
        ),
    ],
    save: Annotated[
        list[Path], typer.Option(metavar="FILE", help="A .png or .svg file. Repeat it for both.")
    ],
    sentence: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Which sentence, by its # in the table. [default: 1]"
        ),
    ] = None,
    setting: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL",
            help="Which setting of a comparison, or neuron of a sweep: 'layer=8 unit=0'.",
        ),
    ] = None,
) -> None:
    """Draw a figure from results."""
    check_figures(save)
    documents = {str(path): read_results(path) for path in results}
    chosen = Selection(documents, sentence, setting)
    save_figures(save, lambda: FIGURES[figure](chosen))
