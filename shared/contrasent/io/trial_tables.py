"""Finding the trials in a file, and their columns, whichever program wrote it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, product
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from contrasent.core.columns import squashed
from contrasent.core.errors import InputError
from contrasent.io import tables
from contrasent.io.cells import MISSING, before_blank, has_blank, most, word_count
from contrasent.io.formats import read_grids
from contrasent.io.platforms import UNANSWERED, by_trial, session_of, unlabelled, without_previews
from contrasent.io.ratings import rating_in
from contrasent.io.surveys import Shown, Spellings, questions_of, trials_shown
from contrasent.io.tables import Grid, LackingColumnError, Table, listed
from contrasent.io.text import DATA, File, Layout
from contrasent.schema import Input, Label

STATUS = "subject_status"  # a column of a gateway's answers

_NOTHING = ("", "null", "undefined", *MISSING)  # as R and jsPsych fill the rows of other screens
# jsPsych's screens whose `response` is a key or a button
_TAKES_NO_TEXT = re.compile(r"-(keyboard|button|slider)-response$")
_OF_CHOICES = ("choice_column", "first", "second", "log_prob_columns")
_OF_CLOZE = ("prefix_column", "answer_column", "share_column")
_NAME_THEM = (
    "name its columns with `subject_column`, `sentence_columns` and `choice_column` or "
    "`rating_column` or, for cloze answers, `prefix_column` and `answer_column`; norms have a "
    "`share_column`, and no subjects"
)
_IF_WIDE = (
    ". If it has a column a trial, end each prefix's label with ___, put | between each "
    "label's two sentences, or for ratings give `set`"
)


class Columns(Input):
    """The defaults are those of the exported page."""

    subject_column: str = "subject"
    """Who answered."""
    sentence_columns: list[str] = Field(["sentence1", "sentence2"])
    """A choice's two sentences, or the one that was rated, which is by default `sentence`."""
    choice_column: str = "choice"
    """Which was chosen."""
    first: list[Label] = Field(["1"])
    """The values that choose the first sentence."""
    second: list[Label] = Field(["2"])
    """The values that choose the second."""
    prefix_column: str = "prefix"
    """A cloze trial's words."""
    answer_column: str = "answer"
    """The word that was given."""
    share_column: str = "share"
    """In norms, which have no subjects: each answer's share, percentage or count."""
    rating_column: str = "rating"
    """How natural the sentence was found, from 1 to 7."""
    group_column: str | None = None
    """The condition, by default `group`. Its values control and catch are set apart."""
    log_prob_columns: str | None = None
    """Take models' log-probabilities from the table, by a pattern: sentence{n}_{model}_logprob."""
    where: dict[str, list[Label]] = Field({})
    """Read only the rows that have such values."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if not 0 < len(self.sentence_columns) == len(set(self.sentence_columns)) <= 2:
            raise InputError(
                "`sentence_columns` takes two columns, such as left and right, or one for ratings"
            )
        if both := set(map(value_key, self.first)) & set(map(value_key, self.second)):
            raise InputError(f"{min(both)} is in both `first` and `second`; give each its own")
        pattern = self.log_prob_columns
        if pattern is not None and not pattern.count("{n}") == pattern.count("{model}") == 1:
            raise InputError(
                "`log_prob_columns` needs {n} and {model} once each, as in s{n}_{model}_logprob"
            )
        return self

    def names_any(self, *fields: str) -> bool:
        return any(getattr(self, name) != Columns.model_fields[name].default for name in fields)


class Task(NamedTuple):
    """The columns of what was shown and of the answer, and the question, if that holds several."""

    shown: Sequence[str]
    answer: str
    question: str = ""
    is_rating: bool = False

    @property
    def is_cloze(self) -> bool:
        return len(self.shown) == 1 and not self.is_rating

    @property
    def names(self) -> list[str]:
        return [*self.shown, self.answer]


Found = tuple[list[Table], Task]


def trial_tables(file: File, columns: Columns, layout: Layout, known: Spellings) -> Found:
    """Each has a row a trial, and the subjects' column. Sheets of a person each are all read."""
    found, task = _find(file, columns, layout, known)
    if are_norms(found[0], task, columns):
        norms = _filled_down(tables.only_one(found, str(file), layout), task)
        return [_trials_in(norms, task, columns)], task
    found = [_trials_in(_with_subject(table, columns), task, columns) for table in found]
    if not _are_people(found, columns.subject_column):
        tables.only_one(found, str(file), layout)
    return found, task


