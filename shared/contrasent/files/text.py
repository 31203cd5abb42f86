"""From a path to bytes, and from bytes to text."""

import json
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

from contrasent.core.errors import InputError

# Accents and quotes that Windows-1252 would garble: those of damaged UTF-8, and of Mac Roman.
_NOT_WINDOWS = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]|[a-z][\x8e\xd5]")


def read_bytes(path: Path) -> bytes:
    """The path `-` is standard input."""
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error


def decode(data: bytes, name: str) -> str:
    """With accents composed, and without byte order marks."""
    return unicodedata.normalize("NFC", _decode(data, name)).replace("\N{BYTE ORDER MARK}", "")


def _decode(data: bytes, name: str) -> str:
    """By rule: statistical detectors garble short files, such as "the £5" in valid UTF-8."""
    encoding = json.detect_encoding(data)  # UTF-8, 16 or 32, by a byte order mark or zero bytes
    with suppress(UnicodeDecodeError):
        return data.decode(encoding)
    if encoding == "utf-8" and not _NOT_WINDOWS.search(data):
        with suppress(UnicodeDecodeError):
            return data.decode("cp1252")
    raise InputError(
        f"{name} is not text in one of UTF-8, UTF-16 and Windows-1252; save it as plain UTF-8 text"
    )
