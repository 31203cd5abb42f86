"""Sets and experiments that a gateway keeps: what it is sent, and what it answers."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field
from rich.console import RenderableType

from contrasent.core.columns import Cell
from contrasent.core.limits import MAX_SENTENCES
from contrasent.documents import Document, Row
from contrasent.jobs.status import Name
from contrasent.schema import Input, Output
from contrasent.study.design import Address, Design, Task, Wording
from contrasent.study.documents import Paradigm, SelectionSettings
from contrasent.study.offers import Sifting
from contrasent.study.reports import Analysis, AnalysisSettings, Ratings

PARAMETERS = ("STUDY_ID", "SESSION_ID")  # of Prolific's links, beside PROLIFIC_PID
Work = Literal["running", "succeeded", "failed"]
Standing = Literal["finished", "unfinished", "excluded"]
Places = Annotated[int, Field(ge=1, le=100_000)]


class SetRequest(Sifting, SelectionSettings):
    """What `select` takes."""

    name: Name = ""
    jobs: list[str] = Field([], max_length=100)
    """The ids of jobs, whose results it reads with their edits and vetoes."""
    earlier: str | None = None
    """The id of a set, whose settings and vetoes go on, and whose other items stay."""
    items: int | None = Field(None, ge=1, le=MAX_SENTENCES)  # type: ignore[assignment]
    """How many controversial items to choose. By default, as many as `earlier` has."""
    natural: list[str] = Field([])
    """Natural sentences for controls, besides the seeds."""
    natural_columns: dict[str, list[Cell]] = Field({})
    """Their ids and conditions: a value for each."""


class StoredSet(Output):
    id: str
    name: str
    status: Work
    """Choosing goes on through a restart of the gateway."""
    waiting: str | None
    """Why it cannot go on just now. It resumes by itself."""
    error: str | None
    created_at: datetime
    jobs: list[str]
    """Those that it, or an earlier set behind it, was chosen from."""
    task: Paradigm | None = None
    """This and the two counts are null until it has succeeded."""
    items: int | None = None
    controls: int | None = None


class SetList(Output):
    sets: list[StoredSet]
    """Newest first."""
    total: int


class Hosting(Input):
    name: Name = ""
    """What the gateway's lists call it. Participants do not see it."""
    open: bool = False
    """Let new participants begin. Those who are at it can still finish."""
    places: Places = 1000
    """The most participants that may begin."""


class ExperimentRequest(Hosting, Design, Wording, AnalysisSettings):
    """What `export` takes, and the settings of the verdict."""

    set: str
    """A stored set's id."""
    catch_sentences: list[str] | None = Field(None, max_length=1000)
    """Your own. For cloze, each ends on an obvious word."""


class ExperimentChange(Hosting, Wording):
    """Only the fields that are given change. The wording is fixed while it has participants."""

    completion_url: Address | None = None
    alpha: float = AnalysisSettings.model_fields["alpha"]  # type: ignore[assignment]
    min_catch: float = AnalysisSettings.model_fields["min_catch"]  # type: ignore[assignment]


class ListCount(Output):
    list: int
    trials: int
    begun: int
    finished: int
    """Without those whom the lab has excluded."""


class Experiment(Document):
    id: str
    name: str
    set: str
    """The id of its set. It has a copy, so that one may be deleted."""
    task: Task
    open: bool
    places: int
    link: str
    """For participants."""
    prolific_link: str
    """The same, with the parameters that Prolific fills in."""
    trouble: str | None
    """Why the participants' port is closed, if it should not be."""
    created_at: datetime
    design: Design
    wording: Wording
    analysis: AnalysisSettings
    lists: list[ListCount]

    def rows(self) -> list[Row]:
        """One a list."""
        return list(map(dict, self.lists))

    def table(self) -> RenderableType:
        begun, finished = (sum(row[key] for row in self.rows()) for key in ("begun", "finished"))
        return (
            f"Experiment {self.id} is {'open' if self.open else 'closed'}. "
            f"{begun} have begun, and {finished} have finished.\n"
            f"Link: {self.link}\nFor Prolific: {self.prolific_link}"
        )


class ExperimentList(Output):
    experiments: list[Experiment]
    """Newest first."""
    total: int


class Participant(Output):
    number: int
    """From 1, in the order in which they began. Routes name them by it."""
    subject: str
    """The link's PROLIFIC_PID or participant, or else a random id."""
    list: int
    status: Standing
    """Only the `finished` count in the verdict."""
    answered: int
    trials: int
    begun_at: datetime
    seen_at: datetime
    """Of the last answer."""
    parameters: dict[str, str]
    """The link's STUDY_ID and SESSION_ID."""


class ParticipantList(Output):
    participants: list[Participant]


class Exclusion(Input):
    excluded: bool
    """Leave them out of the verdict, and keep their answers."""


class Verdict(Output):
    status: Work
    """While it is `running`, the rest is of the analysis before, if there was one."""
    waiting: str | None = None
    error: str | None = None
    outdated: bool = False
    """Participants or settings have changed since. Ask again."""
    analysis: Analysis | Ratings | None = None
    """What `analyze` gives."""
    methods: str | None = None
    """A paragraph for a paper."""
