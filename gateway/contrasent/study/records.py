"""What an analysis leaves for others to check it by: its sources, and a row for each trial."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from contrasent.core.columns import CATCH
from contrasent.core.errors import InputError
from contrasent.core.files import file_hash
from contrasent.core.protocols import ModelInfo
from contrasent.documents import Row
from contrasent.io.output import check_output
from contrasent.io.text import File, read_bytes
from contrasent.io.trials import Trial
from contrasent.study.findings import Contender, Findings, InputFile, Sources, beside
from contrasent.study.roles import Roles, Shown
from contrasent.study.significance import Scores, numbered

_LIBRARIES = ("contrasent", "numpy", "scipy", "pyspellchecker")


def sources_of(
    files: Sequence[File], models: Sequence[ModelInfo], contenders: Sequence[Contender] = ()
) -> Sources:
    return Sources(
        models=list(models),
        contenders=list(contenders),
        libraries=[f"{name} {version(name)}" for name in _LIBRARIES],
        inputs=[InputFile(file=file.name, hash=file_hash(read_bytes(file))) for file in files],
    )


def check_table(path: Path) -> None:
    """A shell makes the first of `*.csv` the flag's value, and answers must not be lost."""
    check_output(path, "trials", ".csv")
    header = read_bytes(path, 4096).partition(b"\n")[0] if path.exists() else b""
    if header and b",left_out" not in header:
        raise InputError(
            f"`trial_table` would replace {path}, which is another table; name a new file"
        )


def trial_rows(
    every: Sequence[Trial],
    scored: Sequence[Trial],
    scores: Scores | None,
    words: Mapping[int, str],
    found: Findings,
    roles: Roles,
) -> Iterator[Row]:
    """`words` has the cleaned answers, by the `id` of their trials. Ratings have no `scores`."""
    models = scores.models if scores else []
    columns = scores.values.T.tolist() if scores else [[]] * len(scored)
    values = dict(zip(map(id, scored), columns, strict=True))
    why = dict.fromkeys((one.subject for one in found.excluded), "subject")
    why |= dict.fromkeys(found.unfinished, "unfinished")
    why |= dict.fromkeys(found.excluded_by_lab, "excluded")
    items = numbered([frozenset(trial.shown) for trial in every]) + 1
    labels = cache(lambda shown: _labels(shown, roles))
    for trial, item in zip(every, items.tolist(), strict=True):
        row: Row = {"subject": trial.subject} if trial.share is None else {"share": trial.share}
        row |= {"item": item, "group": trial.group}
        if trial.is_choice:
            row |= {
                "sentence1": trial.shown[0],
                "sentence2": trial.shown[1],
                "choice": trial.answer,
            }
        elif trial.is_rating:
            row |= {"sentence": trial.shown[0], "rating": trial.answer}
        else:
            row |= {"prefix": trial.shown[0], "answer": trial.answer, "word": words.get(id(trial))}
        reasons = {
            "catch trial": trial.group == CATCH,
            why.get(trial.subject): trial.subject in why,
            "unanswered": not trial.answer,
            "not scored": id(trial) not in values,
        }
        row["left_out"] = next((reason for reason, holds in reasons.items() if holds), None)
        row |= dict.fromkeys(models) | dict(zip(models, values.get(id(trial), ()), strict=False))
        yield beside(row, labels(trial.shown))


def response_rows(scores: Scores, shown: Sequence[Shown], roles: Roles) -> Iterator[Row]:
    for subject, texts, own in zip(scores.subjects, shown, scores.values.T, strict=True):
        row = {"subject": subject, "sentence": texts[0], "left_out": None}
        row |= dict(zip(scores.models, own.tolist(), strict=False))
        yield beside(row, _labels(texts, roles))


def _labels(shown: Shown, roles: Roles) -> Row:
    """The item's id in the set, and the user's columns."""
    return {"id": item.id, **roles.columns(shown)} if (item := roles.item(shown)) else {}
