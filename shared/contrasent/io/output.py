"""Writing a result file, or a folder of them."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from contrasent.core.errors import InputError


def check_output(path: Path, noun: str, *suffixes: str) -> None:
    """Refuse a path that cannot take the result, before hours are spent on making it."""
    if path.suffix.lower() not in suffixes:
        formats = " or ".join(suffix[1:].upper() for suffix in suffixes)
        raise InputError(
            f"{noun} are written as {formats}; end the name {path} with {' or '.join(suffixes)}"
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_output(path: Path, content: bytes) -> None:
    """Replace the file whole, so that a failure leaves any earlier one as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror}; choose another folder")


def check_folder(path: Path) -> None:
    """Files of an earlier export could be mistaken for this one's, or be the user's by now."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists, and is no empty folder; remove it, or name a new one")


def write_folder(path: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        try:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _unwritable(path, error) from error
        write_output(path / name, content)
