"""The file of a response map: safetensors, with one JSON document as its metadata."""

import json
from typing import Literal

import numpy as np
import safetensors.numpy
from pydantic import Field, ValidationError

from contrasent.core.errors import InputError
from contrasent.core.materials import ResponseMap
from contrasent.core.protocols import Family, Pooling
from contrasent.schema import Output, explain

FORMAT = 1
_KEY = "contrasent"
_TENSORS = ("centre", "weights", "means")
_REMEDY = "make one with `contrasent encode`"


class _Description(Output):
    format: Literal[1] = 1
    model: str
    revision: str
    family: Family
    layer: int = Field(ge=1)
    pooling: Pooling
    responses: tuple[str, ...] = Field(min_length=1)
    fitted_on: tuple[str, ...] | None = None
    start: str | None = None


def dump_map(fitted: ResponseMap) -> bytes:
    description = _Description.model_validate(fitted, from_attributes=True)
    tensors = {name: np.ascontiguousarray(getattr(fitted, name), np.float32) for name in _TENSORS}
    return safetensors.numpy.save(tensors, {_KEY: description.model_dump_json(exclude_none=True)})


def parse_map(data: bytes, name: str) -> ResponseMap:
    try:
        tensors = safetensors.numpy.load(data)
        # The library gives metadata only for a path. The header follows its own length.
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        given = json.loads(header["__metadata__"][_KEY])
        newer = given["format"] > FORMAT
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a response map, or not a whole one; {_REMEDY}") from error
    if newer:
        raise InputError(f"a newer contrasent wrote {name} (format {given['format']}); upgrade")
    try:
        description = _Description.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{name} is damaged ({explain(error.errors())}); {_REMEDY}") from error

    count, units = len(description.responses), np.size(tensors.get("centre", ()))
    for tensor, shape in zip(_TENSORS, [(units,), (units, count), (count,)], strict=True):
        values = tensors.get(tensor)
        if values is None or values.shape != shape or not np.isfinite(values).all():
            raise InputError(f"{name} is damaged in its {tensor}; {_REMEDY}")
    fields = description.model_dump(exclude={"format"})
    fields.update((tensor, tensors[tensor]) for tensor in _TENSORS)
    return ResponseMap(**fields)
