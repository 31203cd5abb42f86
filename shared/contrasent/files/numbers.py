"""Reading a table's column of numbers."""

import math
import re

from contrasent.core.errors import InputError
from contrasent.files.layout import Decimal
from contrasent.files.tables import Table


def _form(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?", re.IGNORECASE)


_FORMS: dict[Decimal, re.Pattern[str]] = {"point": _form(".", ","), "comma": _form(",", ".")}
_AS_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}’", "-  '")


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def numbers_in(table: Table, place: int, flag: str, decimal: Decimal | None = None) -> list[float]:
    """`flag` is the one that chooses the column."""
    column = f"column {table.header[place]!r} of {table.name}"
    mark = decimal or _decimal_mark(table, place, column)
    values = []
    for number, row in table.rows.items():
        fits = mark in _marks(row[place])
        value = (
            float(row[place].translate(_PLAIN).translate(_AS_PYTHON[mark])) if fits else math.nan
        )
        if not abs(value) < 1e30:
            raise InputError(
                f"row {number} has {row[place][:30]!r} in {column}, which is no usable number with "
                f"a decimal {mark}; mend or remove the row, or name other columns with {flag}"
            )
        values.append(value)
    return values


def _decimal_mark(table: Table, place: int, column: str) -> Decimal:
    """1,234 can be read in two ways. Another cell of the column may tell, or else of the table."""
    own = {number: row[place] for number, row in table.rows.items()}
    with_commas = [number for number, cell in own.items() if "," in cell and is_number(cell)]
    if not with_commas:
        return "point"
    for cells in (own.values(), (cell for row in table.rows.values() for cell in row)):
        sure = {marks[0] for marks in map(_marks, cells) if len(marks) == 1}
        # A stray 1,234 among decimal points may be a slip, and only a 1,234.5 shows that it is not.
        if sure == {"comma"} or (sure and all("." in own[number] for number in with_commas)):
            return "comma" if "comma" in sure else "point"
        if sure:
            break
    raise InputError(
        f"row {with_commas[0]} has {own[with_commas[0]]!r} in {column}, whose comma may mark "
        "decimals or thousands; say which with --decimal comma or --decimal point"
    )


def _marks(cell: str) -> list[Decimal]:
    """The decimal marks under which the cell is a number."""
    return [mark for mark, form in _FORMS.items() if form.fullmatch(cell.translate(_PLAIN))]
