"""Reading people's choices between sentences, or their cloze answers: a row a trial."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, split_words
from contrasent.files.numbers import numbers_in
from contrasent.files.tables import LackingColumnError, Table, parse_table
from contrasent.files.text import read_bytes
from contrasent.schemas.stimuli import CATCH

_NO_CHOICE = ("", "na", "n/a", "nan", "none", "null", "[]")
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

    def __post_init__(self) -> None:
        if len(self.sentences) != 2 or self.sentences[0] == self.sentences[1]:
            raise InputError("--sentence-columns takes two columns, as in left,right")
        if both := set(map(_value, self.first)) & set(map(_value, self.second)):
            raise InputError(f"{min(both)} is in both --first and --second; give each its own")
        pattern = self.log_probs
        if pattern is not None and not pattern.count("{n}") == pattern.count("{model}") == 1:
            raise InputError(
                "--log-prob-columns needs {n} and {model} once each, as in s{n}_{model}_logprob"
            )


@dataclass(frozen=True)
class Trial:
    """`shown` is two sentences, or a prefix. A choice's `answer` and `expected` are "1" or "2"."""

    subject: str
    group: str
    shown: tuple[str, ...]
    answer: str  # empty if none was given
    expected: str = ""
    log_probs: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @property
    def is_choice(self) -> bool:
        return len(self.shown) == 2


def read_trials(path: Path, columns: Columns) -> list[Trial]:
    """A row that shows nothing is no trial, as with a screen of instructions."""
    table, shown, answer = _table(path, columns)
    places = list(map(table.place, shown))
    table = _chosen_rows(table, columns.where)
    table = table.having({n for n, row in table.rows.items() if any(row[p] for p in places)})
    if not table.rows:
        raise InputError(f"{path} has no row with a {shown[0]}; check that it holds the trials")
    log_probs = dict(_log_probs(table, columns.log_probs)) if len(shown) == 2 else {}
    subject, given = table.place(columns.subject), table.place(answer)
    group = table.place(columns.group) if columns.group else table.find("group")
    expected = table.find("expected")

    trials = []
    for index, (number, row) in enumerate(table.rows.items()):
        name = f"row {number} of {path}"
        if not row[subject]:
            raise InputError(f"{name} has no {columns.subject}; fill it in")
        label = "" if group is None else row[group]
        wanted = "" if expected is None else row[expected]
        if label == CATCH and not wanted:
            raise InputError(f"{name} is a catch trial; give its answer in a column 'expected'")
        if len(shown) == 1:
            prefix = " ".join(split_words(row[places[0]], name))
            trials.append(Trial(row[subject], label, (prefix,), row[given], wanted))
            continue
        texts = tuple(Sentence.parse(row[p], f"{table.header[p]} in {name}").text for p in places)
        choice = _choice(row[given], [row[place] for place in places], columns, name)
        known = {model: (a[index], b[index]) for model, (a, b) in log_probs.items()}
        trials.append(Trial(row[subject], label, texts, choice, _value(wanted), known))
    return trials


def _table(path: Path, columns: Columns) -> tuple[Table, Sequence[str], str]:
    """With the columns of what was shown, and of the answer."""
    content, errors = read_bytes(path), []
    tasks = [(columns.sentences, columns.choice), ([columns.prefix], columns.answer)]
    named_cloze = (columns.prefix, columns.answer) != (Columns.prefix, Columns.answer)
    for shown, answer in tasks[named_cloze:]:
        try:
            return parse_table(content, str(path), [columns.subject, *shown, answer]), shown, answer
        except LackingColumnError as error:
            errors.append(error)
    nearest = min(errors, key=lambda error: len(error.columns) > 1)
    raise InputError(f"{nearest.cause}; name its columns with {_FLAGS}")


def _chosen_rows(table: Table, where: Mapping[str, Sequence[str]]) -> Table:
    for column, values in where.items():
        place = table.place(column)
        numbers = defaultdict(set)
        for number, row in table.rows.items():
            numbers[_value(row[place])].add(number)
        if not (matching := {n for value in values for n in numbers.get(_value(value), ())}):
            raise InputError(
                f"no row of {table.name} has {column}={values[0]}; "
                f"give --where one of {', '.join(map(repr, list(numbers)[:10]))}"
            )
        table = table.having(matching)
    return table


def _log_probs(table: Table, pattern: str | None) -> Iterator[tuple[str, list[list[float]]]]:
    if pattern is None:
        return
    form = re.escape(pattern).replace(r"\{n\}", "[12]").replace(r"\{model\}", "(.+)")
    matches = (re.fullmatch(form, name, re.IGNORECASE) for name in table.header)
    if not (models := dict.fromkeys(match[1] for match in matches if match)):
        raise InputError(f"no column of {table.name} is like {pattern}; mend --log-prob-columns")
    for model in models:
        names = (pattern.replace("{n}", n).replace("{model}", model) for n in "12")
        yield model, [numbers_in(table, table.place(name), "--log-prob-columns") for name in names]


def _choice(cell: str, sentences: Sequence[str], columns: Columns, name: str) -> str:
    for answer, text, values in zip("12", sentences, (columns.first, columns.second), strict=True):
        if cell == text or _value(cell) in map(_value, values):
            return answer
    if cell.casefold() in _NO_CHOICE:
        return ""
    raise InputError(
        f"{name} has {cell[:30]!r} as its {columns.choice}; say which values choose each "
        "sentence, as in --first 1,2,3 --second 4,5,6"
    )


def _value(cell: str) -> str:
    """The same for 5 and 5.0, and for F and f."""
    with suppress(ValueError):
        return f"{float(cell.replace(',', '.')):.15g}"
    return cell.casefold()
