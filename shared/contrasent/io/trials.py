"""Reading people's choices between sentences, their cloze answers, or their ratings."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from contrasent.core.columns import CATCH, CONTROL, squashed
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, split_words
from contrasent.core.typography import straightened, tidied
from contrasent.io import cells
from contrasent.io.contents import numbers_in
from contrasent.io.output import unmarked
from contrasent.io.ratings import RIGHT, required_rating
from contrasent.io.tables import Table, listed
from contrasent.io.text import NO_OPTIONS, Decimal, File, Layout
from contrasent.io.trial_tables import STATUS, Columns, Task, are_norms, trial_tables, value_key

__all__ = ["Columns", "Trial", "read_trials"]

ByRow = dict[int, tuple[float, float]]  # a model's values for the two sentences

_NO_CHOICE = ("na", "n/a", "nan", "none", "null", "space", "return", "enter", "escape")
# A column that only one program writes, and the word that it puts for no answer.
_NO_ANSWER = {"psychopyVersion": "None", "frameRate": "None", "trial_index": "null"}
_NO_RESPONSE = ("noresponse", "noanswer")  # as norms list it
_NO_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Trial:
    """`shown` is two sentences, a prefix, or the sentence that was rated.

    A choice's `answer` and `expected` are "1" or "2". A rating's are a number, and high or low.
    A row of norms has no subject, and stands for its `share` of an item's answers, in any unit.
    """

    subject: str
    group: str
    shown: tuple[str, ...]
    answer: str  # empty if none was given
    expected: str = ""
    log_probs: Mapping[str, Sequence[float]] = field(default_factory=dict)
    share: float | None = None
    is_rating: bool = False
    status: str = ""  # the subject's

    @property
    def is_choice(self) -> bool:
        return len(self.shown) == 2


def read_trials(
    file: File, columns: Columns, layout: Layout = NO_OPTIONS, known: Collection[str] = ()
) -> tuple[list[Trial], Sequence[str]]:
    """With warnings. What was shown is tidied, or spelt as the one of the `known` that it is."""
    tables, task = trial_tables(file, columns, layout, {tidied(text): text for text in known})
    trials = [trial for table in tables for trial in _trials(table, task, columns, layout, known)]
    return trials, [warning for table in tables for warning in table.warnings]


def _trials(
    table: Table, task: Task, columns: Columns, layout: Layout, known: Collection[str]
) -> Iterator[Trial]:
    places = list(map(table.place, task.shown))
    given = table.place(task.answer)
    shares = _shares(table, columns, layout) if are_norms(table, task, columns) else {}
    subjects = {} if shares else table.cells(table.place(columns.subject_column))
    expected = table.find("expected")
    grouping = table.place(columns.group_column) if columns.group_column else table.find("group")
    labels = dict.fromkeys(table.rows, "") if grouping is None else table.cells(grouping)
    groups = {n: c.lower() if c.lower() in (CATCH, CONTROL) else c for n, c in labels.items()}
    scored = table.without({number for number, group in groups.items() if group == CATCH})
    pattern = columns.log_prob_columns
    log_probs = _log_probs(scored, pattern, layout.decimal) if pattern else {}
    texts = _texts(table, task, layout, known)
    statuses = _cells_of(table, STATUS)
    screens = _cells_of(table, "trial_type") if task.answer == "response" else {}
    no_words = {*cells.MISSING, *(_NO_ANSWER[name] for name in table.header if name in _NO_ANSWER)}
    for number, row in table.rows.items():
        origin, group, who = (
            table.origin(number),
            groups[number],
            unmarked(subjects.get(number, "")),
        )
        if shares.get(number) == 0:
            continue
        if not (who or shares):
            raise InputError(f"{origin} has no {columns.subject_column}; fill it in")
        wanted = "" if expected is None or group != CATCH else unmarked(row[expected])
        shown, cell = tuple(texts[row[place]] for place in places), unmarked(row[given])
        if task.is_rating:
            answer = _rating(cell, task, screens.get(number, ""), origin)
            wanted = _end_of_scale(wanted, origin)
        elif task.is_cloze:
            # A gateway stores what was typed, in which brackets are no program's list.
            answers = [cell] if statuses else _answers_in(cell, task, origin)
            answer = _word(answers, no_words, origin)
        else:
            spellings = [(unmarked(row[place]), texts[row[place]]) for place in places]
            answer = _choice(cell, task, spellings, columns, origin)
            wanted = _choice(wanted, Task(task.shown, "expected"), spellings, columns, origin)
        values = {model: own.get(number, ()) for model, own in log_probs.items()}
        share, status = shares.get(number), statuses.get(number, "").casefold()
        yield Trial(who, group, shown, answer, wanted, values, share, task.is_rating, status)


def _cells_of(table: Table, column: str) -> dict[int, str]:
    return {} if (place := table.find(column)) is None else table.cells(place)


def _shares(table: Table, columns: Columns, layout: Layout) -> dict[int, float]:
    place = table.place(columns.share_column)
    rows = {
        n: [*row[:place], row[place].rstrip("% "), *row[place + 1 :]]
        for n, row in table.rows.items()
    }
    values = numbers_in(replace(table, rows=rows), place, "share_column", layout.decimal)
    if min(values) < 0 or not any(values):
        cause = f"column {table.header[place]!r} of {table.name} has {min(values):g}"
        raise InputError(f"{cause}; give `share_column` one with shares, percentages or counts")
    return dict(zip(rows, values, strict=True))


def _log_probs(table: Table, pattern: str, decimal: Decimal | None) -> dict[str, ByRow]:
    def values(model: str, side: str) -> list[float]:
        place = table.place(pattern.replace("{n}", side).replace("{model}", model))
        return numbers_in(table, place, "log_prob_columns", decimal)

    form = re.escape("_".join(pattern.split()))
    form = form.replace(r"\{n\}", "[12]").replace(r"\{model\}", "(.+)")
    matches = (re.fullmatch(form, "_".join(name.split()), re.IGNORECASE) for name in table.header)
    if not (models := dict.fromkeys(match[1] for match in matches if match)):
        raise InputError(f"no column of {table.name} is like {pattern}; mend `log_prob_columns`")
    pairs = {model: zip(values(model, "1"), values(model, "2"), strict=True) for model in models}
    return {model: dict(zip(table.rows, own, strict=True)) for model, own in pairs.items()}


def _texts(table: Table, task: Task, layout: Layout, known: Collection[str]) -> dict[str, str]:
    """What a model is to read for each cell that was shown."""
    origins: dict[str, str] = {}
    places = list(map(table.place, task.shown))
    for number, row in table.rows.items():
        for place in places:
            origins.setdefault(row[place], f"{table.header[place]} in {table.origin(number)}")
    spellings, is_prefix = {tidied(text): text for text in known}, task.is_cloze
    typed = map(unmarked, origins)
    seen = [cell if layout.as_typed or cell in known else cells.as_shown(cell) for cell in typed]
    bare = seen if layout.as_typed else cells.unnumbered(seen)[0]
    texts = {}
    for (cell, origin), whole, text in zip(origins.items(), seen, bare, strict=True):
        if tidied(whole) in spellings:
            text = whole
        elif is_prefix:
            text = cells.cloze_prefix(text, origin, as_typed=layout.as_typed)
        if text not in known:
            cells.refuse_formula(cell, origin)
            text = text if layout.as_typed else spellings.get(tidied(text), tidied(text))
        texts[cell] = (
            " ".join(split_words(text, origin)) if is_prefix else Sentence.parse(text, origin).text
        )
    return texts


def _word(answers: Sequence[str], no_words: Collection[str], origin: str) -> str:
    if len(answers) > 1:
        raise InputError(f"{origin} has the answers {listed(answers)}; give one word, as text")
    is_none = not answers or answers[0] in no_words or squashed(answers[0]) in _NO_RESPONSE
    return "" if is_none else straightened(answers[0])


def _rating(cell: str, task: Task, screen: str, origin: str) -> str:
    answers = [one for one in _answers_in(cell, task, origin) if one.casefold() not in _NO_CHOICE]
    if len(values := {required_rating(answer, screen, origin) for answer in answers}) > 1:
        raise InputError(f"{origin} has the ratings {listed(answers)}; keep the one that counts")
    return "".join(f"{value:g}" for value in values)


def _end_of_scale(cell: str, origin: str) -> str:
    if cell and cell.casefold() not in RIGHT:
        raise InputError(f"{origin} expects {cell[:30]!r}; a rated catch trial expects high or low")
    return cell.casefold()


def _choice(
    cell: str, task: Task, spellings: Sequence[Sequence[str]], columns: Columns, origin: str
) -> str:
    """Of several keys, those that choose nothing are passed over."""

    def sides(given: str) -> set[str]:
        codes = zip("12", (columns.first, columns.second), strict=True)
        return {side for side, own in codes if value_key(given) in map(value_key, own)} or {
            side
            for side, own in zip("12", spellings, strict=True)
            if given in own or tidied(cells.as_shown(given)) in map(tidied, own)
        }

    if not (answers := _answers_in(cell, task, origin)):
        return ""
    if own := sides(cell):
        return min(own)
    chosen = {side for answer in answers for side in sides(answer)}
    if len(chosen) > 1:
        raise InputError(f"{origin} chooses both sentences, {cell[:30]}; keep the key that counts")
    if chosen or all(answer.casefold() in _NO_CHOICE for answer in answers):
        return "".join(chosen)
    raise InputError(
        f"{origin} has {cell[:30]!r} as its {task.answer}; mend it, or say which values choose "
        "each sentence with `first` and `second`, such as 1,2,3 and 4,5,6"
    )


def _answers_in(cell: str, task: Task, origin: str) -> list[str]:
    """PsychoPy's list of keys, the answer in jsPsych's object of questions, or else the cell."""
    if isinstance(value := _literal(cell), dict):
        questions = listed(map(str, value))
        if task.question and task.question not in value:
            cause = f"{origin} has no answer to {task.question!r}"
            raise InputError(f"{cause}; name one of {questions}")
        if not task.question and len(value) > 1:
            remedy = f"name one after its column, as in {task.answer}.{next(iter(value))}"
            raise InputError(f"{origin} answers the questions {questions}; {remedy}")
        value = value[task.question] if task.question else next(iter(value.values()), None)
    return list(filter(None, map(cells.cell_text, value if isinstance(value, list) else [value])))


def _literal(cell: str) -> Any:
    """As JSON or Python writes it."""
    if cell[:1] + cell[-1:] in ("[]", "{}", "''"):
        for parse in (json.loads, ast.literal_eval):
            with warnings.catch_warnings(action="ignore"), suppress(*_NO_LITERAL):
                if isinstance(value := parse(cell), list | dict | str):
                    return value
    return cell
