"""The sheets of an xlsx file."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from contrasent.core.errors import InputError, one_line
from contrasent.io.grids.grid import Grid, cell_text, collected
from contrasent.io.limits import MIB, Limit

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
        _require_small(data, name, limit)
        with warnings.catch_warnings(action="ignore"):  # of what is not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
            return [
                Grid("sheet", *collected(_rows(sheet), name, limit), sheet=sheet.title)
                for sheet in _chosen(book.worksheets, name, wanted)
            ]
    except InputError:
        raise
    except Exception as error:  # zip, XML and openpyxl each have their own
        raise InputError(
            f"{name} is not an xlsx workbook that can be read ({one_line(error)}); "
            "save it as xlsx, CSV or plain text"
        ) from error


def _require_small(data: bytes, name: str, limit: Limit) -> None:
    """No part unpacks to more than the archive says."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    size, packed = sum(p.file_size for p in parts), sum(p.compress_size for p in parts)
    if size > min(limit.unpacked, MIB + _MOST_PACKING * packed):
        raise InputError(
            f"{name} unpacks to {size / MIB:,.0f} MiB, which is too much to read; "
            f"save the sheet as CSV. The limit is {limit.rule}"
        )


def _chosen(sheets: list[Any], name: str, wanted: str | None) -> list[Any]:
    if wanted is None:
        return sheets
    named = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    if chosen := named or [sheet for n, sheet in enumerate(sheets, 1) if str(n) == wanted]:
        return chosen
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    raise InputError(f"{name} has no sheet {wanted[:50]!r}; give --sheet one of {titles}")


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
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
    with sheet._get_source() as source:
        parser = _Parser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for number, cells in parser.parse():
            if filled := {cell["column"]: given for cell in cells if (given := text(cell))}:
                row = [""] * max(filled)
                for column, given in filled.items():
                    row[column - 1] = given
                yield number, row
