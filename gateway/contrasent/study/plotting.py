"""The call `plot`, and the option that saves a figure. Only drawing imports matplotlib."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from contrasent.api.extras import require_extra
from contrasent.api.inputs import files_in
from contrasent.api.signatures import documented, options_in
from contrasent.api.stored import read_results
from contrasent.core.errors import InputError
from contrasent.io.output import check_output
from contrasent.options import Group
from contrasent.schema import validated
from contrasent.study.reports import Analysis, Power, Ratings

if TYPE_CHECKING:
    from contrasent.study.figures import Plot


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | PathLike) else given


class Drawing(Group):
    save: Annotated[list[Path], BeforeValidator(_as_list)] = Field([])
    """Draw the figure in a .png or .svg file, or in several."""

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for path in self.save:
            require_extra("study")
            check_output(path, "figures", ".png", ".svg")
        return self

    def draw(self, found: Analysis | Ratings | Power) -> None:
        if self.save:
            from contrasent.study.figures import plot_of

            plot_of(found).save(*self.save)


class _Plotting(Drawing):
    sentence: int | None = Field(None, ge=1)
    """Which sentence, by its # in the table. By default the first."""
    setting: str | None = None
    """Which setting of a comparison, or neuron of a sweep, by its label: 'layer=8 unit=0'."""


@documented(options_in(_Plotting))
def plot(figure: str, results: Any, **options: Any) -> "Plot":
    """Draw a figure from results.

    The figures are convergence, which takes several jobs' results, scatter, which takes two,
    top-words, positions, trail, front, steps, drop-off, dreamed-words and drift.
    """
    require_extra("study")
    from contrasent.study import canvas, figures

    if figure not in figures.FIGURES:
        raise InputError(f"there is no figure {figure!r}; choose {', '.join(figures.FIGURES)}")
    given = validated(_Plotting, options)
    documents = {str(file): read_results(file) for file in files_in(results)}
    selection = canvas.Selection(documents, given.sentence, given.setting)
    drawn = figures.Plot(partial(figures.FIGURES[figure], selection))
    drawn.save(*given.save)
    if not given.save:
        drawn.draw()  # what cannot be drawn is refused now, and not when it is shown
    return drawn
