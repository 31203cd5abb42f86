"""Telling a file's format, by its content first."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from contrasent.core.errors import InputError
from contrasent.files.grids.delimited import delimited_grid
from contrasent.files.grids.grid import Grid
from contrasent.files.grids.records import json_grid
from contrasent.files.grids.workbooks import chosen_sheets, sheets_of
from contrasent.files.layout import Layout
from contrasent.files.text import decode

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ","}

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
# How R's write.table begins: quoted names with spaces between, or one above a row's number.
_SPACED_BY_R = re.compile(r'"[\w. ]*\w"(( "[\w. ]*\w")+[\r\n]|[\r\n]+"\d+" )')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or has a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}


def grids_of(data: bytes, name: str, layout: Layout) -> Iterator[Grid]:
    """Each sheet of a workbook, or a text under each separator in turn."""
    for mark, what in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise InputError(f"{name} is {what}; save it as xlsx, CSV or plain text")
    if data.startswith(b"PK\3\4"):
        yield from chosen_sheets(sheets_of(data, name), name, layout.sheet)
        return
    if layout.sheet is not None:
        raise InputError(f"{name} is no workbook, so it has no sheets; drop --sheet")
    text = text_of(data, name)
    if layout.separator == "none":
        yield lines_of(text)
    elif layout.separator is not None:
        yield delimited_grid(text, name, SEPARATORS[layout.separator])
    elif re.match(r'\s*((\[\s*)?\{\s*"|\[\s*"[^"]*"\s*(,\s*"|\]\s*$))', text) or (
        PurePath(name).suffix.lower() in _JSON_SUFFIXES
    ):
        yield json_grid(text, name)
    elif _SPACED_BY_R.match(text):
        yield delimited_grid(text, name, " ")
    else:
        yield from (delimited_grid(text, name, separator) for separator in SEPARATORS.values())


def text_of(data: bytes, name: str) -> str:
    text = decode(data, name).rstrip("\x1a")  # with which DOS programs end a file
    return re.sub(r"\u200b+(?![^\r\n])", "", text)  # a line pasted from the web only looks empty


def lines_of(text: str) -> Grid:
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return Grid("lines", {number: [line.strip()] for number, line in lines if line.strip()})
