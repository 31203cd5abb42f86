"""Files as other programs save them."""

import csv
import io
import json
from itertools import zip_longest
from pathlib import Path

import openpyxl

from contrasent.io.lists import read_sentences
from contrasent.io.text import InMemory, Layout

FAULTS = Path(__file__).parents[1] / "data" / "faults"
TWO = "old,new,rt1\nHe hath gone.,He has gone.,5\nThou art so.,You are so.,7"


def delimited(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def read(name, content, reader=read_sentences, **layout):
    data = content if isinstance(content, bytes) else content.encode()
    return reader(InMemory(name, data), Layout(**layout))


def json_lines(values):
    return "\n".join(map(json.dumps, values))


def workbook(*sheets, about=True, titles=()):
    """By default these sheets' rows follow a sheet that holds no data."""
    book, content = openpyxl.Workbook(), io.BytesIO()
    if about:
        book.active.append(["About these data"])
    for rows, title in zip_longest(sheets, titles):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()
