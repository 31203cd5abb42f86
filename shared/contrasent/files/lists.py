"""Reading sentences and words: plain text, one entry a line."""

import re
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.files.text import decode, read_bytes

TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".json", ".jsonl")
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


def read_words(path: Path) -> list[str]:
    lines = _read_lines(path)
    for number, line in lines.items():
        if len(line.split()) > 1:
            raise InputError(f"line {number} of {path} holds white space; give one word a line")
    return list(lines.values())


def numbered_lines(path: Path) -> dict[int, str]:
    """The lines that are not blank, by number."""
    text = decode(read_bytes(path), str(path))
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = {number: line.strip() for number, line in numbered if line.strip()}
    if not lines:
        raise InputError(f"{path} is empty; write one entry a line")
    return lines


def _read_lines(path: Path) -> dict[int, str]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{path} is a {path.suffix} file, whose columns are not read; {_REMEDY}")
    lines = numbered_lines(path)
    for number, line in lines.items():
        if "\t" in line:
            raise InputError(f"line {number} of {path} has a tab, as a table would; {_REMEDY}")
        if len(line.splitlines()) > 1:
            raise InputError(
                f"line {number} of {path} has a soft line break or a page break after "
                f"{line.splitlines()[0][-20:]!r}; put a space or a new line there"
            )
    return lines
