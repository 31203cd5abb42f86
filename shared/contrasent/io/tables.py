"""Rows of cells: a grid as a file has it, and a table once its header is known."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, Self

from contrasent.core.columns import squashed
from contrasent.core.errors import InputError
from contrasent.core.typography import straightened
from contrasent.io.cells import DIGIT, most, word_count
from contrasent.io.text import Layout, Limit

Form = Literal["sheet", "records", "ibex", "values", "delimited", "lines"]
Rows = Iterable[tuple[int, list[str]]]  # each with its number in the file

HEADER_WITHIN = 30  # rows; those above the header are taken for a title
_SHORT_NAMES = {"sentence_(or_sentence_md5)": "sentence"}  # Ibex's
_RENAME = "name the columns so"
_VALUE = re.compile(r"[-+.,\d]*\d|NA|NaN")


class LackingColumnError(InputError):
    def __init__(self, name: str, columns: list[str], header: list[str], remedy: str) -> None:
        self.columns, lacking = columns, ", ".join(map(repr, columns))
        self.cause = f"{name} has no column {lacking}: its header seems to hold {listed(header)}"
        super().__init__(f"{self.cause}; {remedy}")


@dataclass(frozen=True)
class Grid:
    """One way to read a file. `rows` holds those that are not empty, by their number in it."""

    name: str
    form: Form
    rows: dict[int, list[str]]
    fault: str = ""  # why the rows stop short. Under a wrong separator, quotes seem misplaced
    sheet: str = ""
    separator: str = ""
    header_row: int | None = None  # where the format says
    labels: Sequence[str] = ()  # what a survey asked in each column
    origins: Mapping[int, str] = field(default_factory=dict)  # of rows that are not the file's
    warnings: Sequence[str] = ()

    @property
    def unit(self) -> str:
        return "line" if self.form == "lines" else "row"

    @property
    def top(self) -> dict[int, list[str]]:
        return dict(islice(self.rows.items(), HEADER_WITHIN))

    def origin(self, number: int) -> str:
        return self.origins.get(number) or f"{self.unit} {number} of {self.name}"

    def row_with(self, columns: Iterable[str]) -> int | None:
        wanted = set(map(name_key, columns))
        return next((n for n, row in self.top.items() if wanted <= set(map(name_key, row))), None)

    def warning(self, told: str) -> Self:
        return replace(self, warnings=[*self.warnings, told])

    def without(self, numbers: Collection[int]) -> Self:
        return replace(self, rows={n: row for n, row in self.rows.items() if n not in numbers})

    def without_title(self, start: int) -> Self:
        if not (title := {number for number in self.rows if number < start}):
            return self
        words = next(filter(None, self.rows[min(title)]))[:40]
        told = f"what is above {self.origin(start)} was skipped as a title: {words!r}"
        return self.without(title).warning(told)


@dataclass(frozen=True, kw_only=True)
class Table(Grid):
    """The rows under a header, each with a cell for every column."""

    header: list[str]

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows.values()]

    def cells(self, place: int) -> dict[int, str]:
        return {number: row[place] for number, row in self.rows.items()}

    def place(self, column: str) -> int:
        if (place := self.find(column)) is None:
            raise LackingColumnError(self.name, [column], self.header, _RENAME)
        return place

    def find(self, column: str) -> int | None:
        """Where the column with this name is. Its case counts only if two differ in that alone."""
        places = [i for i, name in enumerate(self.header) if name == column] or [
            i for i, name in enumerate(self.header) if name_key(name) == name_key(column)
        ]
        if len(places) > 1:
            raise InputError(f"{self.name} has {len(places)} columns {column!r}; rename them")
        return places[0] if places else None


def grid_of(rows: Rows, name: str, form: Form, limit: Limit, **known: Any) -> Grid:
    """The rows up to the first fault. That counts only if this grid is the one to read."""
    kept: dict[int, list[str]] = {}
    width = 0
    try:
        for number, cells in rows:
            width = max(width, len(cells))
            if width > limit.columns or width * len(kept) > limit.cells:
                kept = kept or {number: cells[: limit.columns]}
                size = f"{limit.columns:,} columns or {limit.cells:,} cells, empty ones included"
                raise InputError(f"{name} has over {size}; save only the columns that you need")
            if sum(map(len, cells)) > limit.row_length:
                raise limit.too_long(number, name)
            if len(kept) > limit.rows + HEADER_WITHIN:
                raise limit.too_many(name)
            kept[number] = cells
    except InputError as error:
        return Grid(name, form, kept, str(error), **known)
    return Grid(name, form, kept, **known)


def table_in(grid: Grid, header_row: int | None) -> Table:
    """Without a header, the columns' names are empty."""
    if grid.fault:
        raise InputError(grid.fault)
    names: list[str] = []
    if header_row is not None:
        names = grid.rows[header_row]
        # Tables that were joined repeat it.
        repeats = {n for n, cells in grid.rows.items() if len(names) > 1 and cells == names}
        grid = grid.without_title(header_row).without({header_row, *repeats})
    if not (widths := sorted(map(len, grid.rows.values()))):
        state = "is empty" if header_row is None else "has a header and no rows"
        raise InputError(f"{grid.name} {state}; check that it was saved whole")
    width = len(names) or widths[(len(widths) - 1) // 2]
    if grid.form == "sheet":  # a cell cannot have strayed into its neighbour
        width = max(width, widths[-1])
    for number, cells in grid.rows.items():
        if any(cells[width:]):
            norm = f"{'the header' if names else 'others'} {width}"
            remedy = "name every column, and put quotes around any cell that holds the separator"
            raise InputError(f"{grid.origin(number)} has {len(cells)} cells, and {norm}; {remedy}")
    rows = {number: _padded(cells, width) for number, cells in grid.rows.items()}
    table = Table(**vars(replace(grid, rows=rows)), header=_padded(names, width))
    if not names or grid.header_row is not None or not _has_labels(table):
        return table
    number, labels = next(iter(rows.items()))
    told = f"{table.origin(number)}, {listed(labels)}, was skipped as the columns' labels"
    return replace(table, labels=labels).without({number}).warning(told)


def tables_with(grids: Sequence[Grid], columns: Sequence[str], layout: Layout) -> list[Table]:
    """The first reading of a text, or each sheet of a workbook, whose header has the columns."""
    found = [(grid, header) for grid in grids if (header := grid.row_with(columns)) is not None]
    if not found:
        if all(grid.fault and not grid.rows for grid in grids):
            raise InputError(grids[-1].fault)
        nearest = max((row for grid in grids for row in grid.top.values()), key=len, default=[])
        lacking = [column for column in columns if name_key(column) not in map(name_key, nearest)]
        remedy = layout.remedy("column", "give `{}` one of these, or a number", _RENAME)
        raise LackingColumnError(grids[0].name, lacking, nearest, remedy)
    # A sheet may be a blank form.
    found = [(g, header) for g, header in found if g.fault or max(g.rows) > header] or found
    chosen, headers = zip(*(found if grids[0].form == "sheet" else found[:1]), strict=True)
    return told_of_sheets(list(map(table_in, named_apart(chosen), headers)), grids, layout)


def only_one(tables: Sequence[Table], name: str, layout: Layout) -> Table:
    if len(tables) > 1:
        sheets = f"the sheets {listed(table.sheet for table in tables)} of {name}"
        cause = f"{sheets} may be parts of one table, or versions of it"
        raise InputError(f"{cause}; {choose_sheet(layout)}, or join them")
    return tables[0]


def named_apart(sheets: Sequence[Grid]) -> Sequence[Grid]:
    if len(sheets) == 1:
        return sheets
    return [replace(grid, name=f"the sheet {grid.sheet!r} of {grid.name}") for grid in sheets]


def told_of_sheets(tables: Sequence[Table], grids: Sequence[Grid], layout: Layout) -> list[Table]:
    """With a warning, if the workbook has more than one sheet that is not empty."""
    read = [table.sheet for table in tables]
    unread = [grid.sheet for grid in grids if grid.rows and grid.sheet not in read]
    if len(read) + len(unread) == 1:
        return list(tables)
    others = f", and not {listed(unread)}" if unread else ""
    which = f"sheet {listed(read)} was" if len(read) == 1 else f"sheets {listed(read)} were"
    told = f"of {grids[0].name}, the {which} read{others}; {choose_sheet(layout)}"
    return [tables[0].warning(told), *tables[1:]]


def choose_sheet(layout: Layout) -> str:
    return layout.remedy("sheet", "choose one with `{}`", "save the one that you want by itself")


def listed(cells: Iterable[str]) -> str:
    shown = [repr(cell[:30]) for cell in cells]
    return (", ".join(shown[:12]) or "nothing") + (" and more" if len(shown) > 12 else "")


def first_of(origins: Collection[str]) -> str:
    return next(iter(origins)) + (f" and {len(origins) - 1} more" if len(origins) > 1 else "")


def name_key(name: str) -> str:
    key = "_".join(straightened(name[:300]).casefold().split())
    return _SHORT_NAMES.get(key, key)


def _padded(cells: list[str], width: int) -> list[str]:
    return cells if len(cells) == width else cells[:width] + [""] * (width - len(cells))


def _has_labels(table: Table) -> bool:
    """Whether the first row is a second one of the header, which says what each column holds.

    No cell may be like its column's data, and two must be unlike them, since one may by chance.
    It takes three where a cell is as long as the texts below it.
    """
    signs, needed = 0, 2
    for name, cell, *below in zip(table.header, *islice(table.rows.values(), 200), strict=True):
        if not (name and (column := list(filter(None, below)))):
            continue
        if squashed(cell) == squashed(name):
            signs += 1
        elif _is_like(cell, column):
            return False
        elif _is_unlike(cell, column):
            signs += 1
        elif word_count(cell) >= max(2, min(map(word_count, column))):
            needed = 3
    return signs >= needed


def _is_like(cell: str, column: Sequence[str]) -> bool:
    if not cell or cell in column or _VALUE.fullmatch(cell):
        return True
    if not cell[-1].isalnum():  # a stop or a blank
        return any(other[-1] == cell[-1] for other in column)
    return word_count(cell) == 1 and cell.islower() and all(other[0].islower() for other in column)


def _is_unlike(cell: str, column: Sequence[str]) -> bool:
    """It is alone where the others recur, a name above codes, or a phrase above words."""
    return (
        2 * len(set(column)) <= len(column)
        or (not DIGIT.search(cell) and all(map(DIGIT.search, column)))
        or most(word_count(other) > 1 for other in column) != (word_count(cell) > 1)
    )
