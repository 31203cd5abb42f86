"""Telling a file's format, by its content first."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from contrasent.core.errors import InputError
from contrasent.io.grids.delimited import delimited_grid, plain_grid
from contrasent.io.grids.grid import HEADER_WITHIN, Grid
from contrasent.io.grids.ibex import ibex_grid, is_ibex
from contrasent.io.grids.qualtrics import unlabelled
from contrasent.io.grids.records import json_grid
from contrasent.io.layout import Layout
from contrasent.io.limits import MAX_LINES, WORD_LIST, Limit
from contrasent.io.text import decode

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ","}

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON = re.compile(r'\s*+((\[\s*)?\{\s*"|\[\s*"[^"]*"\s*(,\s*"|\]\s*$))')
# How R's write.table begins: quoted names with spaces between, or one above a row's number.
_SPACED_BY_R = re.compile(r'"[\w. ]*\w"(( "[\w. ]*\w")+[\r\n]|[\r\n]+"\d+" )')
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file, or has a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}


def grids_of(
    data: bytes,
    name: str,
    layout: Layout,
    limit: Limit,
    suits: Callable[[Grid], object] = lambda _: True,
) -> list[Grid]:
    """Each sheet of a workbook, or a text under each separator in turn, with its lines last.

    A text is read to its end only under a separator with which its top `suits`.
    """
    limit.require_size(data, name)
    for mark, what in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise InputError(f"{name} is {what}; save it as xlsx, CSV or plain text")
    # Empty cells take no room in a file, so a small one must not stand for a vast table.
    limit = replace(limit, cells=min(limit.cells, max(WORD_LIST.cells, 2 * len(data))))
    if data.startswith(b"PK\3\4"):
        from contrasent.io.grids.workbooks import sheets_of  # slow to import, and seldom needed

        return list(map(unlabelled, sheets_of(data, name, layout.sheet, limit)))
    if layout.sheet is not None:
        raise InputError(f"{name} is no workbook, so it has no sheets; drop --sheet")
    text = decode(data, name).rstrip("\x1a")  # with which DOS programs end a file
    if "\0" in text:
        raise InputError(f"{name} is not text that can be read; save it as UTF-8")
    if "\u200b" in text:  # a line pasted from the web only looks empty
        text = re.sub(r"\u200b+(?![^\r\n])", "", text)
    if text.startswith("```"):  # as it was copied from Markdown
        text = re.sub(r"\A```\w*|```\s*\Z", "", text)
    is_json = _JSON.match(text) or PurePath(name).suffix.lower() in _JSON_SUFFIXES
    if is_json and layout.separator is None:
        return [json_grid(text, name, limit)]
    # A spreadsheet may save a million empty rows at the end.
    text = text[: text.find("\n", len(text.rstrip(",;\t\r\n ")) + 10_000) + 1 or None]
    _require_few_lines(text, name, limit)
    return list(map(unlabelled, _of_text(text, name, layout, limit, suits)))


def _of_text(
    text: str, name: str, layout: Layout, limit: Limit, suits: Callable[[Grid], object]
) -> Iterator[Grid]:
    if layout.separator == "none":
        yield plain_grid(text, name, limit)
    elif is_ibex(text):
        yield ibex_grid(text, name, limit)
    elif layout.separator is not None:
        yield delimited_grid(text, name, SEPARATORS[layout.separator], limit)
    elif _SPACED_BY_R.match(text):
        yield delimited_grid(text, name, " ", limit)
    else:
        separators = [mark for mark in SEPARATORS.values() if mark == "\t" or mark in text]
        readers = [partial(delimited_grid, text, name, separator) for separator in separators]
        for read in [*readers, partial(plain_grid, text, name)]:
            top = read(replace(limit, rows=0))
            yield read(limit) if top.fault and suits(replace(top, fault="")) else top


def _require_few_lines(text: str, name: str, limit: Limit) -> None:
    if text.count("\n" if "\n" in text else "\r") > MAX_LINES + HEADER_WITHIN:
        raise InputError(limit.too_many(name))
    for start in range(0, len(text) - limit.row_length, limit.row_length):
        stretch = text[start : start + 2 * limit.row_length]
        if "\n" not in stretch and "\r" not in stretch:
            number = max(text.count(end, 0, start) for end in "\r\n") + 1
            raise InputError(limit.too_long(number, name))
