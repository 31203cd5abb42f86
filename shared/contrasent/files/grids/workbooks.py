"""The sheets of an xlsx file."""

import io
import warnings
from typing import Any

from contrasent.core.errors import InputError, one_line
from contrasent.files.grids.grid import Grid, cell_text


def sheets_of(data: bytes, name: str) -> list[Grid]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            typed, stored = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
                for values in (False, True)
            )
            return [_grid(sheet, stored[sheet.title]) for sheet in typed.worksheets]
    except Exception as error:  # zip, XML and openpyxl each have their own
        raise InputError(
            f"{name} is not an xlsx workbook that can be read ({one_line(error)}); "
            "save it as xlsx, CSV or plain text"
        ) from error


def _grid(typed: Any, stored: Any) -> Grid:
    """A formula gives its value. One that was never computed stays as typed, and is not lost."""
    given = list(_rows(typed))
    rows = [[cell.value for cell in row] for row in given]
    if any(cell.data_type == "f" for row in given for cell in row):
        for row, cells in zip(rows, _rows(stored), strict=True):
            for place, cell in enumerate(cells):
                if cell.value is not None or cell.data_type == "str":  # the latter gave ""
                    row[place] = cell.value
    texts = (list(map(cell_text, row)) for row in rows)
    return Grid("sheet", {n: cells for n, cells in enumerate(texts, 1) if any(cells)}, typed.title)


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some writers state them wrongly, which would cut rows
    return sheet.iter_rows()


def chosen_sheets(sheets: list[Grid], name: str, wanted: str | None) -> list[Grid]:
    if wanted is None:
        return sheets
    named = [sheet for sheet in sheets if sheet.sheet.casefold() == wanted.casefold()]
    if chosen := named or [sheet for n, sheet in enumerate(sheets, 1) if str(n) == wanted]:
        return chosen
    titles = ", ".join(repr(sheet.sheet) for sheet in sheets)
    raise InputError(f"{name} has no sheet {wanted[:50]!r}; give --sheet one of {titles}")
