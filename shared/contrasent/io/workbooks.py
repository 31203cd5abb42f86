"""The sheets of an xlsx file."""

import io
import re
import warnings
import zipfile
from functools import cache
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from contrasent.core.errors import InputError, one_line
from contrasent.io.cells import cell_text
from contrasent.io.tables import Grid, Rows, grid_of
from contrasent.io.text import MIB, Limit

_MOST_PACKING = 50  # a real workbook's XML shrinks to a fifth or a fifteenth


class _Parser(WorkSheetParser):
    """openpyxl's own, whose public readers make up every row and cell that the file leaves out."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        formula = element.findtext(FORMULA_TAG)
        if formula is not None and cell["value"] is None and cell["data_type"] != "str":
            cell["value"] = f"={formula}"  # it was never computed, and must not pass for empty
        return cell


def sheets_of(data: bytes, name: str, wanted: str | None, limit: Limit) -> list[Grid]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:  # no part unpacks to more than it says
            parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        size, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
        if size > min(limit.unpacked, MIB + _MOST_PACKING * packed):
            cause = f"{name} unpacks to {size / MIB:,.0f} MiB, which is too much to read"
            raise limit.exceeded(f"{cause}; save the sheet as CSV")
        with warnings.catch_warnings(action="ignore"):  # of what is not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
            sheets = book.worksheets if wanted is None else _chosen(book.worksheets, name, wanted)
            return [grid_of(_rows(one), name, "sheet", limit, sheet=one.title) for one in sheets]
    except InputError:
        raise
    except Exception as error:  # zip, XML and openpyxl each have their own
        cause = f"{name} is not an xlsx workbook that can be read ({one_line(error)})"
        raise InputError(f"{cause}; save it as xlsx, CSV or plain text") from error


def _chosen(sheets: list[Any], name: str, wanted: str) -> list[Any]:
    named = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    if chosen := named or [sheet for n, sheet in enumerate(sheets, 1) if str(n) == wanted]:
        return chosen
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    raise InputError(f"{name} has no sheet {wanted[:50]!r}; give `sheet` one of {titles}")


def _rows(sheet: Any) -> Rows:
    @cache
    def digits(style: int) -> re.Match[str] | None:
        shown = ReadOnlyCell(sheet, 1, 1, None, style_id=style).number_format
        return re.fullmatch(r"0+(?:\.(0+))?", shown or "")

    def text(cell: dict[str, Any]) -> str:
        """An id that is shown as 007 or 1.10 stays so, but no number is rounded."""
        value = cell["value"]
        if cell["style_id"] and type(value) in (int, float) and (form := digits(cell["style_id"])):
            shown = f"{value:0{len(form[0])}.{len(form[1] or '')}f}"
            value = shown if float(shown) == value else value
        return cell_text(value)

    book = sheet.parent
    times = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    with sheet._get_source() as source:
        parser = _Parser(source, sheet._shared_strings, data_only=True, epoch=book.epoch, **times)
        for number, cells in parser.parse():
            if filled := {cell["column"]: given for cell in cells if (given := text(cell))}:
                yield number, [filled.get(column, "") for column in range(1, max(filled) + 1)]
