"""Reading a table's column of numbers."""

import math
import re

from contrasent.core.errors import InputError
from contrasent.files.tables import Table

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or a decimal comma


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def numbers_in(table: Table, place: int, flag: str) -> list[float]:
    """`flag` is the one that chooses the column."""
    column = f"column {table.header[place]!r} of {table.name}"
    cells = {number: _plain(row[place]) for number, row in table.rows.items()}
    commas = [cell for cell in cells.values() if "," in cell]
    unsure = all(map(_GROUPED.fullmatch, commas)) or any("." in cell for cell in cells.values())
    values = []
    for number, cell in cells.items():
        value = float(cell.replace(",", ".")) if is_number(cell) else math.nan
        if not abs(value) < 1e30:
            raise InputError(
                f"row {number} has {cell[:30]!r} in {column}, which is no usable number; "
                f"mend or remove the row, or name other columns with {flag}"
            )
        if unsure and "," in cell:
            raise InputError(
                f"row {number} has {cell!r} in {column}, whose comma may mark decimals or "
                "thousands; write the column with decimal points and no commas"
            )
        values.append(value)
    return values


def _plain(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-")
