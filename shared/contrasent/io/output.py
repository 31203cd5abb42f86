"""Writing results: files, folders, and tables whose text stays text in a spreadsheet."""

import csv
import io
import json
import os
import re
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from contrasent.core.errors import InputError

Records = Sequence[Mapping[str, Any]]

_FORMULA = re.compile(r"\s*(?!-\d*[.,]?\d+([eE][-+]?\d+)?\Z)[-=+@]")  # a negative number is none
_NO_DATE = (1980, 1, 1, 0, 0, 0)


def check_output(path: Path, noun: str, *suffixes: str) -> None:
    """Refuse a path that cannot take the result, before hours are spent on making it."""
    if path.suffix.lower() not in suffixes:
        formats = " or ".join(suffix[1:].upper() for suffix in suffixes)
        endings = " or ".join(suffixes)
        raise InputError(f"{noun} are written as {formats}; end the name {path} with {endings}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_output(path: Path, content: bytes) -> None:
    """Replace the file whole, so that a failure leaves any earlier one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise _unwritable(path, error) from error


def check_folder(path: Path) -> None:
    """Files of an earlier export could be mistaken for this one's, or be the user's by now."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists, and is no empty folder; remove it, or name a new one")


def write_folder(path: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        try:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _unwritable(path, error) from error
        write_output(path / name, content)


def columns_of(rows: Records) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def delimited(rows: Records, columns: Sequence[str] = (), missing: str = "", **form: Any) -> bytes:
    """CSV, in a `form` as `csv.writer` takes it. By default it has a column for every key."""
    columns = columns or columns_of(rows)
    text = io.StringIO()
    cells = ([_cell(row.get(name), missing) for name in columns] for row in rows)
    csv.writer(text, **form).writerows([[_cell(name, missing) for name in columns], *cells])
    return text.getvalue().encode()


def workbook(rows: Records) -> bytes:
    """An xlsx file that is the same every time. Its cells are typed, so text needs no mark."""
    import openpyxl  # slow to import, and seldom needed
    from openpyxl.writer.excel import ExcelWriter

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    for number, cells in enumerate([rows[0], *([row[c] for c in rows[0]] for row in rows)], 1):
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


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror}; choose another folder")
