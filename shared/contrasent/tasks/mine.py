"""The job kind `mine`."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field
from rich.console import Group, RenderableType

from contrasent.options import Cohort, JobVocabulary
from contrasent.options.search import Lengths, Measure, Screening
from contrasent.options.tolerance import Tolerance
from contrasent.tasks import score
from contrasent.tasks.corpus import CorpusSpec
from contrasent.tasks.results import CorpusSummary, Outcome, Result, Status, StoredSpec
from contrasent.tasks.spec import composed
from contrasent.tasks.task import Results


class _Screening(Screening):
    # Every doubt at the cut costs a confirmation, so rougher arithmetic would save nothing.
    screening: float = Field(0.1, ge=0, le=1)
    """Screen sentences within this total variation. With 0, they and the results are exact."""


@composed(Cohort, JobVocabulary, Measure, Tolerance, _Screening, Lengths)
class MineSpec(CorpusSpec):
    """Find the sentences of a corpus that the models most disagree about."""

    kind: Literal["mine"] = "mine"


class Ranking(Outcome):
    """What the one run of `mine` or `excite` has found."""

    leaders: list[score.ScoreResult] = Field([])
    corpus: CorpusSummary

    def shown(self, spec: StoredSpec, status: Status, vetoes: Container[str]) -> Self:
        leaders = [leader.shown(spec, status, vetoes) for leader in self.leaders]
        return self.model_copy(update={"leaders": leaders})

    def results(self, spec: StoredSpec, vetoes: Container[str]) -> Sequence[Result]:
        return self.leaders


def _table(found: Results) -> RenderableType:
    corpus = found.corpus
    assert corpus is not None
    basis = (
        f"The top {len(found.results)} of {corpus.ranked} sentences; {corpus.confirmed} confirmed."
        if corpus.complete
        else f"Unfinished: the best of {corpus.confirmed} confirmed, "
        f"with {corpus.screened} of {corpus.ranked} sentences screened."
    )
    return Group(score.score_table(found), "", basis, *corpus.left_out())


TASK = replace(
    score.TASK,
    spec=MineSpec,
    findings=Ranking,
    about="A corpus's highest-scoring sentences.",
    table=_table,
)
