"""Finding the trials in a file, and their columns, whichever program wrote it."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from contrasent.core.errors import InputError
from contrasent.io.events import by_trial
from contrasent.io.grids.formats import grids_of
from contrasent.io.grids.grid import Grid
from contrasent.io.grids.ibex import session_of
from contrasent.io.grids.qualtrics import is_preview, unlabelled
from contrasent.io.layout import Layout
from contrasent.io.limits import DATA
from contrasent.io.tables import (
    MISSING,
    LackingColumnError,
    Table,
    only_one,
    row_with,
    tables_with,
)
from contrasent.io.wide import lengthened, survey_in, trials_shown
from contrasent.schemas.columns import squashed

_NOTHING = ("", "null", "undefined", *MISSING)  # as R and jsPsych fill the rows of other screens
# jsPsych's screens whose `response` is a key or a button
_TAKES_NO_TEXT = re.compile(r"-(keyboard|button|slider)-response$")
_OF_CHOICES = ("sentences", "choice", "first", "second", "log_probs")
_OF_CLOZE = ("prefix", "answer")
_IF_WIDE = (
    ". If it has a column a trial, end each prefix's label with ___, or put | between each "
    "label's two sentences"
)
_FLAGS = (
    "--subject-column, --sentence-columns and --choice-column or, for cloze answers, "
    "--prefix-column and --answer-column"
)


@dataclass(frozen=True)
class Columns:
    """The defaults are those of the exported page. `first` and `second` are values of `choice`."""

    subject: str = "subject"
    sentences: Sequence[str] = ("sentence1", "sentence2")
    choice: str = "choice"
    first: Sequence[str] = ("1",)
    second: Sequence[str] = ("2",)
    prefix: str = "prefix"
    answer: str = "answer"
    group: str | None = None
    log_probs: str | None = None  # a pattern with {n} and {model}
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def names_any(self, *fields: str) -> bool:
        return any(getattr(self, name) != getattr(Columns(), name) for name in fields)

    def __post_init__(self) -> None:
        if len(self.sentences) != 2 or self.sentences[0] == self.sentences[1]:
            raise InputError("--sentence-columns takes two columns, as in left,right")
        if both := set(map(value_key, self.first)) & set(map(value_key, self.second)):
            raise InputError(f"{min(both)} is in both --first and --second; give each its own")
        pattern = self.log_probs
        if pattern is not None and not pattern.count("{n}") == pattern.count("{model}") == 1:
            raise InputError(
                "--log-prob-columns needs {n} and {model} once each, as in s{n}_{model}_logprob"
            )


class Task(NamedTuple):
    """The columns of what was shown and of the answer, and the question, if that holds several."""

    shown: Sequence[str]
    answer: str
    question: str = ""


def trial_tables(
    data: bytes, name: str, columns: Columns, layout: Layout, known: Collection[str]
) -> tuple[list[Table], Task]:
    """Each has a row a trial, and the subjects' column. Sheets of a person each are all read."""
    found, task = _find(data, name, columns, layout, known)
    tables = [_trials_in(_with_subject(table, columns), task, columns) for table in found]
    if not _are_people(tables, columns.subject):
        only_one(tables, name, layout)
    return tables, task


def _are_people(tables: Sequence[Table], subject: str) -> bool:
    """Whether each sheet has a person of its own, and is named after them or just numbered."""
    people = [set(table.column(table.place(subject))) for table in tables]
    if any(len(own) > 1 for own in people) or len(set().union(*people)) < len(tables):
        return False
    return len({re.sub(r"\d+", "", table.sheet) for table in tables}) == 1 or all(
        squashed(min(own)) in squashed(table.sheet)
        for table, own in zip(tables, people, strict=True)
    )


