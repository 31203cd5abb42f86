"""What an analysis leaves for others to check it by: its sources, and a row for each trial."""

from collections.abc import Collection, Iterator, Sequence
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
from contrasent.study.reports import InputFile, Sources
from contrasent.study.significance import Scores, numbered

_LIBRARIES = ("contrasent", "numpy", "scipy", "pyspellchecker")


def sources_of(files: Sequence[File], models: Sequence[ModelInfo]) -> Sources:
    return Sources(
        models=list(models),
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
    scores: Scores,
    words: dict[int, str],
    excluded: Collection[str],
) -> Iterator[Row]:
    """`words` has the cleaned answers, by the `id` of their trials."""
    values = dict(zip(map(id, scored), scores.values.T.tolist(), strict=True))
    items = numbered([frozenset(trial.shown) for trial in every]) + 1
    for trial, item in zip(every, items.tolist(), strict=True):
        row: Row = {"subject": trial.subject} if trial.share is None else {"share": trial.share}
        row |= {"item": item, "group": trial.group}
        if trial.is_choice:
            row |= {
                "sentence1": trial.shown[0],
                "sentence2": trial.shown[1],
                "choice": trial.answer,
            }
        else:
            row |= {"prefix": trial.shown[0], "answer": trial.answer, "word": words.get(id(trial))}
        reasons = {
            "catch trial": trial.group == CATCH,
            "subject": trial.subject in excluded,
            "unanswered": not trial.answer,
            "not scored": id(trial) not in values,
        }
        row["left_out"] = next((reason for reason, holds in reasons.items() if holds), None)
        yield row | dict(zip(scores.models, values.get(id(trial), ()), strict=False))


def response_rows(scores: Scores) -> Iterator[Row]:
    for subject, sentence, own in zip(scores.subjects, scores.items, scores.values.T, strict=True):
        row = {"subject": subject, "sentence": getattr(sentence, "text", ""), "left_out": None}
        yield row | dict(zip(scores.models, own.tolist(), strict=False))
