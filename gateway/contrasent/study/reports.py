"""The documents that `analyze`, `power` and `encode` give, and their settings."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from statistics import fmean
from typing import Annotated, Literal, get_args

from pydantic import Field
from rich.console import Group, RenderableType
from rich.table import Table

from contrasent.core import VERSION
from contrasent.core.protocols import ModelInfo, Pooling
from contrasent.documents import Document, Row, numbers, prose, table_of
from contrasent.schema import Output
from contrasent.study.documents import Stored
from contrasent.study.findings import AnalysisSettings, Findings, Inference, Interval
from contrasent.study.rated import Ratings

__all__ = ["Analysis", "AnalysisSettings", "Encoding", "Interval", "Power", "Ratings"]

Metric = Literal["accuracy", "log_likelihood", "correlation"]
Rule = Literal["first word", "punctuation", "case", "spelling"]  # that cleans a cloze answer
Kind = Literal["chosen", "natural"]  # of stimuli
_WORDS_SHOWN, _CHANGES_SHOWN = 8, 3
_SHARES = ("best", "wins", "loses")


class ModelScore(Interval):
    model: str
    best_share: float
    """Of the resamples, those in which it scores highest. A tie is shared out."""
    q_against_ceiling: float | None
    """Of its difference from the ceiling's lower bound, corrected over the models."""


class Ceiling(Output):
    lower: Interval
    """How well the other subjects predict each one."""
    upper: Interval
    """The same, with that subject among them."""


class Comparison(Interval):
    """The first model's score less the second's. Its interval is that of the t test."""

    models: tuple[str, str]
    p: float
    """Two-sided, with subjects and items both random. It is never below the next two."""
    p_subjects: float | None
    """Over subjects alone: it speaks of these items only. Null for norms."""
    p_items: float
    """Over items alone: it speaks of these subjects only."""
    q: float
    """Corrected over all comparisons, by Benjamini and Hochberg's method."""


class GroupScores(Output):
    group: str
    items: int
    scores: dict[str, float]


class ConditionScores(Output):
    column: str
    level: str
    items: int
    scores: dict[str, float]


class SubjectScores(Output):
    subject: str
    scores: dict[str, float]


class Calibration(Output):
    model: str
    temperature: float
    """The best on all the items. Each item is scored at the best on the others."""
    gain: float
    """In nats an answer, over the temperature 1."""


class Change(Output):
    typed: str
    word: str
    rules: list[Rule]
    answers: int


class OutOfVocabulary(Output):
    """Cloze answers that are no word, or that some model cannot spell. They count for no model."""

    answers: int
    """Rows, in norms."""
    share: float
    words: dict[str, int]
    """Commonest first."""


class Analysis(Findings):
    """Its counts take in no control, catch trial or subject who was left out. Norms have no
    subjects, and their trials are rows."""

    measure: Metric
    winner: str | None
    """The model that is significantly better than every other, over subjects and items."""
    generalises: bool
    """Whether there is a winner."""
    models: list[ModelScore]
    """Best first."""
    ceiling: Ceiling | None
    """Null if no two subjects share an item, and for norms that list only some answers."""
    comparisons: list[Comparison]
    groups: list[GroupScores]
    conditions: list[ConditionScores] = Field([])
    """For each of the user's columns in the set that has a few levels, without the controls."""
    by_subject: list[SubjectScores]
    out_of_vocabulary: OutOfVocabulary | None = None
    calibration: list[Calibration] = Field([])
    changes: list[Change] = Field([])
    """How cloze answers were cleaned, commonest first."""

    def rows(self) -> list[Row]:
        """One a model, best first."""
        return [{"model": one.model} | dict(one) for one in self.models]

    def tables(self) -> dict[str, Table]:
        measure = self.measure.replace("_", "-")
        fitted = {one.model: f"{one.temperature:.2f}" for one in self.calibration}
        columns = [measure, "95% interval", "best in", *["temperature"] * bool(fitted)]
        table = table_of(prose("model"), *map(numbers, columns))
        for model in self.models:
            temperature = [fitted[model.model]] if fitted else []
            table.add_row(model.model, *model.cells(), f"{model.best_share:.0%}", *temperature)
        for bound, interval in self.ceiling or ():
            table.add_row(f"noise ceiling, {bound} bound", *interval.cells())
        headers = map(numbers, ("lead", "95% interval", "q"))
        tests = table_of(prose("model"), prose("against"), *headers)
        for one in self.comparisons:
            tests.add_row(*one.models, *one.cells(), f"{one.q:.2g}")

        def breakdown(names: list[str], parts: list[tuple[list[str], dict[str, float]]]) -> Table:
            own = table_of(*map(prose, names), numbers("items"), prose("model"), numbers(measure))
            for about, scores in parts:
                for n, one in enumerate(self.models):
                    labels = [""] * len(about) if n else about
                    own.add_row(*labels, one.model, f"{scores[one.model]:.3f}")
            return own

        groups = [([one.group, str(one.items)], one.scores) for one in self.groups]
        levels = [([one.column, one.level, str(one.items)], one.scores) for one in self.conditions]
        return {
            "Scores, and the share of resamples in which each is best": table,
            "Leads between models; q is the corrected p": tests,
            "Scores by group": breakdown(["group"], groups),
            "Scores by condition": breakdown(["column", "level"], levels),
        }

    def accounts(self) -> Iterator[str]:
        yield from super().accounts()
        for rule in get_args(Rule):
            if changed := [change for change in self.changes if rule in change.rules]:
                typed = ", ".join(
                    f"{c.typed[:30]!r} to {c.word!r}" for c in changed[:_CHANGES_SHOWN]
                )
                yield f"Cleaned for {rule}: {sum(c.answers for c in changed)}, such as {typed}."
        if (outside := self.out_of_vocabulary) is not None and outside.answers:
            commonest = islice(outside.words.items(), _WORDS_SHOWN)
            words = ", ".join(f"{word[:30]!r} ({count})" for word, count in commonest)
            yield (
                f"Not scored, as no word or one that a model cannot spell: {outside.answers} "
                f"({outside.share:.2%}), most often {words}."
            )


