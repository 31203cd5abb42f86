"""The job kind `synthesize`. Every other kind that searches builds on its result."""

from collections.abc import Callable, Container, Mapping, Sequence
from statistics import fmean
from typing import Literal, Self, TypeVar

from pydantic import Field, computed_field
from rich.console import Group, RenderableType
from rich.table import Column, Table

from contrasent.core.errors import InputError
from contrasent.core.sentence import EditKind, plain_form
from contrasent.documents import figure, marked, numbered, numbers, prose, table_of
from contrasent.options import Cohort, Helpers, JobVocabulary
from contrasent.options.search import SearchSettings
from contrasent.options.tolerance import SearchTolerance
from contrasent.schema import Output
from contrasent.tasks.results import Status, StoredSpec
from contrasent.tasks.score import ScoreResult, loose_bound
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Results, Task

R = TypeVar("R", bound="SynthesisResult")
# The columns that end the row of any search.
ENDING = (
    *("unchanged", "initial_fitness", "fitness", "initial_loss", "loss"),
    *("evaluations", "stop_reason"),
)


@composed(Cohort, Helpers, JobVocabulary, SearchSettings, SearchTolerance)
class SynthesizeSpec(Spec):
    """Edit sentences until the models disagree about them."""

    kind: Literal["synthesize"] = "synthesize"

    def check(self) -> None:
        super().check()
        require_used_helpers(self)


def require_used_helpers(spec: Spec) -> None:
    helpers, searches = spec.group(Helpers), spec.searches()
    for field in ("proposer", "lexicon"):
        if getattr(helpers, field) is not None and not any(s.may_read(field) for s in searches):
            raise InputError(f"the {searches[0].sampler} sampler uses no {field}; drop either")


class Step(Output):
    edit: EditKind
    position: int
    """The edited word's place, from 0."""
    width: int = 1
    """How many words were replaced, inserted or deleted."""
    sentence: str


class HistoryEntry(Step):
    evaluation: int
    score: float


class BestScore(Output):
    evaluation: int
    score: float


class Finalist(Output):
    sentence: str
    score: float
    loss: float
    """Nats a word under the judge. The lower, the more coherent."""


class SynthesisResult(ScoreResult):
    """`sentence` is the best that the run saw or, with `rerank`, the most coherent of the best."""

    seed_sentence: str
    initial_score: float
    initial_positions: list[float] = Field([])
    """The seed's `positions`. Empty in a result from before version 0.6."""
    stop_reason: str | None
    """The limit that was reached, or `no_edits`, `cancelled` or `failed`; null while running."""
    evaluations: int
    history: list[HistoryEntry]
    """The accepted edits, in order. With a `trail`, each confirmed best sentence, as one edit."""
    trail: list[Step] | None = None
    """Of a sweep or a screened run: the edits that lead from the seed to `sentence`."""
    front: list[Finalist] = Field([])
    """With fluency: the sentences that no other beats in both score and loss, highest first."""
    best_scores: list[BestScore] = Field([])
    """Each new best score, in order."""
    initial_loss: float | None = None
    loss: float | None = None
    """Nats a word under the judge, once a run that has one is over."""
    shortlist: list[Finalist] = Field([])
    """The sentences that were re-ranked, most coherent first."""
    initial_fitness: float | None = None
    fitness: float | None = None
    """With fluency: the judge's probability that the sentence is fit to show a participant."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unchanged(self) -> bool:
        """The run has found nothing better than its seed, which is its `sentence`."""
        return plain_form(self.sentence) == plain_form(self.seed_sentence)

    def is_final(self) -> bool:
        return self.stop_reason not in (None, "cancelled", "failed")

    def shown(self, spec: StoredSpec, status: Status, vetoes: Container[str]) -> Self:
        """A search that was cut short has the status as its reason."""
        shown = super().shown(spec, status, vetoes)
        is_cut_short = self.stop_reason is None and status in ("failed", "cancelled")
        return shown.model_copy(update={"stop_reason": status}) if is_cut_short else shown

    def fluency_figures(self) -> dict[str, tuple[str, str]]:
        """For a table: the judge's verdicts, or else its losses."""
        if self.initial_fitness is None:
            return {"loss": (figure(self.initial_loss, 2), figure(self.loss, 2))}
        return {"fitness": (figure(self.initial_fitness, 2), figure(self.fitness, 2))}


def before_and_after(
    results: Sequence[R],
    figures: Callable[[R], Mapping[str, tuple[str, str]]],
    words: tuple[str, str] = ("before", "after"),
    places: Sequence[str] = (),
) -> Table:
    """Two rows a result. `figures` fills its columns, and `places` are fields beside its #."""
    cells = list(map(figures, results))
    headers = list(dict.fromkeys(name for own in cells for name in own if any(own[name])))
    first = map(numbers, ("#", *places))
    table = table_of(*first, Column(no_wrap=True), *map(numbers, headers), prose("sentence"))
    for result, own in zip(results, cells, strict=True):
        seed, text = result.seed_sentence, result.sentence
        before, after = ([own.get(name, ("", ""))[n] for name in headers] for n in (0, 1))
        place = [numbered(result.index, result.id), *(str(getattr(result, f)) for f in places)]
        ended = "so far" if not result.is_final() else "unchanged" if result.unchanged else words[1]
        table.add_row(*place, words[0], *before, marked(seed, text, "underline"))
        table.add_row(*[""] * len(place), ended, *after, marked(text, seed, "bold"))
    return table


def _figures(run: SynthesisResult) -> dict[str, tuple[str, str]]:
    return {"score": (f"{run.initial_score:.4f}", f"{run.score:.4f}"), **run.fluency_figures()}


def _table(found: Results) -> RenderableType:
    results = found.of_kind(SynthesisResult)
    rose = sum(result.score > result.initial_score for result in results)
    before, after = fmean(r.initial_score for r in results), fmean(r.score for r in results)
    evaluations = sum(result.evaluations for result in results)
    counts = f"\n{rose} of {len(results)} rose, in {evaluations} evaluations"
    means = f"{counts}; mean {before:.4f} to {after:.4f}"
    return Group(before_and_after(results, _figures), means, *loose_bound(found))


TASK = Task(
    spec=SynthesizeSpec,
    result=SynthesisResult,
    columns=(
        *("index", "status", "seed_sentence", "sentence", "initial_score", "score"),
        *("positions", "coverage", "error_bound", *ENDING),
    ),
    about="Each seed sentence is edited until the models disagree. New words are underlined.",
    table=_table,
)
