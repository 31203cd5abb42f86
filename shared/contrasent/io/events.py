"""From Ibex's rows, which are events, to a row a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from contrasent.core.errors import InputError
from contrasent.io.grids.ibex import Event, trial_of
from contrasent.io.tables import Table, listed

_ANSWERS = ("Choice", "Selection", "PressedKey", "Final")  # as the Parameter of an event


def by_trial(table: Table, shown: Sequence[int], answer: int | None = None) -> Table:
    """Of each trial's events that show the same, the one with its answer. Other tables stay."""
    if table.form != "ibex":
        return table
    events = {n: dict(zip(table.header, row, strict=True)) for n, row in table.rows.items()}
    showing = (n for n, row in table.rows.items() if any(row[place] for place in shown))
    kept = {}
    has_answers = any(event.get("Parameter") in _ANSWERS for event in events.values())
    for _, group in groupby(
        showing, lambda n: (trial_of(n, events[n]), [table.rows[n][place] for place in shown])
    ):
        trial = list(group)
        own = [n for n in trial if events[n].get("Parameter") in _ANSWERS] or trial
        if answer is not None:
            own = _that_count([n for n in own if table.rows[n][answer]], events) or own
            if len(given := dict.fromkeys(table.rows[n][answer] for n in own)) > 1:
                raise InputError(
                    f"the trial in {table.origin(own[0])} has the answers {listed(given)}; "
                    "say which events count, as in --where PennElementName=choice"
                )
        event = events[own[-1]]
        is_idle = has_answers and event.get("Parameter") not in _ANSWERS  # a click on Next, say
        kept[own[-1]] = [
            "" if is_idle and place == answer and table.header[place] == "Value" else cell
            for place, cell in enumerate(table.rows[own[-1]])
        ]
    return replace(table, rows=kept)


def _that_count(numbers: Sequence[int], events: Mapping[int, Event]) -> list[int]:
    """A choice replaces an earlier one on its scale, and Enter only sends an answer."""
    last: dict[object, int] = {}
    for number in numbers:
        kind, value = events[number].get("Parameter"), events[number].get("Value", "")
        if (kind, value.casefold()) != ("PressedKey", "enter"):
            is_choice = kind in ("Choice", "Selection")
            last[events[number].get("PennElementName", number) if is_choice else number] = number
    return sorted(last.values()) or list(numbers)
