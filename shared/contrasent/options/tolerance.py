"""How far the distributions behind a returned score may be from the exact ones."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from contrasent.core.limits import MAX_VOCABULARY_SIZE
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE
from contrasent.options import Group

DEFAULT_TOLERANCE = 5e-4
_LOOSEST_DEFAULT = 0.1
_SIZE = TypeAdapter(int)


class Tolerance(Group):
    TOPIC = "Objective"
    tolerance: float = Field(DEFAULT_TOLERANCE, ge=0, lt=1)
    """Read the distributions behind a result within this total variation, or within any finer
    screening; 0 is exact. A search's default grows with a vocabulary of over 3,000, up to 0.1."""


class SearchTolerance(Tolerance):
    """A search must score its seed and its result within its time, whatever the vocabulary."""

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        size = min(max(DEFAULT_VOCABULARY_SIZE, _vocabulary_size(given)), MAX_VOCABULARY_SIZE)
        usual = min(_LOOSEST_DEFAULT, DEFAULT_TOLERANCE * (size / DEFAULT_VOCABULARY_SIZE) ** 2)
        return {"tolerance": float(f"{usual:.3g}")} | given


def error_bound(fields: Mapping[str, Any]) -> float:
    """Under a job's fields, and any setting's. A stored job that has no tolerance was exact."""
    return float(min(fields.get("tolerance", 0), fields.get("screening", 1)))


def _vocabulary_size(given: Mapping[str, Any]) -> int:
    """Of fields that are not yet validated. A bad one is left for its field to refuse."""
    with suppress(TypeError, ValidationError):
        words = given.get("vocabulary")
        return _SIZE.validate_python(given.get("vocabulary_size")) if words is None else len(words)
    return 0
