"""What every document of `analyze` has, whatever people were asked to do."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field
from rich.console import Group, RenderableType
from rich.table import Table

from contrasent.core.protocols import ModelInfo, Pooling, WordReadout
from contrasent.documents import Row
from contrasent.schema import Input, Output
from contrasent.study.documents import Stored

NORMS = "peelle2020"  # the name of the cloze norms that are shipped


class Inference(Input):
    alpha: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the random draws."""


class AnalysisSettings(Inference):
    resamples: int = Field(2000, ge=100, le=100_000)
    """How many the bootstrap draws."""
    min_catch: float = Field(0.75, ge=0, le=1)
    """Leave out subjects who get less than this share of their catch trials right."""


class Interval(Output):
    """A mean over subjects, and its 95% interval over subjects and items."""

    value: float
    low: float
    high: float

    def cells(self, digits: int = 3) -> tuple[str, str]:
        return f"{self.value:.{digits}f}", f"{self.low:.{digits}f} to {self.high:.{digits}f}"


class Exclusion(Output):
    subject: str
    catch_accuracy: float


class InputFile(Output):
    file: str
    hash: str
    """Its SHA-256."""


class Contender(Output):
    """How a model's predictions were made: by a `readout` of sentences, or else by a map."""

    name: str
    """As the scores have it."""
    model: str
    readout: WordReadout | None = None
    layer: int | None = None
    pooling: Pooling | None = None
    responses: list[str] = Field([])


class Sources(Output):
    models: list[ModelInfo]
    """Without those whose values came from a table."""
    contenders: list[Contender] = Field([])
    """Likewise. Cloze answers are read in one way only, and have none."""
    libraries: list[str]
    """Those of the analysis. Each model has its own."""
    inputs: list[InputFile]


class Findings(Stored):
    measure: Literal["accuracy", "log_likelihood", "correlation", "rating"]
    verdict: str
    subjects: int | None
    items: int
    trials: int
    in_set: int = 0
    """How many of the items are among the set's."""
    hosted: bool = False
    """The answers have a `subject_status`, as a gateway's do."""
    catch_trials: int = 0
    """The most that a subject met, of those who finished."""
    excluded: list[Exclusion] = Field([])
    """For their catch trials."""
    unfinished: list[str] = Field([])
    """These subjects and the next were left out for their `subject_status`."""
    excluded_by_lab: list[str] = Field([])
    unanswered: int = 0
    provenance: Sources | None = None
    settings: AnalysisSettings
    warnings: list[str] = Field([])

    def tables(self) -> dict[str, Table]:
        """By their captions. Some may have no rows."""
        raise NotImplementedError

    def table(self) -> RenderableType:
        tables = [part for one in self.tables().values() if one.rows for part in (one, "")]
        return Group(*tables, *self.accounts(), "", self.verdict)

    def accounts(self) -> Iterator[str]:
        """Of what was counted, and what was not."""
        if self.subjects is None:
            yield f"Items: {self.items}. Norms have no subjects, so the tests are over items alone."
        else:
            yield f"Subjects: {self.subjects}. Items: {self.items}. Trials: {self.trials}."
        failed = [f"{one.subject} ({one.catch_accuracy:.0%})" for one in self.excluded]
        left_out = {
            "as unfinished": self.unfinished,
            "by the lab": self.excluded_by_lab,
            "for their catch trials": failed,
        }
        yield from (f"Left out {why}: {', '.join(who)}." for why, who in left_out.items() if who)
        if self.unanswered:
            yield f"Trials left out as unanswered: {self.unanswered}."


def beside(row: Row, columns: Row) -> Row:
    """With the user's columns, of which one whose name is taken begins with input_."""
    row = dict(row)
    for name, cell in columns.items():
        while name in row:
            name = f"input_{name}"
        row[name] = cell
    return row