def are_norms(table: Table, task: Task, columns: Columns) -> bool:
    if not task.is_cloze or columns.names_any("share_column"):
        return task.is_cloze
    has_subjects = columns.names_any("subject_column") or table.find("subject") is not None
    return not has_subjects and table.find(columns.share_column) is not None


def value_key(cell: str) -> str:
    """The same for 5 and 5.0, and for F and f."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):.15g}"
    return cell.casefold()


def _kinds(columns: Columns) -> list[Task]:
    """The tasks that a table may hold, in the order in which they are tried."""
    sentences = columns.sentence_columns
    is_one = len(sentences) == 1
    is_two = columns.names_any("sentence_columns") and not is_one
    tasks = {
        "choices": Task(sentences, columns.choice_column),
        "cloze answers": Task([columns.prefix_column], columns.answer_column),
        "ratings": Task(sentences if is_one else ["sentence"], columns.rating_column, "", True),
    }
    signs = (
        is_two or columns.names_any(*_OF_CHOICES),
        columns.names_any(*_OF_CLOZE),
        is_one or columns.names_any("rating_column"),
    )
    if len(named := list(compress(tasks, signs))) > 1:
        raise InputError(f"columns of both {named[0]} and {named[1]} are named; drop one kind")
    return [tasks[kind] for kind in named or tasks]


def _find(file: File, columns: Columns, layout: Layout, known: Spellings) -> Found:
    kinds = _kinds(columns)
    tasks = kinds + [
        Task(t.shown, answer, question, t.is_rating)
        for t in kinds
        for answer, dot, question in [t.answer.partition(".")]
        if dot
    ]
    of_rows = ("sentence_columns", "choice_column", "rating_column", *_OF_CLOZE)
    may_be_wide = not columns.names_any(*of_rows)

    def suits(top: Grid) -> object:
        has_trials = any(top.row_with(task.names) is not None for task in tasks)
        return has_trials or (may_be_wide and _survey_in([unlabelled(top)], layout))

    grids, errors = read_grids(file, DATA, layout, suits), []
    for who, task in product([[columns.subject_column], []], tasks):
        try:
            found = tables.tables_with(grids, who + task.names, layout)
            return list(map(without_previews, found)), task
        except LackingColumnError as error:
            errors.append(error)
    survey = _survey_in(grids, layout) if may_be_wide else None
    if survey and all(survey.find(task.shown[0]) is None for task in kinds[:2]):
        survey, where = without_previews(survey), columns.where
        named = [name for key in where if squashed(key) == "question" for name in where[key]]
        if shown := trials_shown(survey, known, named, choices=True, cloze=len(kinds) > 1):
            task = _asked_in(survey, shown, kinds)
            survey = _with_subject(survey, columns, is_wide=True)
            return [_lengthened(survey, shown, task, columns)], task
    nearest = min(errors[: len(kinds)], key=lambda error: len(error.columns) > 1)
    raise InputError(f"{nearest.cause}; {_NAME_THEM}{_IF_WIDE if survey else ''}")


def _asked_in(survey: Table, shown: Shown, kinds: Sequence[Task]) -> Task:
    if len(shown[min(shown)]) == 2:
        return kinds[0]
    _, cloze, rating = kinds
    answers = (cell for place in shown for cell in survey.column(place))
    given = [answer for answer in answers if answer not in ("", UNANSWERED)]
    return rating if most(map(rating_in, given)) else cloze


def _survey_in(grids: Sequence[Grid], layout: Layout) -> Table | None:
    """The file's table, if it has labels. Other programs put the questions in the header."""

    def header_of(grid: Grid) -> int:
        return grid.header_row or max(grid.top, key=lambda n: sum(map(bool, grid.rows[n])))

    grid = max(grids, key=lambda grid: len(grid.rows[header_of(grid)]) if grid.rows else 0)
    if not grid.rows or grid.form in ("lines", "values", "ibex"):
        return None
    try:
        table = tables.table_in(grid, header_of(grid))
    except InputError:
        if grid.labels:
            raise
        return None
    has_phrases = sum(word_count(name) > 1 for name in table.header) > 1
    if not table.labels and (has_phrases or any(map(has_blank, table.header))):
        table = replace(table, labels=table.header)
    return tables.told_of_sheets([table], grids, layout)[0] if table.labels else None


