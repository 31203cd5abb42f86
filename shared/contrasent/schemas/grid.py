"""A comparison's grid, written out as a list of labelled settings."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SETTINGS
from contrasent.schemas.base import explain
from contrasent.schemas.settings import Name, SearchSettings


class Setting(SearchSettings):
    label: Name
    """Names the setting in the results."""


def expand_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination, less the fields that its parts ignore. Those that then agree are one."""
    _check_grid(common, grid)
    settings: dict[str, Setting] = {}
    read: set[str] = set()
    for values in product(*grid.values()):
        given = {**common, **dict(zip(grid, values, strict=True))}
        ignored = SearchSettings.ignored_among(given)
        used = {field: value for field, value in given.items() if field not in ignored}
        if isinstance(options := used.get("options"), dict):
            chosen = _validated(used | {"options": {}}, "any").plug_ins()
            used["options"] = {name: options[name] for name in options if name in chosen}
            read.update(f"options.{name}" for name in used["options"])
        label = " ".join(f"{field}={_shown(used[field])}" for field in grid if field in used)
        read.update(used)
        settings[label] = _validated(used, label or "all")
    for field in (*common, *grid, *(f"options.{name}" for name in common.get("options", ()))):
        if field not in read:
            raise InputError(f"no setting of the grid reads {field}; drop it, or add one that does")
    return list(settings.values())


def _check_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> None:
    for field in (*common, *grid):
        if field not in SearchSettings.model_fields:
            raise InputError(
                f"{field[:200]!r} is not a setting of the search; "
                f"choose from {', '.join(SearchSettings.model_fields)}"
            )
        if field in common and field in grid:
            raise InputError(f"{field} is both set and varied; keep one")
    for field, values in grid.items():
        if not values or len(set(map(_shown, values))) < len(values):
            raise InputError(f"the grid needs one or more values of {field}, each given once")
    if (size := prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise InputError(f"the grid has {size} settings; the limit is {MAX_SETTINGS}, so split it")


def _validated(fields: Mapping[str, Any], label: str) -> Setting:
    try:
        return Setting.model_validate({**fields, "label": label})
    except ValidationError as error:
        raise InputError(f"the setting {label[:200]}: {explain(error.errors())}") from error


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_shown, value)) or "none"
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)
