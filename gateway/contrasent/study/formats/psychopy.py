"""PsychoPy's conditions files. They are workbooks, since in CSV text cannot be marked as text."""

from collections.abc import Sequence
from typing import Any

from contrasent.io.output import workbook
from contrasent.study.stimuli.lists import Row

_NAMES = {"list": "list_number", "trial": "trial_number"}  # a column becomes a Python variable


def files_of(lists: Sequence[Sequence[Row]]) -> dict[str, bytes]:
    found = {}
    for number, own in enumerate(lists, 1):
        rows = [{_NAMES.get(name, name): _inert(v) for name, v in row.items()} for row in own]
        found[f"psychopy/list-{number}.xlsx"] = workbook(list(rows[0]), rows)
    return found


def _inert(value: Any) -> Any:
    """PsychoPy runs a cell in brackets as Python, and may read "None" as no value."""
    if not isinstance(value, str):
        return value
    changed = value.endswith(("]", ")")) or value.casefold() in ("none", "null", "nan", "na", "n/a")
    return f"{value} " if changed else value