def _lengthened(survey: Table, shown: Shown, task: Task, columns: Columns) -> Table:
    """From a column a trial to a row a trial. An empty cell is a trial of another list."""
    names = survey.header
    needed = [columns.subject_column, STATUS, columns.group_column or "group", *columns.where]
    keys = set(map(squashed, needed))
    kept = [p for p, name in enumerate(names) if p not in shown and squashed(name) in keys]
    rows, origins = dict[int, list[str]](), {}
    for (number, row), (place, texts) in product(survey.rows.items(), shown.items()):
        if row[place]:
            answer = "" if row[place] == UNANSWERED else row[place]
            origins[len(rows)] = f"column {names[place]} in {survey.origin(number)}"
            rows[len(rows)] = [*texts, answer, names[place], *(row[p] for p in kept)]
    told = f"of {survey.name}, these columns were read as trials ({len(shown)} in all): "
    told += listed(names[place] for place in shown)
    if unread := [names[place] for place in questions_of(survey) if place not in shown]:
        told += f"; these were not: {listed(unread)}"
    place = min(shown)
    if not survey.labels[place].startswith(first := before_blank(shown[place][0])):
        told += f". The text of {names[place][:30]!r} was taken to be {first[:60]!r}"
    header = [*task.names, "question", *(names[p] for p in kept)]
    return replace(survey, header=header, rows=rows, origins=origins).warning(told)


def _with_subject(table: Table, columns: Columns, *, is_wide: bool = False) -> Table:
    """Ibex and Qualtrics have their own ways to tell people apart."""
    if table.find(columns.subject_column) is not None:
        return table
    is_open, response = not columns.names_any("subject_column"), table.find("ResponseId")
    if is_open and table.form == "ibex":
        names = list(map(session_of, table.rows.values()))
    elif is_open and response is not None:
        names = table.column(response)
    elif is_open and is_wide:
        names = list(map(table.origin, table.rows))
    else:
        raise LackingColumnError(table.name, [columns.subject_column], table.header, _NAME_THEM)
    rows = {n: [*row, who] for (n, row), who in zip(table.rows.items(), names, strict=True)}
    return replace(table, header=[*table.header, columns.subject_column], rows=rows)


def _filled_down(norms: Table, task: Task) -> Table:
    """An item's prefix may stand only beside its first answer, in a merged cell."""
    (place, answer), rows, prefix = map(norms.place, task.names), {}, ""
    for number, row in norms.rows.items():
        prefix = row[place] or prefix
        rows[number] = [*row[:place], prefix, *row[place + 1 :]] if row[answer] else row
    return replace(norms, rows=rows)


def _trials_in(table: Table, task: Task, columns: Columns) -> Table:
    """A row that shows nothing is no trial, as with a screen of instructions."""
    places = list(map(table.place, task.shown))
    for column, values in columns.where.items():
        keys = {n: value_key(cell) for n, cell in table.cells(table.place(column)).items()}
        wanted = set(map(value_key, values))
        table = table.without({number for number, key in keys.items() if key not in wanted})
        if not table.rows:
            given = ", ".join(map(repr, list(dict.fromkeys(keys.values()))[:10]))
            cause = f"no row of {table.name} has {column}={values[0]}"
            raise InputError(f"{cause}; give `where` one of {given}")
    idle = {n for n, row in table.rows.items() if all(row[p] in _NOTHING for p in places)}
    if task.is_cloze and task.answer == "response" and "trial_type" in table.header:
        screens = table.cells(table.place("trial_type"))
        idle |= {number for number, screen in screens.items() if _TAKES_NO_TEXT.search(screen)}
    if len(idle) == len(table.rows):
        cause = f"{table.name} has no row with a {task.shown[0]}"
        raise InputError(f"{cause}; check that it holds the trials")
    return by_trial(table.without(idle), places, table.place(task.answer))


def _are_people(sheets: Sequence[Table], subject: str) -> bool:
    """Whether each sheet has a person of its own, and is named after them or just numbered."""
    people = {table.sheet: set(table.column(table.place(subject))) for table in sheets}
    everyone = [who for own in people.values() for who in own]
    is_numbered = len({re.sub(r"\d+", "", sheet) for sheet in people}) == 1
    is_named = all(squashed(min(own)) in squashed(sheet) for sheet, own in people.items())
    return len(everyone) == len(set(everyone)) == len(sheets) and (is_numbered or is_named)