def value_key(cell: str) -> str:
    """The same for 5 and 5.0, and for F and f."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):.15g}"
    return cell.casefold()


def _find(
    data: bytes, name: str, columns: Columns, layout: Layout, known: Collection[str]
) -> tuple[list[Table], Task]:
    choices = [] if columns.names_any(*_OF_CLOZE) else [Task(columns.sentences, columns.choice)]
    cloze = [] if columns.names_any(*_OF_CHOICES) else [Task([columns.prefix], columns.answer)]
    if not (tasks := choices + cloze):
        raise InputError(
            "these flags name columns of both choices and cloze answers; drop one kind"
        )
    tasks += [Task(t.shown, *t.answer.split(".", 1)) for t in tasks if "." in t.answer]
    is_open = not columns.names_any("sentences", "choice", *_OF_CLOZE)

    def suits(top: Grid) -> object:
        has_trials = any(row_with(top, [*task.shown, task.answer]) is not None for task in tasks)
        return has_trials or (is_open and survey_in([unlabelled(top)], name, layout))

    grids, errors = grids_of(data, name, layout, DATA, suits), []
    for who, task in product([[columns.subject], []], tasks):
        try:
            tables = tables_with(grids, name, [*who, *task.shown, task.answer], layout)
            return list(map(_without_previews, tables)), task
        except LackingColumnError as error:
            errors.append(error)
    survey = survey_in(grids, name, layout) if is_open else None
    if survey and all(survey.find(task.shown[0]) is None for task in tasks):
        survey = _without_previews(survey)
        named = [
            n for key, own in columns.where.items() if squashed(key) == "question" for n in own
        ]
        if shown := trials_shown(survey, known, named, choices=bool(choices), cloze=bool(cloze)):
            task = (cloze if len(shown[min(shown)]) == 1 else choices)[0]
            kept = [columns.subject, columns.group or "group", *columns.where]
            survey = _with_subject(survey, columns, is_wide=True)
            return [lengthened(survey, shown, [*task.shown, task.answer], kept)], task
    nearest = min(errors[: len(choices + cloze)], key=lambda error: len(error.columns) > 1)
    wide = _IF_WIDE if survey else ""
    raise InputError(f"{nearest.cause}; name its columns with {_FLAGS}{wide}")


def _without_previews(table: Table) -> Table:
    """They are the experimenter's own, so they are read only where there is nothing else."""
    if "Status" not in table.header or "responseid" not in map(squashed, table.header):
        return table
    status = table.header.index("Status")
    previews = [number for number, row in table.rows.items() if is_preview(row[status])]
    if len(previews) in (0, len(table.rows)):
        return table
    more = f" and {len(previews) - 1} more" if len(previews) > 1 else ""
    told = f"the survey's previews and tests were skipped: {table.origin(previews[0])}{more}"
    return table.having(table.rows.keys() - previews).warning(told)


def _with_subject(table: Table, columns: Columns, *, is_wide: bool = False) -> Table:
    """Ibex and Qualtrics have their own ways to tell people apart."""
    if table.find(columns.subject) is not None:
        return table
    is_open, response = not columns.names_any("subject"), table.find("ResponseId")
    if is_open and table.form == "ibex":
        names = [session_of(dict(zip(table.header, r, strict=True))) for r in table.rows.values()]
    elif is_open and response is not None:
        names = table.column(response)
    elif is_open and is_wide:
        names = list(map(table.origin, table.rows))
    else:
        cause = LackingColumnError(table.name, [columns.subject], table.header).cause
        raise InputError(f"{cause}; name its columns with {_FLAGS}")
    rows = {n: [*row, who] for (n, row), who in zip(table.rows.items(), names, strict=True)}
    return replace(table, header=[*table.header, columns.subject], rows=rows)


def _trials_in(table: Table, task: Task, columns: Columns) -> Table:
    """A row that shows nothing is no trial, as with a screen of instructions."""
    places = list(map(table.place, task.shown))
    table = _chosen_rows(table, columns.where)
    showing = {n for n, row in table.rows.items() if any(row[p] not in _NOTHING for p in places)}
    if len(places) == 1 and task.answer == "response" and "trial_type" in table.header:
        kind = table.place("trial_type")
        showing = {n for n in showing if not _TAKES_NO_TEXT.search(table.rows[n][kind])}
    if not showing:
        raise InputError(
            f"{table.name} has no row with a {task.shown[0]}; check that it holds the trials"
        )
    return by_trial(table.having(showing), places, table.place(task.answer))


def _chosen_rows(table: Table, where: Mapping[str, Sequence[str]]) -> Table:
    for column, values in where.items():
        place = table.place(column)
        numbers = defaultdict(set)
        for number, row in table.rows.items():
            numbers[value_key(row[place])].add(number)
        if not (matching := {n for value in values for n in numbers.get(value_key(value), ())}):
            raise InputError(
                f"no row of {table.name} has {column}={values[0]}; "
                f"give --where one of {', '.join(map(repr, list(numbers)[:10]))}"
            )
        table = table.having(matching)
    return table
