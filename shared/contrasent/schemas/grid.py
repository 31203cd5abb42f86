"""A comparison's grid, written out as a list of labelled settings."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_BODY_VALUES, MAX_SETTINGS
from contrasent.schema import explain
from contrasent.schemas.settings import Name, SearchSettings

_LABEL_LENGTH = 150


class Setting(SearchSettings):
    label: Name
    """Names the setting in the results."""


def expand_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination, less the fields that its parts ignore. Those that then agree are one.

    A plug-in's option varies as the field PLUGIN.KEY.
    """
    common = _with_flat_options(common)
    _check_grid(common, grid)
    settings: dict[str, Setting] = {}
    read: set[str] = set()
    for values in product(*grid.values()):
        varied = dict(zip(grid, values, strict=True))
        given = common | varied
        ignored = SearchSettings.ignored_among(given)
        used = {f: value for f, value in given.items() if f not in ignored and "." not in f}
        options: dict[str, dict[str, Any]] = defaultdict(dict)
        plug_ins = _validated(used, _label(varied)).plug_ins()
        taken = dict.fromkeys(f for f in given if f in used or f.rpartition(".")[0] in plug_ins)
        for field in (field for field in taken if field not in used):
            plug_in, _, key = field.rpartition(".")
            options[plug_in][key] = given[field]
        read.update(taken)
        label = _label({field: value for field, value in varied.items() if field in taken})
        settings[label] = _validated(used | {"options": options}, label)
    for field in (*common, *grid):
        if field not in read:
            raise InputError(f"no setting of the grid reads {field}; drop it, or add one that does")
    return list(settings.values())


def _with_flat_options(common: Mapping[str, Any]) -> dict[str, Any]:
    options = common.get("options", {})
    if not (isinstance(options, dict) and all(isinstance(own, dict) for own in options.values())):
        raise InputError('options should be like {"PLUGIN": {"KEY": 1}}')
    flat = {f"{name}.{key}": value for name, own in options.items() for key, value in own.items()}
    return {field: value for field, value in common.items() if field != "options"} | flat


def _label(varied: Mapping[str, Any]) -> str:
    label = " ".join(f"{field}={_shown(value)}" for field, value in varied.items()) or "all"
    if len(label) <= _LABEL_LENGTH:
        return label
    return f"{label[:_LABEL_LENGTH]}... ({hashlib.sha256(label.encode()).hexdigest()[:6]})"


def _check_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> None:
    known = [field for field in SearchSettings.model_fields if field != "options"]
    for field in (*common, *grid):
        if field not in known and "." not in field:
            raise InputError(
                f"{field[:200]!r} is not a setting of the search that can vary; "
                f"choose from {', '.join(known)}, or a plug-in's option as PLUGIN.KEY"
            )
        if field in common and field in grid:
            raise InputError(f"{field} is both set and varied; keep one")
    for field, values in grid.items():
        if not values or len(set(map(_shown, values))) < len(values):
            raise InputError(f"the grid needs one or more values of {field}, each given once")
    if (size := prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise InputError(f"the grid has {size} settings; the limit is {MAX_SETTINGS}, so split it")
    each = _count(dict(common)) + sum(max(map(_count, values)) for values in grid.values())
    if size * each > MAX_BODY_VALUES:
        raise InputError(f"written out, the grid has over {MAX_BODY_VALUES} values; split it")


def _count(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))


def _validated(fields: Mapping[str, Any], label: str) -> Setting:
    try:
        return Setting.model_validate({**fields, "label": label})
    except ValidationError as error:
        raise InputError(f"the setting {label}: {explain(error.errors())}") from error


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_shown, value)) or "none"
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)