class Simulation(Inference):
    items: list[Annotated[int, Field(ge=1, le=10_000)]] | None = Field(None, max_length=20)
    """The numbers of items to try. By default the set's, and a half, a quarter and an eighth."""
    people: list[Annotated[int, Field(ge=1, le=1000)]] = Field([6, 12, 24, 48], max_length=20)
    """The numbers of participants to try."""
    simulations: int = Field(200, ge=1, le=100_000)
    """How many experiments to simulate from each model, at each size."""
    lapse: float | None = Field(None, ge=0, le=1)
    """The share of trials on which a participant follows no one model: 0.1, or 0.55 for cloze
    trials without a judge."""
    choice_noise: float = Field(20, gt=0)
    """In a choice, the difference in nats at which the likelier sentence wins 73% of the time."""
    misfit: float = Field(29, ge=0)
    """In a choice, the SD in nats by which all participants depart from the model on an item."""


class Recovery(Output):
    stimuli: Kind
    model: str
    """The one that participants follow, unless they follow a stand-in."""
    items: int
    people: int
    best: float
    """The share of experiments in which it scores highest. A tie is shared out."""
    wins: float
    """The share in which `analyze` would name it the winner."""
    loses: float
    """The share in which it would name another."""
    extrapolated: bool
    """There are fewer such items, so some came more than once."""


class Power(Stored):
    models: list[str]
    stand_in: str | None = None
    """The judge, if simulated participants gave its words."""
    recoveries: list[Recovery]
    settings: Simulation
    warnings: list[str]

    def rows(self) -> list[Row]:
        return list(map(dict, self.recoveries))

    def table(self) -> RenderableType:
        cells = defaultdict(list)
        for one in self.recoveries:
            cells[one.items, one.people, one.stimuli].append(one)
        kinds = dict.fromkeys(one.stimuli for one in self.recoveries)
        labels = (
            [f"{model.rpartition('/')[2]}\nwins" for model in self.models]
            if self.stand_in
            else _SHARES
        )
        headers = (f"{kind}\n{what}" for kind in kinds for what in labels)
        table = table_of(*map(numbers, ("items", "people", *headers)))
        for items, people in dict.fromkeys(key[:2] for key in cells):
            own = [cells[items, people, kind] for kind in kinds]
            means = (fmean(getattr(r, what) for r in rs) for rs in own for what in _SHARES)
            shares = (r.wins for rs in own for r in rs) if self.stand_in else means
            table.add_row(str(items), str(people), *(f"{share:.0%}" for share in shares))
        count = self.settings.simulations
        about = (
            f"Of {count} experiments on people who answer much as {self.stand_in} does."
            if self.stand_in
            else "How often the simulated model scores best, wins, or loses to a winner: means "
            f"over {len(self.models)} models, with {count} experiments each."
        )
        return Group(table, f"\n{about}")


class ResponseFit(Output):
    name: str
    r: float
    """Between the measured responses and those predicted for held-out sentences."""


class LayerFit(Output):
    layer: int
    responses: list[ResponseFit]


class Encoding(Document):
    format: Literal[1] = 1
    model: ModelInfo
    layer: int
    """Of the saved map, which is fitted on all the sentences."""
    pooling: Pooling
    sentences: int
    """Distinct ones: the responses to a sentence's copies are averaged."""
    folds: int
    seed: int
    responses: list[ResponseFit]
    """Each fold chooses its layer and its penalties without its held-out sentences."""
    layers: list[LayerFit]
    """Each layer by itself. The best of these is an overestimate."""
    hash: str
    """Of the map's file."""
    version: str = VERSION
    warnings: list[str]

    def rows(self) -> list[Row]:
        return list(map(dict, self.responses))

    def table(self) -> RenderableType:
        table = table_of(numbers("held-out r"), prose("response"))
        for response in self.responses:
            table.add_row(f"{response.r:.3f}", response.name)
        return Group(
            table,
            f"\nLayer {self.layer} of {self.model.name}, with {self.pooling} pooling; "
            f"{self.sentences} sentences in {self.folds} folds.",
        )
