"""Reading a table of sentences and the responses that were measured to them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.maps import Values
from contrasent.core.sentence import Sentence
from contrasent.files.tables import Table, parse_table
from contrasent.files.text import read_bytes

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # a thousand and more, or a decimal comma
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")  # sentenceID, item_id
_LABELS = {"id", "index", "item", "number", "trial", "row"}


@dataclass(frozen=True, eq=False)
class Responses:
    sentences: list[Sentence]
    names: list[str]
    values: Values  # (sentences, responses)
    unused: list[str]  # the table's other columns


def read_responses(path: Path, sentence_column: str, names: Sequence[str] | None) -> Responses:
    """Without `names`, every column of numbers is a response, but for ids and row numbers."""
    table = parse_table(read_bytes(path), str(path), [sentence_column, *(names or ())])
    texts = table.place(sentence_column)
    others = [place for place in range(len(table.header)) if place != texts]
    places = [table.place(name) for name in names] if names else _response_places(table, others)
    if not places:
        raise InputError(f"{path} has no column of numbers; name the responses with --responses")
    found = [table.header[place] for place in places]
    if len(set(found)) < len(found):
        raise InputError(f"a response is named twice among {', '.join(found)}; keep one of each")
    return Responses(
        [Sentence.parse(row[texts], f"row {n} of {path}") for n, row in table.rows.items()],
        found,
        np.column_stack([_numbers(table, place) for place in places]),
        [table.header[i] or "one without a name" for i in others if i not in places],
    )


def _response_places(table: Table, places: Sequence[int]) -> list[int]:
    def is_response(place: int) -> bool:
        cells = [_plain(row[place]) for row in table.rows.values()]
        # One number is enough: a stray word in a column must be reported, not drop the column.
        numeric = any(_NUMBER.fullmatch(cell) for cell in cells)
        counts = set(cells) in ({str(first + n) for n in range(len(cells))} for first in (0, 1))
        parts = [part.lower() for part in _NAME_PART.findall(table.header[place])]
        is_label = bool(parts) and (parts[-1] in _LABELS or parts[0] == "unnamed")
        return numeric and bool(table.header[place]) and not (counts or is_label)

    return list(filter(is_response, places))


def _numbers(table: Table, place: int) -> list[float]:
    column = f"column {table.header[place]!r} of {table.name}"
    cells = {number: _plain(row[place]) for number, row in table.rows.items()}
    commas = [cell for cell in cells.values() if "," in cell]
    unsure = all(map(_GROUPED.fullmatch, commas)) or any("." in cell for cell in cells.values())
    values = []
    for number, cell in cells.items():
        value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
        if not abs(value) < 1e30:
            raise InputError(
                f"row {number} has {cell[:30]!r} in {column}, which is no usable number; "
                "mend or remove the row, or name other columns with --responses"
            )
        if unsure and "," in cell:
            raise InputError(
                f"row {number} has {cell!r} in {column}, whose comma may mark decimals or "
                "thousands; write the column with decimal points and no commas"
            )
        values.append(value)
    if len(set(values)) == 1:
        raise InputError(
            f"{column} has one value throughout, so nothing can be fitted to it; "
            "name other columns with --responses"
        )
    return values


def _plain(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-")
