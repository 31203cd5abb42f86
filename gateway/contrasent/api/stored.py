"""Reading back the documents that calls have saved."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from contrasent.core.errors import InputError
from contrasent.io.text import File, decode, read_bytes
from contrasent.schema import explain
from contrasent.tasks.task import Results

RESULTS = "a job's results", "what a job, such as `synthesize` or `dream`, wrote with `output`"
_FORMAT = 1


def read_results(file: File) -> Results:
    with opened(read_bytes(file), file, *RESULTS) as given:
        return Results.model_validate(given)


@contextmanager
def opened(content: bytes, file: File, wanted: str, remedy: str) -> Iterator[dict[str, Any]]:
    """Its JSON. If that, or validating it, fails, the error says what the file should be."""

    def other(cause: str) -> InputError:
        return InputError(f"{file} does not hold {wanted} ({cause}); give {remedy}")

    try:
        given = json.loads(decode(content, str(file)))
    except (ValueError, RecursionError) as error:
        raise other("it is not JSON") from error
    if not isinstance(given, dict):
        raise other("it is not a JSON object")
    if isinstance(given.get("format"), int) and given["format"] > _FORMAT:
        raise InputError(f"a newer contrasent wrote {file} (format {given['format']}); upgrade")
    try:
        yield given
    except ValidationError as error:
        raise other(explain(error.errors()[:1])) from error
