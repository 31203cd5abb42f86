"""The results of Ibex and PCIbex: a row an event, under comments that name the columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from urllib.parse import unquote

from contrasent.core.errors import InputError
from contrasent.io.grids.delimited import lines_in
from contrasent.io.grids.grid import Grid, collected
from contrasent.io.limits import MAX_LINES, Limit

_FORMATS = re.compile(r"# (Columns below this comment|The lines below this comment are in groups)")
_NAME = re.compile(r"#\s+(?:Col\. )?(\d+)[.:] (.+?)\.?")
_ITEM = ("Order number of item", "Item number")
_BOUNDS = ("_Trial_", "_Header_", "_Footer_")  # their Value is Start or End, and nobody's answer

Event = dict[str, str]


def is_ibex(text: str) -> bool:
    return text.lstrip()[:1] == "#" and _FORMATS.search(text, 0, 10_000) is not None


def ibex_grid(text: str, name: str, limit: Limit) -> Grid:
    """Every block's columns are a header, in row 0."""
    header = list(dict.fromkeys(column for line in lines_in(text) if (column := _name_in(line))))
    rows = _rows(header, _events(text, name))
    # The limit is on entries, and an entry has many events.
    return Grid("ibex", *collected(rows, name, replace(limit, rows=MAX_LINES)), header=0)


def session_of(event: Mapping[str, str]) -> str:
    """When the results came, and from where: people in one lab share an address."""
    return " ".join(list(event.values())[:2])


def trial_of(number: int, event: Mapping[str, str]) -> tuple[str, str]:
    return session_of(event), next((event[key] for key in _ITEM if key in event), str(number))


def _rows(
    header: list[str], events: Iterator[tuple[int, Event]]
) -> Iterator[tuple[int, list[str]]]:
    """An event has what the rest of its trial agree on, such as the sentence that was judged."""
    yield 0, header
    for _, group in groupby(events, lambda numbered: trial_of(*numbered)):
        trial = dict(group)
        values = {key: {own[key] for own in trial.values() if key in own} for key in header}
        agreed = {key: min(given) if len(given) == 1 else "" for key, given in values.items()}
        for number, event in trial.items():
            yield number, list((agreed | event).values())


def _events(text: str, name: str) -> Iterator[tuple[int, Event]]:
    formats: list[dict[int, str]] = [{}]  # that the lines take in turn
    turn = 0
    for number, line in enumerate(map(str.strip, lines_in(text)), 1):
        if found := _FORMATS.match(line):
            formats, turn = [{}] if found[1].startswith("Columns") else [], 0
        elif re.match(r"# Line \d+:", line):
            formats.append({})
        elif formats and (found := _NAME.fullmatch(line)):
            formats[-1][int(found[1])] = found[2]  # PCIbex names only those that have changed
        elif line and not line.startswith("#"):
            names, cells = formats[turn % len(formats)] if formats else {}, line.split(",")
            if any(cell and place not in names for place, cell in enumerate(cells, 1)):
                raise InputError(
                    f"row {number} of {name} has {len(cells)} cells, and the comments above it "
                    f"name {len(names)}; give the results as they were downloaded"
                )
            turn += 1
            yield number, _event(names, cells)


def _event(names: dict[int, str], cells: list[str]) -> Event:
    event: Event = {}
    for place, cell in enumerate(cells, 1):
        if place in names and not event.get(names[place]):
            event[names[place]] = "" if cell == "NULL" else unquote(cell).strip()
    if event.get("Parameter") in _BOUNDS and "Value" in event:
        event["Value"] = ""
    return event


def _name_in(line: str) -> str:
    return found[2] if line[0] == "#" and (found := _NAME.fullmatch(line.strip())) else ""
