"""The user's own columns, such as ids and conditions, which pass from a job to its results."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from contrasent.core.columns import Cell, id_column
from contrasent.core.errors import InputError
from contrasent.schema import Output

Columns = dict[Annotated[str, Field(min_length=1)], list[Cell]]


def when_set(default: Any = None) -> Any:
    """A field that is written only when it differs from this."""
    return Field(default, exclude_if=lambda value: value is default)


class Labelled(Output):
    id: Cell = when_set()
    """From the job's `columns`, if one is named id, item_id, item or the like."""
    columns: dict[str, Cell] | None = when_set()
    """The sentence's own values in the job's `columns`."""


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
