"""Reading people's choices between sentences, or their cloze answers."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, split_words
from contrasent.core.typography import straightened, tidied
from contrasent.io.cells import answers_in, as_shown, refuse_formula
from contrasent.io.layout import NO_FLAGS, Decimal, Layout
from contrasent.io.limits import DATA
from contrasent.io.numbering import unnumbered
from contrasent.io.numbers import numbers_in
from contrasent.io.prefixes import cloze_prefix
from contrasent.io.sheets import unmarked
from contrasent.io.tables import MISSING, Table, listed
from contrasent.io.text import read_bytes
from contrasent.io.trial_tables import Columns, Task, trial_tables, value_key
from contrasent.study.documents import CATCH, CONTROL

__all__ = ["Columns", "Trial", "read_trials"]

_NO_CHOICE = ("na", "n/a", "nan", "none", "null", "space", "return", "enter", "escape")
# A column that only one program writes, and the word that it puts for no answer.
_NO_ANSWER = {"psychopyVersion": "None", "frameRate": "None", "trial_index": "null"}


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


def read_trials(
    path: Path, columns: Columns, layout: Layout = NO_FLAGS, known: Collection[str] = ()
) -> tuple[list[Trial], Sequence[str]]:
    """With warnings.

    A text that was shown is tidied, or else spelt as the one of the `known` that it stands for.
    """
    tables, task = trial_tables(read_bytes(path, DATA.size), str(path), columns, layout, known)
    trials = [trial for table in tables for trial in _trials(table, task, columns, layout, known)]
    return trials, [warning for table in tables for warning in table.warnings]


def _trials(
    table: Table, task: Task, columns: Columns, layout: Layout, known: Collection[str]
) -> Iterator[Trial]:
    places = list(map(table.place, task.shown))
    subject, given = table.place(columns.subject), table.place(task.answer)
    expected, groups = table.find("expected"), _groups(table, columns.group)
    scored = table.having({number for number, group in groups.items() if group != CATCH})
    log_probs = dict(_log_probs(scored, columns.log_probs, layout.decimal))
    texts = _texts(table, places, layout, known)
    no_words = {*MISSING, *(word for name, word in _NO_ANSWER.items() if name in table.header)}

    for number, row in table.rows.items():
        name, group, who = table.origin(number), groups[number], unmarked(row[subject])
        if not who:
            raise InputError(f"{name} has no {columns.subject}; fill it in")
        wanted = "" if expected is None or group != CATCH else unmarked(row[expected])
        shown = tuple(texts[row[place]] for place in places)
        answers = answers_in(unmarked(row[given]), name, task.answer, task.question)
        if len(shown) == 1:
            yield Trial(who, group, shown, _word(answers, no_words, name), wanted)
            continue
        spellings = [(unmarked(row[place]), texts[row[place]]) for place in places]
        choice = _choice(columns.choice, unmarked(row[given]), answers, spellings, columns, name)
        right = answers_in(wanted, name, "expected")
        values = {model: own.get(number, ()) for model, own in log_probs.items()}
        yield Trial(
            who,
            group,
            shown,
            choice,
            _choice("expected", wanted, right, spellings, columns, name),
            values,
        )


def _texts(
    table: Table, places: Sequence[int], layout: Layout, known: Collection[str]
) -> dict[str, str]:
    """What a model is to read for each cell that was shown."""
    origins: dict[str, str] = {}
    for number, row in table.rows.items():
        for place in places:
            if row[place] not in origins:
                origins[row[place]] = f"{table.header[place]} in {table.origin(number)}"
    spellings = {tidied(text): text for text in known}
    seen = [unmarked(cell) if layout.as_typed else as_shown(unmarked(cell)) for cell in origins]
    bare = seen if layout.as_typed else unnumbered(seen)[0]
    texts = {}
    for (cell, origin), whole, text in zip(origins.items(), seen, bare, strict=True):
        if whole in known or tidied(whole) in spellings:
            text = whole
        elif len(places) == 1:
            text = cloze_prefix(text, origin, as_typed=layout.as_typed)
        if text not in known:
            refuse_formula(cell, origin)
            text = text if layout.as_typed else spellings.get(tidied(text), tidied(text))
        is_prefix = len(places) == 1
        texts[cell] = (
            " ".join(split_words(text, origin)) if is_prefix else Sentence.parse(text, origin).text
        )
    return texts


def _word(answers: Sequence[str], no_words: Collection[str], name: str) -> str:
    if len(answers) > 1:
        raise InputError(f"{name} has the answers {listed(answers)}; give one word, as text")
    return "" if not answers or answers[0] in no_words else straightened(answers[0])


def _groups(table: Table, column: str | None) -> dict[int, str]:
    place = table.place(column) if column else table.find("group")
    cells = {number: "" if place is None else row[place] for number, row in table.rows.items()}
    return {
        n: cell.lower() if cell.lower() in (CATCH, CONTROL) else cell for n, cell in cells.items()
    }


def _log_probs(
    table: Table, pattern: str | None, decimal: Decimal | None
) -> Iterator[tuple[str, dict[int, tuple[float, float]]]]:
    """Each model, with its two values by row."""
    if pattern is None:
        return
    form = (
        re.escape("_".join(pattern.split())).replace(r"\{n\}", "[12]").replace(r"\{model\}", "(.+)")
    )
    matches = (re.fullmatch(form, "_".join(name.split()), re.IGNORECASE) for name in table.header)
    if not (models := dict.fromkeys(match[1] for match in matches if match)):
        raise InputError(f"no column of {table.name} is like {pattern}; mend --log-prob-columns")
    for model in models:
        names = (pattern.replace("{n}", n).replace("{model}", model) for n in "12")
        first, second = (
            numbers_in(table, table.place(n), "--log-prob-columns", decimal) for n in names
        )
        yield model, dict(zip(table.rows, zip(first, second, strict=True), strict=True))


def _choice(
    column: str,
    cell: str,
    answers: Sequence[str],
    spellings: Sequence[Sequence[str]],
    columns: Columns,
    name: str,
) -> str:
    """Of several keys, those that choose nothing are passed over."""

    def sides(given: str) -> set[str]:
        codes = zip("12", (columns.first, columns.second), strict=True)
        return {side for side, own in codes if value_key(given) in map(value_key, own)} or {
            side
            for side, own in zip("12", spellings, strict=True)
            if given in own or tidied(as_shown(given)) in map(tidied, own)
        }

    if not answers:
        return ""
    if own := sides(cell):
        return min(own)
    chosen = {side for answer in answers for side in sides(answer)}
    if len(chosen) > 1:
        raise InputError(f"{name} chooses both sentences, {cell[:30]}; keep the key that counts")
    if chosen or all(answer.casefold() in _NO_CHOICE for answer in answers):
        return "".join(chosen)
    raise InputError(
        f"{name} has {cell[:30]!r} as its {column}; mend it, or say which values choose each "
        "sentence, as in --first 1,2,3 --second 4,5,6"
    )
