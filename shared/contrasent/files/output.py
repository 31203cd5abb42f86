"""Writing a result file."""

import os
import tempfile
from pathlib import Path

from contrasent.core.errors import InputError


def check_output(path: Path) -> None:
    """Refuse a path that cannot take the result, before hours are spent on making it."""
    if path.suffix.lower() != ".json":
        raise InputError(f"results are written as JSON; end the name {path} with .json")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_output(path: Path, text: str) -> None:
    """Replace the file whole, so that a failure leaves any earlier one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror}; choose another folder")
