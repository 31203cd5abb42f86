"""The exports of Qualtrics, with its header of several rows, and of Ibex, with a row an event."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from urllib.parse import unquote

from contrasent.core.columns import squashed
from contrasent.core.errors import InputError
from contrasent.io.tables import Grid, Rows, Table, first_of, grid_of, listed
from contrasent.io.text import MAX_LINES, Limit, lines_in

Event = dict[str, str]

UNANSWERED = "-99"  # to a question that was seen in Qualtrics
_GATEWAYS = ["subject", "subject_status"]  # under this header, a participant can type anything
_PREVIEW = re.compile(r".*Preview.*|Survey Test|1|2|9|17", re.DOTALL)  # a status's label or code
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:[^}]*\}""")
_NUMBERED = re.compile(r"V\d+")  # the legacy format names its own columns in their labels only
_OWN_COLUMNS = {
    *("responseid", "responseset", "startdate", "enddate", "recordeddate", "ipaddress"),
    *("durationinseconds", "distributionchannel", "userlanguage"),
}

_FORMATS = re.compile(r"# (Columns below this comment|The lines below this comment are in groups)")
_NAME = re.compile(r"#\s+(?:Col\. )?(\d+)[.:] (.+?)\.?")
_ITEM = ("Order number of item", "Item number")
_BOUNDS = ("_Trial_", "_Header_", "_Footer_")  # their Value is Start or End, and nobody's answer
_ANSWERS = ("Choice", "Selection", "PressedKey", "Final")  # as the Parameter of an event


def unlabelled(grid: Grid) -> Grid:
    """Qualtrics has labels under the names, and as a rule import ids. Joined exports repeat all."""
    top = grid.top
    if next(iter(top.values()), [])[:2] == _GATEWAYS:
        return grid
    labelled = [(n, under) for n, under in pairwise(top) if _are_labels(top[n], top[under])]
    ids = next((n for n, cells in enumerate(top.values()) if _are_ids(cells)), 0)
    labelled = labelled or list(pairwise(top))[:ids][-2:]  # the two above the ids, or one and them
    if not labelled:
        return grid
    number, under = labelled[0]
    names, second = top[number], top[under]
    labels = [] if _are_ids(second) else [*second, *[""] * (len(names) - len(second))]
    columns = zip(names, labels or names, strict=False)
    header = [label if _NUMBERED.fullmatch(name) else name for name, label in columns]
    extra = {n for n, row in grid.rows.items() if row in (names, second) or _are_ids(row)}
    rows = grid.without({n for n in extra if n > number}).rows | {number: header}
    return replace(grid, rows=rows, header_row=number, labels=labels)


def without_previews(table: Table) -> Table:
    """They are the experimenter's own, so they are read only where there is nothing else."""
    if "Status" not in table.header or "responseid" not in map(squashed, table.header):
        return table
    statuses = table.cells(table.header.index("Status"))
    previews = {n: table.origin(n) for n, status in statuses.items() if _PREVIEW.fullmatch(status)}
    if len(previews) in (0, len(table.rows)):
        return table
    told = f"the survey's previews and tests were skipped: {first_of(previews.values())}"
    return table.without(previews).warning(told)


def is_ibex(text: str) -> bool:
    return text.lstrip()[:1] == "#" and _FORMATS.search(text, 0, 10_000) is not None


def ibex_grid(text: str, name: str, limit: Limit) -> Grid:
    """The columns that the comments name, in every block, are a header in row 0."""
    limit = replace(limit, rows=MAX_LINES)  # it is on entries, and an entry has many events
    return grid_of(_ibex_rows(text, name), name, "ibex", limit, header_row=0)


def session_of(cells: Sequence[str]) -> str:
    """When an event's results came, and from where: people in one lab share an address."""
    return " ".join(cells[:2])


def by_trial(table: Table, shown: Sequence[int], answer: int | None = None) -> Table:
    """Of each trial's events that show the same, the one with its answer. Other tables stay."""
    if table.form != "ibex":
        return table
    events = {n: dict(zip(table.header, row, strict=True)) for n, row in table.rows.items()}
    texts = {n: [row[place] for place in shown] for n, row in table.rows.items()}
    answering = {n for n, event in events.items() if event.get("Parameter") in _ANSWERS}
    showing, kept = [n for n in events if any(texts[n])], {}
    for _, group in groupby(showing, lambda n: (_trial_of(n, events[n]), texts[n])):
        trial = list(group)
        own = [n for n in trial if n in answering] or trial
        if answer is not None:
            own = _that_count([n for n in own if table.rows[n][answer]], events) or own
            if len(given := dict.fromkeys(table.rows[n][answer] for n in own)) > 1:
                cause = f"the trial in {table.origin(own[0])} has the answers {listed(given)}"
                remedy = "say which events count with `where`, as in PennElementName=choice"
                raise InputError(f"{cause}; {remedy}")
        row = kept[own[-1]] = table.rows[own[-1]].copy()
        is_idle = answering and own[-1] not in answering  # a click on Next, say
        if is_idle and answer is not None and table.header[answer] == "Value":
            row[answer] = ""
    return replace(table, rows=kept)


def _are_ids(cells: list[str]) -> bool:
    return _IMPORT_ID.fullmatch(next(filter(None, cells), "")) is not None


def _are_labels(names: list[str], cells: list[str]) -> bool:
    return any(
        key in _OWN_COLUMNS and (squashed(name) == key or _NUMBERED.fullmatch(name))
        for name, key in zip(names[:50], map(squashed, cells), strict=False)
    )


def _ibex_rows(text: str, name: str) -> Rows:
    """An event has what the rest of its trial agree on, such as the sentence that was judged."""
    comments = (_NAME.fullmatch(line.strip()) for line in lines_in(text) if line[0] == "#")
    header = list(dict.fromkeys(found[2] for found in comments if found))
    yield 0, header
    for _, group in groupby(_events(text, name), lambda numbered: _trial_of(*numbered)):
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
            names = formats[turn % len(formats)] if formats else {}
            turn += 1
            yield number, _event(names, line.split(","), f"row {number} of {name}")


def _event(names: dict[int, str], cells: list[str], origin: str) -> Event:
    event: Event = {}
    for place, cell in enumerate(cells, 1):
        if cell and place not in names:
            cause = f"{origin} has {len(cells)} cells, and the comments above it name {len(names)}"
            raise InputError(f"{cause}; give the results as they were downloaded")
        if place in names and not event.get(names[place]):
            event[names[place]] = "" if cell == "NULL" else unquote(cell).strip()
    if event.get("Parameter") in _BOUNDS and "Value" in event:
        event["Value"] = ""
    return event


def _trial_of(number: int, event: Event) -> tuple[str, str]:
    item = next((event[key] for key in _ITEM if key in event), str(number))
    return session_of(list(event.values())), item


def _that_count(numbers: Sequence[int], events: Mapping[int, Event]) -> list[int]:
    """A choice replaces an earlier one on its scale, and Enter only sends an answer."""
    last: dict[object, int] = {}
    for number in numbers:
        kind, value = events[number].get("Parameter"), events[number].get("Value", "")
        if (kind, value.casefold()) != ("PressedKey", "enter"):
            is_choice = kind in ("Choice", "Selection")
            last[events[number].get("PennElementName", number) if is_choice else number] = number
    return sorted(last.values()) or list(numbers)
