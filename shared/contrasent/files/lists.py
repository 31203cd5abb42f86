"""Reading sentences and vocabularies: plain text, one entry a line."""

import json
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary

_TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".json", ".jsonl")
_REMEDY = "save it as plain UTF-8 text, one entry a line"


def read_sentences(path: Path) -> list[str]:
    lines = _read_lines(path)
    for number, line in lines.items():
        Sentence.parse(line, f"line {number} of {path}")
    return list(lines.values())


def read_vocabulary(path: Path) -> list[str]:
    lines = _read_lines(path)
    words = list(lines.values())
    try:
        Vocabulary.of(words, [f"line {number}" for number in lines])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return words


def _read_lines(path: Path) -> dict[int, str]:
    """The lines that are not blank, by number. The path `-` is standard input."""
    if path.suffix.lower() in _TABLES:
        raise InputError(f"{path} is a {path.suffix} file, whose columns are not read; {_REMEDY}")
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    text = unicodedata.normalize("NFC", _decode(data, path)).replace("\N{BYTE ORDER MARK}", "")
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = {number: line.strip() for number, line in numbered if line.strip()}
    if not lines:
        raise InputError(f"{path} is empty; write one entry a line")
    for number, line in lines.items():
        if "\t" in line:
            raise InputError(f"line {number} of {path} has a tab, as a table would; {_REMEDY}")
        if len(line.splitlines()) > 1:
            raise InputError(
                f"line {number} of {path} has a soft line break or a page break after "
                f"{line.splitlines()[0][-20:]!r}; put a space or a new line there"
            )
    return lines


def _decode(data: bytes, path: Path) -> str:
    """By rule: statistical detectors garble short files, such as "the £5" in valid UTF-8."""
    encoding = json.detect_encoding(data)  # UTF-8, 16 or 32, by a byte order mark or zero bytes
    with suppress(UnicodeDecodeError):
        return data.decode(encoding)
    # Read as Windows-1252, a damaged UTF-8 file would have all its accents garbled.
    if encoding == "utf-8" and not re.search(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]", data):
        with suppress(UnicodeDecodeError):
            return data.decode("cp1252")
    raise InputError(f"{path} is not text in one of UTF-8, UTF-16 and Windows-1252; {_REMEDY}")
