"""Reading a corpus: plain text, or a column of a table. Its job judges each sentence."""

from pathlib import Path
from typing import NamedTuple

from contrasent.core.errors import InputError
from contrasent.files.lists import TABLE_SUFFIXES, numbered_lines
from contrasent.files.tables import parse_table
from contrasent.files.text import read_bytes

_REMEDY = "name the sentences' column of a CSV, TSV or xlsx file with --column, or give plain text"


class Entry(NamedTuple):
    text: str
    origin: str  # such as "line 14 of corpus.txt"


def read_corpus(path: Path, column: str | None) -> list[Entry]:
    if column is not None:
        table = parse_table(read_bytes(path), str(path), [column])
        place = table.place(column)
        return [Entry(row[place], f"row {n} of {path}") for n, row in table.rows.items()]
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{path} is a {path.suffix} file; {_REMEDY}")
    lines = numbered_lines(path)
    if 2 * sum("\t" in line for line in lines.values()) > len(lines):
        raise InputError(f"most lines of {path} have a tab, as a table's would; {_REMEDY}")
    return [Entry(line, f"line {n} of {path}") for n, line in lines.items()]
