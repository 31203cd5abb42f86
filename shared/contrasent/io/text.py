"""From a path to bytes, and from bytes to text."""

import sys
import unicodedata
from pathlib import Path

from contrasent.core.errors import InputError


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The path `-` is standard input. Of a file with over `most` bytes, one more is read."""
    size = -1 if most is None else most + 1
    try:
        if str(path) == "-":
            return sys.stdin.buffer.read(size)
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error


def decode(data: bytes, name: str) -> str:
    """With accents composed, and without byte order marks."""
    import ftfy  # slow to import

    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is damaged text; save it again as UTF-8") from error
    return unicodedata.normalize("NFC", text).replace("\N{BYTE ORDER MARK}", "")
