"""A user's file: its bytes and text, how much it may hold, and what the user says of its form."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_BODY_BYTES, MAX_SENTENCES, MAX_VOCABULARY_SIZE

Separator = Literal["comma", "semicolon", "tab", "none"]
Decimal = Literal["point", "comma"]

MIB = 2**20
MAX_LINES = 500_000  # of any text
_OPTIONS = {name: name for name in ("column", "sheet", "header", "separator", "as_typed")}
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class InMemory:
    """A file that is not on disk. Its name is for messages, and its suffix may tell the format."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


File = Path | InMemory


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What is None is found out. `options` names the settings that the user has for this file."""

    column: str | None = None
    sheet: str | None = None
    header: bool | None = None
    separator: Separator | None = None
    decimal: Decimal | None = None
    as_typed: bool = False
    options: dict[str, str] = field(default_factory=_OPTIONS.copy)

    def remedy(self, setting: str, with_option: str, in_file: str = "") -> str:
        """`with_option` has {} for the option's name. `in_file` is for a user who has none."""
        return with_option.format(self.options[setting]) if setting in self.options else in_file


NO_OPTIONS = Layout(options={})


@dataclass(frozen=True)
class Limit:
    """A file that holds more is refused before the rest of it is read."""

    rows: int
    of: str  # what the rows are, and what to do about too many
    unpacked: int  # bytes of a workbook's XML
    size: int = MAX_BODY_BYTES
    columns: int = 1000
    cells: int = 3_000_000
    row_length: int = 200_000  # characters

    def exceeded(self, cause: str) -> InputError:
        return InputError(f"{cause}; the limit is {self.rows:,} {self.of}")

    def too_many(self, name: str) -> InputError:
        return self.exceeded(f"{name} has over {self.rows:,} rows")

    def too_long(self, row: int, name: str) -> InputError:
        return InputError(f"row {row} of {name} has over {self.row_length:,} characters; split it")


SENTENCE_LIST = Limit(
    MAX_SENTENCES, "sentences a job, so give it in parts", 10 * MIB, cells=1_500_000
)
PASSAGES = replace(SENTENCE_LIST, row_length=1_000_000)
CONTROLS = Limit(100_000, "natural sentences, so give a sample", 80 * MIB)
WORD_LIST = Limit(MAX_VOCABULARY_SIZE, "words, so keep the most frequent", 80 * MIB)
LEXICON = Limit(300_000, "words, so keep the most frequent", 80 * MIB)
DATA = Limit(
    MAX_LINES,
    "rows a file, so split it",
    unpacked=400 * MIB,
    size=200 * MIB,
    columns=100_000,
    cells=30_000_000,
    row_length=4_000_000,
)


def read_bytes(file: File, most: int | None = None) -> bytes:
    """The path `-` is standard input. Of a file with over `most` bytes, one more is read."""
    size = None if most is None else most + 1
    if isinstance(file, InMemory):
        return file.content[:size]
    try:
        if str(file) == "-":
            return sys.stdin.buffer.read(size or -1)
        with file.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}; check the path") from error


def decode(data: bytes, name: str) -> str:
    """With accents composed, and without byte order marks."""
    import ftfy  # slow to import

    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is damaged text; save it again as UTF-8") from error
    return unicodedata.normalize("NFC", text).replace("\N{BYTE ORDER MARK}", "")


def lines_in(text: str) -> Iterator[str]:
    """With their ends, and without a copy of the whole text."""
    return map(re.Match.group, _LINE.finditer(text))
