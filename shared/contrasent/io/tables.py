"""Reading a table whose columns' names are known. Its header is the first row that has them."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from contrasent.core.errors import InputError
from contrasent.core.typography import straightened
from contrasent.io.grids.formats import grids_of
from contrasent.io.grids.grid import HEADER_WITHIN, Form, Grid
from contrasent.io.labels import are_labels
from contrasent.io.layout import NO_FLAGS, Layout
from contrasent.io.limits import Limit

MISSING = ("NA", "N/A", "n/a", "NaN")  # "none" and "null" are words

_SHORT_NAMES = {"sentence_(or_sentence_md5)": "sentence"}  # Ibex's


class LackingColumnError(InputError):
    def __init__(self, name: str, columns: Sequence[str], header: Sequence[str]) -> None:
        self.columns = columns
        self.cause = (
            f"{name} has no column {', '.join(map(repr, columns))}: its header seems to hold "
            f"{listed(header)}"
        )
        super().__init__(f"{self.cause}; name the columns so")


@dataclass(frozen=True)
class Table:
    """`rows` holds those that are not empty, by number, each with a cell for every column."""

    name: str
    header: list[str]
    rows: dict[int, list[str]]
    warnings: Sequence[str] = ()
    form: Form = "delimited"
    sheet: str = ""
    labels: Sequence[str] = ()  # what a survey asked in each column
    origins: Mapping[int, str] = field(default_factory=dict)  # of rows that are not the file's

    @property
    def unit(self) -> str:
        return "line" if self.form == "lines" else "row"

    @property
    def is_typed(self) -> bool:
        """Whether its numbers were stored as numbers, so that a point is a decimal point."""
        return self.form in ("sheet", "records")

    def origin(self, number: int) -> str:
        return self.origins.get(number) or f"{self.unit} {number} of {self.name}"

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows.values()]

    def place(self, column: str) -> int:
        if (place := self.find(column)) is None:
            raise LackingColumnError(self.name, [column], self.header)
        return place

    def find(self, column: str) -> int | None:
        """Where the column with this name is. Its case counts only if two differ in that alone."""
        places = [i for i, name in enumerate(self.header) if name == column] or [
            i for i, name in enumerate(self.header) if name_key(name) == name_key(column)
        ]
        if len(places) > 1:
            raise InputError(f"{self.name} has {len(places)} columns {column!r}; rename them")
        return places[0] if places else None

    def having(self, numbers: Container[int]) -> "Table":
        return replace(self, rows={n: row for n, row in self.rows.items() if n in numbers})

    def warning(self, *more: str) -> "Table":
        return replace(self, warnings=[*self.warnings, *more])

    def titled(self, title: Sequence[str], above: int) -> "Table":
        start = next(filter(None, title))[:40]
        return self.warning(f"what is above {self.origin(above)} was skipped as a title: {start!r}")


def parse_table(
    data: bytes, name: str, columns: Sequence[str], limit: Limit, layout: Layout = NO_FLAGS
) -> Table:
    return only_one(parse_tables(data, name, columns, limit, layout), name, layout)


def parse_tables(
    data: bytes, name: str, columns: Sequence[str], limit: Limit, layout: Layout
) -> list[Table]:
    grids = grids_of(data, name, layout, limit, lambda top: row_with(top, columns) is not None)
    return tables_with(grids, name, columns, layout)


def row_with(grid: Grid, columns: Sequence[str]) -> int | None:
    wanted, top = set(map(name_key, columns)), islice(grid.rows.items(), HEADER_WITHIN)
    return next((n for n, cells in top if wanted <= set(map(name_key, cells))), None)


def tables_with(
    grids: Sequence[Grid], name: str, columns: Sequence[str], layout: Layout
) -> list[Table]:
    """Of a workbook, each sheet that has the columns."""
    found = [(grid, header) for grid in grids if (header := row_with(grid, columns)) is not None]
    if not found:
        if all(grid.fault and not grid.rows for grid in grids):
            raise InputError(grids[-1].fault)
        tops = (cells for grid in grids for cells in islice(grid.rows.values(), HEADER_WITHIN))
        nearest = max(tops, key=len, default=[])
        lacking = [column for column in columns if name_key(column) not in map(name_key, nearest)]
        raise LackingColumnError(name, lacking, nearest)
    # A sheet may be a blank form.
    found = [(g, header) for g, header in found if g.fault or max(g.rows) > header] or found
    found = found if grids[0].form == "sheet" else found[:1]
    tables = [table_in(g, sheet_name(g, name, len(found)), header) for g, header in found]
    return told_of_sheets(tables, grids, name, layout)


def only_one(tables: Sequence[Table], name: str, layout: Layout) -> Table:
    if len(tables) > 1:
        raise InputError(
            f"the sheets {listed(table.sheet for table in tables)} of {name} may be parts of one "
            f"table, or versions of it; {choose_sheet(layout)}, or join them"
        )
    return tables[0]


def table_in(grid: Grid, name: str, header_row: int | None) -> Table:
    """Without a header, the columns' names are empty."""
    if grid.fault:
        raise InputError(grid.fault)
    header = None if header_row is None else grid.rows[header_row]
    rows = {n: cells for n, cells in grid.rows.items() if header_row is None or n > header_row}
    if len(header or ()) > 1:  # tables that were joined repeat it
        rows = {n: cells for n, cells in rows.items() if cells != header}
    if not rows:
        state = "is empty" if header_row is None else "has a header and no rows"
        raise InputError(f"{name} {state}; check that it was saved whole")
    widths = sorted(map(len, rows.values()))
    header = header or [""] * widths[(len(widths) - 1) // 2]
    if grid.form == "sheet":  # a cell cannot have strayed into its neighbour
        header = header + [""] * (widths[-1] - len(header))
    width = len(header)
    for number, cells in rows.items():
        if any(cells[width:]):
            others = "others" if header_row is None else "the header"
            raise InputError(
                f"row {number} of {name} has {len(cells)} cells, and {others} {width}; "
                "name every column, and put quotes around any cell that holds the separator"
            )
        if len(cells) != width:
            rows[number] = cells[:width] + [""] * (width - len(cells))
    table = Table(name, header, rows, (), grid.form, grid.sheet, grid.labels)
    if title := [cells for number, cells in grid.rows.items() if number < (header_row or 0)]:
        table = table.titled(title[0], header_row or 0)
    return table if header_row is None or grid.header is not None else _unlabelled(table)


def _unlabelled(table: Table) -> Table:
    (number, first), *below = islice(table.rows.items(), 200)
    if not are_labels(table.header, first, [row for _, row in below]):
        return table
    told = f"{table.origin(number)}, {listed(first)}, was skipped as the columns' labels"
    return replace(table.having(table.rows.keys() - {number}), labels=first).warning(told)


def sheet_name(grid: Grid, name: str, sheets_read: int) -> str:
    return name if sheets_read == 1 else f"the sheet {grid.sheet!r} of {name}"


def told_of_sheets(
    tables: Sequence[Table], grids: Sequence[Grid], name: str, layout: Layout
) -> list[Table]:
    """With a warning, if the workbook has more than one sheet that is not empty."""
    read = [table.sheet for table in tables]
    unread = [grid.sheet for grid in grids if grid.rows and grid.sheet not in read]
    if len(read) + len(unread) == 1:
        return list(tables)
    others = f", and not {listed(unread)}" if unread else ""
    which = f"sheet {listed(read)} was" if len(read) == 1 else f"sheets {listed(read)} were"
    told = f"of {name}, the {which} read{others}; {choose_sheet(layout)}"
    return [tables[0].warning(told), *tables[1:]]


def choose_sheet(layout: Layout) -> str:
    return layout.remedy("sheet", "choose one with {}", "save the one that you want by itself")


def listed(cells: Iterable[str]) -> str:
    shown = [repr(cell[:30]) for cell in cells]
    return (", ".join(shown[:12]) or "nothing") + (" and more" if len(shown) > 12 else "")


def most(votes: Iterable[object]) -> bool:
    cast = list(map(bool, votes))
    return 2 * sum(cast) > len(cast)


def name_key(name: str) -> str:
    key = "_".join(straightened(name[:300]).casefold().split())
    return _SHORT_NAMES.get(key, key)
