"""The user's own columns, such as ids and conditions, which pass from a job to its results."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from contrasent.core.errors import InputError
from contrasent.schema import Output

Cell = str | bool | int | float | None
Columns = dict[Annotated[str, Field(min_length=1)], list[Cell]]

_ID_NAMES = (
    *("id", "itemid", "sentenceid", "sentid", "stimulusid", "stimid"),
    *("item", "itemnumber", "itemno", "key", "number", "no", "nr"),
)


def when_set(default: Any = None) -> Any:
    """A field that is written only when it differs from this."""
    return Field(default, exclude_if=lambda value: value is default)


class Labelled(Output):
    id: Cell = when_set()
    """From the job's `columns`, if one is named id, item_id, item or the like."""
    columns: dict[str, Cell] | None = when_set()
    """The sentence's own values in the job's `columns`."""


def squashed(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def id_column(names: Iterable[str]) -> str | None:
    keyed = {squashed(name): name for name in reversed(list(names))}
    return next((keyed[key] for key in _ID_NAMES if key in keyed), None)


def labels_of(spec: Mapping[str, Any], index: int) -> dict[str, Any]:
    """The fields of `Labelled` for one of a stored job's sentences."""
    if not (columns := spec.get("columns")):
        return {}
    own = {name: values[index] for name, values in columns.items()}
    return {"id": own.get(id_column(own)), "columns": own}


def check_columns(columns: Mapping[str, Sequence[Cell]], sentences: int) -> None:
    for name, values in columns.items():
        if re.search(r"[\ud800-\udfff]", "".join(map(str, [name, *values]))):
            raise InputError(f"the column {name[:50]!r} is not valid Unicode; check its encoding")
        if len(values) != sentences:
            raise InputError(
                f"the column {name[:50]!r} has {len(values)} values, and the job {sentences} "
                "sentences; give one for each"
            )
