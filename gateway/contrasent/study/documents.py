"""A stimulus set and the manifest of its export, and reading these and results back."""

from importlib.resources import files
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from rich.console import Group, RenderableType
from rich.table import Column

from contrasent.api.stored import RESULTS, opened
from contrasent.core import VERSION
from contrasent.core.columns import Cell, id_column, labelled
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.protocols import WordReadout
from contrasent.documents import Document, Row, figure, numbers, prose, table_of
from contrasent.io.text import File, InMemory, read_bytes
from contrasent.schema import Input, Output
from contrasent.study.design import Design, Task, Wording
from contrasent.tasks.results import Provenance, when_set
from contrasent.tasks.task import Results

Paradigm = Literal["choice", "cloze", "reading"]
Feature = Literal["length", "frequency", "fluency"]

_SET = "a stimulus set", "what `select` wrote with `output`, or the manifest of its export"


class Stored(Document):
    format: Literal[1] = 1
    version: str = VERSION


class Item(Output):
    id: str
    """It depends on the item alone, so it is the same in every set."""
    group: str
    """The models that it sets apart, or `control`."""
    sentences: list[str] = Field(min_length=1, max_length=2)
    preferred_by: list[str] = Field([])
    """Of a controversial pair: a model for each sentence."""
    prefix: str | None = None
    """Where a cloze trial cuts the sentence."""
    controversy: float | None = None
    """Of a cloze trial: the lead in nats that the stand-in expects either model to have, or else
    the objective at the cut. Null for a control."""
    loss: float | None = None
    """Nats a word under the judge, as a mean over what is shown."""
    log_probs: dict[str, list[float]] = Field({})
    """Of a pair's sentences, under the models that have read them."""
    seeds: list[str] = Field([])
    """The natural sentences that it was written from, which are no controls beside it."""
    columns: dict[str, list[Cell]] | None = when_set()
    """The user's own ids and conditions: a value for each of its sentences."""
    edited: bool = when_set(False)
    """Someone changed a sentence of it by hand."""
    match: int | None = when_set()
    """Its row, from 1, in a set made with `match`. Any two of a row are within the tolerances."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if any(len(cells) != len(self.sentences) for cells in (self.columns or {}).values()):
            raise ValueError("an item's `columns` need a value for each of its sentences")
        return self

    @property
    def shown(self) -> list[str]:
        return [self.prefix] if self.prefix else self.sentences

    @property
    def paradigm(self) -> Paradigm:
        return "choice" if len(self.sentences) == 2 else "cloze" if self.prefix else "reading"


class SelectionSettings(Input):
    items: int = Field(ge=1, le=MAX_SENTENCES)
    """How many controversial items to choose."""
    controls: int | None = Field(None, ge=0, le=MAX_SENTENCES)
    """How many natural controls to add. By default, a quarter as many."""
    balance: bool = True
    """Give each pair or cohort of models as many items."""
    match: list[str] = Field([], max_length=20, exclude_if=lambda names: not names)
    """Also match item by item, on length, frequency, fluency or your own columns, or on none.
    NAME=X sets a tolerance. By default a feature has its option's, a column of numbers a quarter
    of its SD, and any other must be equal."""
    length_tolerance: float = Field(1, ge=0, le=1000)
    """By how many words the groups' mean lengths may differ."""
    frequency_tolerance: float = Field(0.3, ge=0, le=1000)
    """By how much their mean word frequencies may differ, on the Zipf scale."""
    fluency_tolerance: float = Field(0.5, ge=0, le=1000)
    """By how many nats a word their mean losses may differ."""
    max_overlap: float = Field(0.6, ge=0, le=1)
    """The largest share of a sentence's words that one of another item may have too."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the draw of controls."""
    time_limit: float = Field(60, gt=0, le=1e6)
    """After this many seconds, take the best set that the solver has found."""

    @field_validator("match")
    @classmethod
    def _one_name_each(cls, given: list[str]) -> list[str]:
        names = [name.strip() for text in given for name in text.split(",")]
        return [] if names == ["none"] else names

    @property
    def control_count(self) -> int:
        return self.items // 4 if self.controls is None else self.controls


class Source(Output):
    file: str
    hash: str
    """The SHA-256 of the results, or of the natural sentences."""
    spec: dict[str, Any] | None = None
    """Submit it to repeat the job. Null for a file of natural sentences."""
    provenance: Provenance | None = None
    edits: list[str] | None = when_set()
    """The sentences that someone had written by hand, so that later results can replace them."""


class Pool(Output):
    """All that a set is chosen from, so that choosing again needs no other file and no model."""

    task: Paradigm
    """`reading` has single sentences with no prefix to cut at."""
    models: list[str]
    readout: WordReadout
    judge: str | None
    stand_in: str | None = when_set()
    """The judge, if it chose the cloze trials in people's place."""
    sources: list[Source]
    candidates: list[Item]


