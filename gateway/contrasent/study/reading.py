"""Reading contrasent's own documents back: results, stimulus sets and manifests."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from contrasent.core.errors import InputError
from contrasent.io.text import decode, read_bytes
from contrasent.schema import explain
from contrasent.schemas.results import Results
from contrasent.study.stimuli.documents import Manifest, StimulusSet

T = TypeVar("T", bound=BaseModel)

_FORMAT = 1
_RESULTS = "a job's results", "what a job, such as `synthesize` or `dream`, wrote with --output"
_SET = "a stimulus set", "what `select` wrote with --output, or the manifest of its export"


def read_results(path: Path) -> Results:
    return _validated(Results, _load(read_bytes(path), path, _RESULTS), path, _RESULTS)


def read_set(path: Path) -> StimulusSet | Manifest:
    return _set_in(_load(read_bytes(path), path, _SET), path)


def parse_results_or_set(content: bytes, path: Path) -> Results | StimulusSet:
    given = _load(content, path, _RESULTS)
    if given.keys() & {"set", "pool"}:
        return set_of(_set_in(given, path))
    return _validated(Results, given, path, _RESULTS)


def set_of(document: StimulusSet | Manifest) -> StimulusSet:
    return document.set if isinstance(document, Manifest) else document


def _set_in(given: dict[str, Any], path: Path) -> StimulusSet | Manifest:
    if "set" in given:
        return _validated(Manifest, given, path, _SET)
    return _validated(StimulusSet, given, path, _SET)


def _load(content: bytes, path: Path, wanted: tuple[str, str]) -> dict[str, Any]:
    try:
        given = json.loads(decode(content, str(path)))
    except (ValueError, RecursionError) as error:
        raise _other(path, wanted, "it is not JSON") from error
    if not isinstance(given, dict):
        raise _other(path, wanted, "it is not a JSON object")
    if isinstance(given.get("format"), int) and given["format"] > _FORMAT:
        raise InputError(f"a newer contrasent wrote {path} (format {given['format']}); upgrade")
    return given


def _validated(schema: type[T], given: dict[str, Any], path: Path, wanted: tuple[str, str]) -> T:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        raise _other(path, wanted, explain(error.errors()[:1])) from error


def _other(path: Path, wanted: tuple[str, str], cause: str) -> InputError:
    return InputError(f"{path} does not hold {wanted[0]} ({cause}); give {wanted[1]}")
