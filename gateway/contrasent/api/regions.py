"""Surprisal for a table's rows: the table comes back, with one column more."""

from collections import defaultdict
from collections.abc import Container
from typing import Any, Literal

from pydantic import Field
from rich.console import Group, RenderableType

from contrasent.api import inputs
from contrasent.core.columns import Cell
from contrasent.core.errors import InputError, refuse_unused, say, warn
from contrasent.documents import Document, Row, table_of_rows
from contrasent.io import regions
from contrasent.io.formats import read_tables
from contrasent.io.output import unmarked
from contrasent.io.tables import first_of, only_one
from contrasent.io.text import DATA
from contrasent.schema import Input, Label
from contrasent.tasks.results import Provenance, Status
from contrasent.tasks.surprisal import SurprisalResult
from contrasent.tasks.task import Results

_ADDED = "surprisal"


class RowChoice(Input):
    by: list[Label] = Field([])
    """For a table with a word or a region a row: those that share these columns are one text."""
    context: Label | None = None
    """For a table with a target word or phrase a row: the column of what comes before it."""


class Surprisals(Document):
    """A table's own rows, each with its surprisal."""

    format: Literal[1] = 1
    status: Status
    columns: dict[str, list[Cell]]
    """The table's, and `surprisal`, which is null for a row that has no word of its own."""
    spec: dict[str, Any]
    """The job that read the texts."""
    provenance: Provenance | None
    warnings: list[str]

    def rows(self) -> list[Row]:
        cells = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, own, strict=True)) for own in cells]

    def table(self) -> RenderableType:
        unit = "bits" if self.spec["bits"] else "nats"
        about = f"\nIn {unit}, by the readout {self.spec['readout']}."
        return Group(table_of_rows(self.rows()), about)


class TableOfRegions:
    """`texts` are for a job to read, each once."""

    def __init__(self, given: Any, choice: RowChoice, layout: inputs.ListLayout) -> None:
        if choice.by:
            refuse_unused("with `by`", context=choice.context)
        layout.refuse_layout("on a table of words", "column", "sheet", "separator", "as_typed")
        if not inputs.is_frame(given) and any(isinstance(one, str) for one in given):
            raise InputError(
                "`by` and `context` name columns; give a table's file, or a data frame"
            )
        file, named = inputs.only(inputs.files_in(given)), choice.by or [choice.context or ""]
        table = only_one(read_tables(file, named, DATA, layout.layout), str(file), layout.layout)
        warn(*table.warnings)
        self._table, self._place = table, regions.text_column(table, layout.column, named)
        say(f"Reading the column {table.header[self._place]!r} of {table.name}")
        self._passages = list(
            regions.passages_by(table, self._place, choice.by, layout.as_typed)
            if choice.by
            else regions.passages_after(table, self._place, named[0], layout.as_typed)
        )
        self.texts = list(dict.fromkeys(passage.text for passage in self._passages))
        self._columns: dict[str, list[Cell]] = {}
        self._numbers = list(table.rows)
        if inputs.is_frame(given):  # its cells keep their types, and its empty rows their places
            self._columns = inputs.cells_of(given)
            self._numbers = list(range(2, len(given) + 2))
        for place, name in enumerate(() if self._columns else table.header):
            self._columns[_free(name, self._columns)] = list(map(unmarked, table.column(place)))

    def filled(self, found: Results) -> Surprisals:
        read = {result.sentence: result for result in found.of_kind(SurprisalResult)}
        sums: dict[int | None, float] = defaultdict(float)
        warnings = []
        for passage in self._passages:
            if (result := read.get(passage.text)) is not None and result.is_final():
                for row, word in zip(passage.owners, result.with_closing(), strict=True):
                    sums[row] += word.surprisal
                warnings += result.warnings
        warnings += [f"{one.sentence[:60]!r} failed: {one.error}" for one in found.failures]
        cells = self._table.cells(self._place) if found.status == "succeeded" else {}
        if empty := [self._table.origin(row) for row in cells if row not in sums]:
            told = "is empty, or belongs to a word in another row, whose surprisal includes it"
            warnings.append(f"no surprisal is given for {first_of(empty)}: the cell {told}")
        taken = {*self._columns, _ADDED}
        columns = {_free(n, taken) if n == _ADDED else n: own for n, own in self._columns.items()}
        return Surprisals(
            status=found.status,
            columns=columns | {_ADDED: list(map(sums.get, self._numbers))},
            spec=found.spec,
            provenance=found.provenance,
            warnings=list(dict.fromkeys(warnings)),
        )


def _free(name: str, taken: Container[str]) -> str:
    return _free(f"input_{name}", taken) if name in taken else name