class GroupSummary(Output):
    """Means over the group's items."""

    group: str
    items: int
    controversy: float | None
    length: float
    frequency: float
    fluency: float | None
    """The loss."""


class StimulusSet(Stored):
    items: list[Item] = Field(min_length=1)
    controls: list[Item]
    groups: list[GroupSummary]
    settings: SelectionSettings
    vetoed: list[str]
    kept: list[str]
    """The ids that an earlier set handed on, which had to be chosen."""
    warnings: list[str]
    pool: Pool

    def column_names(self) -> list[str]:
        """Of the user's own."""
        items = (*self.items, *self.controls)
        return list(dict.fromkeys(name for item in items for name in item.columns or ()))

    def count_matched(self) -> int:
        """Of the items. With fewer controls than items, a lone group's rest have no partner."""
        return sum(item.match is not None for item in self.items)

    def rows(self) -> list[Row]:
        """One for each item and control."""
        items, names = [*self.items, *self.controls], self.column_names()
        marks = [f for f in ("edited", "match") if any(getattr(item, f) for item in items)]
        return [
            {"id": item.id, "group": item.group, "prefix": item.prefix}
            | {f"sentence{n}": text for n, text in enumerate(item.sentences, 1)}
            | {f"preferred_by{n}": model for n, model in enumerate(item.preferred_by, 1)}
            | {"controversy": item.controversy, "loss": item.loss}
            | {mark: getattr(item, mark) for mark in marks}
            | labelled(item.columns, names)
            for item in items
        ]

    def table(self) -> RenderableType:
        parts: list[RenderableType] = []
        headers = ("items", "controversy", "words", "Zipf", "loss")
        means = table_of(prose("group"), *map(numbers, headers))
        for group in self.groups:
            items = [one for one in (*self.items, *self.controls) if one.group == group.group]
            rows = [str(item.match or "") for item in items]
            labels = {"your id": list(map(_own_id, items)), "match": rows}
            labels = {header: cells for header, cells in labels.items() if any(cells)}
            figures = map(numbers, (*labels, "controversy"))
            table = table_of(Column("id", no_wrap=True), *figures, prose(group.group))
            for n, item in enumerate(items):
                new = " (new)" if self.kept and item.id not in self.kept else ""
                name = item.id + new + " (edited)" * item.edited
                text = "\n".join(item.sentences)
                cut = text.replace(item.prefix, f"{item.prefix} |", 1) if item.prefix else text
                own = (cells[n] for cells in labels.values())
                table.add_row(name, *own, figure(item.controversy, 3), cut)
            parts += [table, ""]
            features = (figure(mean, 2) for mean in (group.length, group.frequency, group.fluency))
            means.add_row(group.group, str(group.items), figure(group.controversy, 3), *features)
        matched = f"\nMatched item by item on {', '.join(self.settings.match)}."
        if alone := len(self.items) - self.count_matched():
            matched += f" Items without a partner: {alone}."
        return Group(*parts, means, *[matched] * bool(self.settings.match))


def _own_id(item: Item) -> str:
    """A line for each sentence, if theirs differ."""
    columns = item.columns or {}
    name = id_column(name for name in columns if set(columns[name]) != {None})
    texts = ("" if cell is None else str(cell) for cell in (columns[name] if name else ()))
    return "\n".join(dict.fromkeys("".join(filter(str.isprintable, text)) for text in texts))


class Manifest(Stored):
    design: Design
    wording: Wording = Wording()
    catch_sentences: list[str]
    files: dict[str, str]
    """The SHA-256 of each."""
    set: StimulusSet

    @property
    def task(self) -> Task:
        return "rating" if self.design.rating else self.set.pool.task

    def rows(self) -> list[Row]:
        return [{"file": name, "hash": hash} for name, hash in self.files.items()]

    def table(self) -> RenderableType:
        return "\n".join(self.files)


def read_manifest(file: File) -> Manifest:
    """A bare set gets one with the default design and catch sentences, and no files."""
    with opened(read_bytes(file), file, *_SET) as given:
        if "set" in given:
            return Manifest.model_validate(given)
        bare = StimulusSet.model_validate(given)
    return Manifest(design=Design(), catch_sentences=default_catch_sentences(), files={}, set=bare)


def parse_results_or_set(content: bytes, file: File) -> Results | StimulusSet:
    with opened(content, file, *RESULTS) as given:
        if not given.keys() & {"set", "pool"}:
            return Results.model_validate(given)
    return read_manifest(InMemory(str(file), content)).set


def default_catch_sentences() -> list[str]:
    """Anyone can guess each one's last word."""
    return files(__package__).joinpath("catch.txt").read_text(encoding="utf-8").splitlines()
