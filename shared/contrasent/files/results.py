"""Reading a results document back."""

from pathlib import Path

from pydantic import ValidationError

from contrasent.core.errors import InputError
from contrasent.files.text import decode, read_bytes
from contrasent.schemas.base import explain
from contrasent.schemas.results import Results


def read_results(path: Path) -> Results:
    try:
        return Results.model_validate_json(decode(read_bytes(path), str(path)))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it is not JSON" if first["type"] == "json_invalid" else explain([first])
        raise InputError(
            f"{path} does not hold a job's results ({cause}); "
            "give what a job, such as `synthesize` or `dream`, wrote with --output"
        ) from error
