"""The job kind `score`."""

from typing import Literal

from pydantic import Field
from rich.table import Table

from contrasent.documents import numbered, numbers, prose, table_of
from contrasent.options import Cohort, JobVocabulary
from contrasent.options.search import Measure
from contrasent.options.tolerance import DEFAULT_TOLERANCE, Tolerance
from contrasent.schema import Output
from contrasent.tasks.results import SentenceResult
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Results, Task, task_of


@composed(Cohort, JobVocabulary, Measure, Tolerance)
class ScoreSpec(Spec):
    """Measure how far the models disagree about sentences."""

    kind: Literal["score"] = "score"


class Peak(Output):
    """What the models predict at a sentence's most controversial position."""

    position: int
    """The place of the prefix's last word, from 0."""
    words: list[str]
    """Each model's five likeliest words, together."""
    probabilities: list[list[float]]
    """A row for each model, a column for each of these words."""


class ScoreResult(SentenceResult):
    score: float
    """The mean of `positions`, if there are any."""
    positions: list[float]
    """The objective after word 1, ..., after word n. Empty if it takes the sentence whole."""
    coverage: list[list[float]] = Field([])
    """A row for each model: the share of its probability on the vocabulary, at each position."""
    error_bound: float = 0.0
    """Each next-word distribution behind its scores is within this total variation of the exact
    one, and each coverage within this share. 0 if they are exact, or none was read."""
    peak: Peak | None = None
    """Null until the run is over, and without `positions`."""


def loose_bound(found: Results) -> list[str]:
    """A line for a table, if the error may reach the digits that it shows."""
    bound = max((result.error_bound for result in found.of_kind(ScoreResult)), default=0)
    line = f"The distributions are within {bound:g} of the exact ones, in total variation."
    return [line] if bound > DEFAULT_TOLERANCE else []


def score_table(found: Results) -> Table:
    header = task_of(found.spec["kind"]).score_name or "score"
    table = table_of(numbers("#"), numbers(header), prose("sentence"))
    for result in found.of_kind(ScoreResult):
        table.add_row(numbered(result.index, result.id), f"{result.score:.4f}", result.sentence)
    return table


TASK = Task(
    spec=ScoreSpec,
    result=ScoreResult,
    columns=("index", "status", "sentence", "score", "positions", "coverage", "error_bound"),
    about="How much the models disagree on each sentence.",
    table=score_table,
)
