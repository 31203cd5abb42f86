"""Reading a table of sentences and the responses that were measured to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.materials import Values
from contrasent.core.sentence import Sentence
from contrasent.io.columns import column_in, find_columns
from contrasent.io.layout import NO_FLAGS, Decimal, Layout
from contrasent.io.limits import DATA
from contrasent.io.lists import checked_sentences
from contrasent.io.numbers import is_number, numbers_in
from contrasent.io.subjects import SENTENCES, is_sparse
from contrasent.io.tables import LackingColumnError, Table, only_one, parse_table
from contrasent.io.text import read_bytes

_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")  # sentenceID, item_id
_LABELS = {"id", "index", "item", "number", "trial", "row"}


@dataclass(frozen=True, eq=False)
class Responses:
    sentences: list[Sentence]
    names: list[str]
    values: Values  # (sentences, responses)
    unused: list[str]  # the table's other columns
    subjects: Sequence[str] = ()  # of the rows
    warnings: Sequence[str] = ()


def read_responses(
    path: Path,
    layout: Layout = NO_FLAGS,
    names: Sequence[str] | None = None,
    subject_column: str | None = None,
) -> Responses:
    """Without `names`, every column of numbers is a response, but for ids and row numbers."""
    content, column = read_bytes(path, DATA.size), layout.column or SENTENCES.names[0]
    try:  # the responses' names help to tell which sheet it is
        table = parse_table(content, str(path), [column, *(names or ())], DATA, layout)
        table, texts = column_in(table, SENTENCES, layout)
    except LackingColumnError:
        (table, texts), *more = find_columns(content, str(path), SENTENCES, DATA, layout)
        only_one([table, *(other for other, _ in more)], str(path), layout)
    if not any(table.header):
        remedy = layout.remedy("header", ", or give {} if its first row is one", "")
        raise InputError(f"{path} has no named column of numbers; add a header{remedy}")
    others = [place for place in range(len(table.header)) if place != texts]
    subject = table.find("subject") if subject_column is None else table.place(subject_column)
    measured = [place for place in others if place != subject]
    places = [table.place(name) for name in names] if names else _response_places(table, measured)
    if not places:
        raise InputError(
            f"{path} has no named column of numbers; name the responses with --responses"
        )
    found = [table.header[place] for place in places]
    if len(set(found)) < len(found):
        raise InputError(f"a response is named twice among {', '.join(found)}; keep one of each")
    given = checked_sentences(table, texts, layout)
    return Responses(
        list(map(Sentence.parse, given.texts, given.origins)),
        found,
        np.column_stack([_numbers(table, place, layout.decimal) for place in places]),
        [table.header[i] or "one without a name" for i in sorted(set(others) - set(places))],
        ["" if subject is None else row[subject] for row in table.rows.values()],
        given.warnings,
    )


def _response_places(table: Table, places: Sequence[int]) -> list[int]:
    def is_response(place: int) -> bool:
        cells = table.column(place)
        # One number is enough: a stray word in a column must be reported, not drop the column.
        numeric = any(map(is_number, cells)) and not is_sparse(cells)
        counts = set(cells) in ({str(first + n) for n in range(len(cells))} for first in (0, 1))
        parts = [part.lower() for part in _NAME_PART.findall(table.header[place])]
        is_label = bool(parts) and (parts[-1] in _LABELS or parts[0] == "unnamed")
        return numeric and bool(table.header[place]) and not (counts or is_label)

    return list(filter(is_response, places))


def _numbers(table: Table, place: int, decimal: Decimal | None) -> list[float]:
    values = numbers_in(table, place, "--responses", decimal)
    if len(set(values)) == 1:
        raise InputError(
            f"column {table.header[place]!r} of {table.name} has one value throughout, so nothing "
            "can be fitted to it; name other columns with --responses"
        )
    return values
