"""Writing tables whose text stays text in a spreadsheet."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

Rows = Iterable[Mapping[str, Any]]

_FORMULA = re.compile(r"\s*(?!-\d+([.,]\d+)?\Z)[-=+@]")  # a negative number is none
_NO_DATE = (1980, 1, 1, 0, 0, 0)


def delimited(columns: Sequence[str], rows: Rows, missing: str = "", **dialect: Any) -> bytes:
    """CSV, or what the `dialect` makes of it."""
    text = io.StringIO()
    cells = ([_cell(row.get(name), missing) for name in columns] for row in rows)
    csv.writer(text, **dialect).writerows([[_cell(name, missing) for name in columns], *cells])
    return text.getvalue().encode()


def workbook(columns: Sequence[str], rows: Rows) -> bytes:
    """An xlsx file that is the same every time. Its cells are typed, so text needs no mark."""
    import openpyxl  # slow to import, and seldom needed
    from openpyxl.writer.excel import ExcelWriter

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    for number, cells in enumerate([columns, *([r.get(c) for c in columns] for r in rows)], 1):
        for place, value in enumerate(cells, 1):
            cell = sheet.cell(number, place, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
    book.properties.created = book.properties.modified = datetime(*_NO_DATE)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name, _NO_DATE), source.read(name))
    return undated.getvalue()


def unmarked(cell: str) -> str:
    """The text of a cell that `delimited` wrote."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _cell(value: Any, missing: str) -> Any:
    if value is None or value == []:
        return missing
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"  # a spreadsheet would run it
    return value
