"""Reading a table's column of numbers."""

import math
import re
from collections.abc import Iterable

from contrasent.core.errors import InputError
from contrasent.io.layout import Decimal
from contrasent.io.tables import Table


def _form(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?", re.IGNORECASE)


_FORMS: dict[Decimal, re.Pattern[str]] = {"point": _form(".", ","), "comma": _form(",", ".")}
_AS_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}’", "-  '")


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def numbers_in(table: Table, place: int, flag: str, decimal: Decimal | None = None) -> list[float]:
    """`flag` is the one that chooses the column. `decimal` settles only cells such as 1,234."""
    column = f"column {table.header[place]!r} of {table.name}"
    cells = {number: row[place] for number, row in table.rows.items()}
    unsure = {
        number: cell
        for number, cell in cells.items()
        if len(_marks(cell)) > 1 and ("," in cell or ("." in cell and not table.is_typed))
    }
    told = (decimal or _decimal_mark(table, place, unsure, column)) if unsure else "point"
    values = []
    for number, cell in cells.items():
        marks = [told] if number in unsure else _marks(cell)
        value = float(cell.translate(_PLAIN).translate(_AS_PYTHON[marks[0]])) if marks else math.nan
        if not abs(value) < 1e30:
            raise InputError(
                f"row {number} has {cell[:30]!r} in {column}, which is no usable number; "
                f"mend or remove the row, or name other columns with {flag}"
            )
        values.append(value)
    return values


def _decimal_mark(table: Table, place: int, unsure: dict[int, str], column: str) -> Decimal:
    """1,234 and 1.234 can be read in two ways. The column may tell, or else the table."""
    own = [row[place] for row in table.rows.values()]
    sure = _sure(own) or _sure(cell for row in table.rows.values() for cell in row)
    mark: Decimal = "comma" if sure == {"comma"} else "point"
    # A stray 1,234 among decimal points may be a slip, and only a 1,234.5 shows that it is not.
    if any("," in cell and "." in cell for cell in own) and len(sure) == 1:
        return mark
    group, word = (".", "point") if mark == "comma" else (",", "comma")
    for number, cell in unsure.items():
        if group in cell:
            raise InputError(
                f"row {number} has {cell!r} in {column}, whose {word} may mark decimals or "
                "thousands; say which with --decimal comma or --decimal point"
            )
    return mark


def _sure(cells: Iterable[str]) -> set[Decimal]:
    return {marks[0] for marks in map(_marks, cells) if len(marks) == 1}


def _marks(cell: str) -> list[Decimal]:
    """The decimal marks under which the cell is a number."""
    return [mark for mark, form in _FORMS.items() if form.fullmatch(cell.translate(_PLAIN))]
