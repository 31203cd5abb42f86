"""The document that `analyze` makes of ratings."""

from collections.abc import Iterator
from typing import Literal

from rich.table import Table

from contrasent.core.columns import Cell
from contrasent.documents import Row, numbers, prose, table_of
from contrasent.schema import Output
from contrasent.study.findings import Findings, Interval, beside

Origin = Literal["written", "seed", "natural"]


class RatedSentence(Output):
    sentence: str
    id: str | None
    """Of its item in the set."""
    group: str
    origin: Origin | None
    """`written` by a search or by hand, a `seed`, or else `natural`. Only a set can tell."""
    preferred_by: str | None
    """The model that prefers it to the other sentence of its pair."""
    n: int
    """Subjects. One who rated it twice counts once, with their mean."""
    mean: float
    sd: float | None
    z: float | None
    """The mean of its ratings, once each subject's have a mean of 0 and an SD of 1."""
    columns: dict[str, Cell]
    """The user's own."""


class RatedGroup(Interval):
    group: str
    origin: Origin | None
    sentences: int


class RatedCondition(Interval):
    column: str
    level: str
    origin: Origin | None
    sentences: int


class Contrast(Interval):
    """The written sentences' mean less the others'. Its interval is that of the t test."""

    written: float
    natural: float
    """With the seeds."""
    p: float
    """Two-sided, with subjects and items both random. It is never below the next two."""
    p_subjects: float
    p_items: float


class Ratings(Findings):
    """Its counts take in the controls, and no catch trial or subject who was left out."""

    measure: Literal["rating"] = "rating"
    subjects: int
    mean: Interval
    groups: list[RatedGroup]
    conditions: list[RatedCondition]
    """For each of the user's columns that has a few levels."""
    contrast: Contrast | None
    """Null unless six subjects rated both kinds, of two items each and six in all."""
    reliability: float | None
    """Of the sentences' means: the correlation between halves of the subjects, over random
    splits, with Spearman and Brown's correction. A negative one counts as 0."""
    sentences: list[RatedSentence]

    def rows(self) -> list[Row]:
        """One a sentence."""
        return [beside(one.model_dump(exclude={"columns"}), one.columns) for one in self.sentences]

    def tables(self) -> dict[str, Table]:
        def means(*names: str) -> Table:
            headers = map(numbers, ("sentences", "mean rating", "95% interval"))
            return table_of(*map(prose, (*names, "origin")), *headers)

        groups, conditions = means("group"), means("column", "level")
        for group in self.groups:
            groups.add_row(group.group, group.origin, str(group.sentences), *group.cells(2))
        for one in self.conditions:
            conditions.add_row(one.column, one.level, one.origin, str(one.sentences), *one.cells(2))
        test = table_of(*map(numbers, ("written", "natural", "difference", "95% interval", "p")))
        if (lead := self.contrast) is not None:
            both = f"{lead.written:.2f}", f"{lead.natural:.2f}"
            test.add_row(*both, *lead.cells(2), f"{lead.p:.2g}")
        return {
            "Mean ratings by group": groups,
            "Written sentences against natural ones": test,
            "Mean ratings by condition": conditions,
        }

    def accounts(self) -> Iterator[str]:
        yield from super().accounts()
        if self.reliability is not None:
            yield f"Split-half reliability of the sentences' means: {self.reliability:.2f}."
