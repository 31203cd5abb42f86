"""The flags of `analyze` and `power` that no schema gives."""

from typing import Annotated, Any

import typer

from contrasent.cli.flags import Given, refuse_unused, those_set
from contrasent.cli.options import split_list
from contrasent.core.errors import InputError
from contrasent.core.vocabulary import Vocabulary
from contrasent.io.trials import Columns
from contrasent.schemas.vocabulary import VocabularyChoice
from contrasent.study.documents import Pool


def vocabulary_for(given: Given, pool: Pool | None) -> Vocabulary:
    """By default that of the set's first job, over which its sentences are controversial."""
    specs = [source.spec for source in pool.sources if source.spec] if pool else []
    inherited = {field: specs[0].get(field) for field in given} if specs else {}
    return VocabularyChoice(**(those_set(**given) or inherited)).shared_vocabulary


def refuse_unused_vocabulary(reason: str, given: Given) -> None:
    refuse_unused(
        reason, vocabulary_size=given["vocabulary_size"], vocabulary_file=given["vocabulary"]
    )


def _column(text: str, default: str, metavar: str = "NAME") -> Any:
    return typer.Option(metavar=metavar, help=f"{text} [default: {default}]", show_default=False)


def column_flags(
    subject_column: Annotated[str | None, _column("Who answered.", "subject")] = None,
    sentence_columns: Annotated[
        list[str] | None, _column("A choice's two sentences.", "sentence1,sentence2", "A,B")
    ] = None,
    choice_column: Annotated[str | None, _column("Which was chosen.", "choice")] = None,
    first: Annotated[
        list[str] | None, _column("The values that choose the first sentence.", "1", "A,B")
    ] = None,
    second: Annotated[
        list[str] | None, _column("The values that choose the second.", "2", "A,B")
    ] = None,
    prefix_column: Annotated[str | None, _column("A cloze trial's words.", "prefix")] = None,
    answer_column: Annotated[str | None, _column("The word that was given.", "answer")] = None,
    group_column: Annotated[
        str | None, _column("The condition. `control` and `catch` are set apart.", "group")
    ] = None,
    log_prob_columns: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN",
            help="Take models' log-probabilities from the table: 'sentence{n}_{model}_logprob'.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Read only such rows. It may be repeated."),
    ] = None,
) -> Columns:
    wanted: dict[str, list[str]] = {}
    for text in where or ():
        column, equals, value = text.partition("=")
        if not (column and equals):
            raise InputError(f"--where {text!r} should be like trial_type=synthetic")
        wanted.setdefault(column, []).append(value)
    given = those_set(
        subject=subject_column,
        sentences=sentence_columns and split_list(sentence_columns, "--sentence-columns"),
        choice=choice_column,
        first=first and split_list(first, "--first"),
        second=second and split_list(second, "--second"),
        prefix=prefix_column,
        answer=answer_column,
        group=group_column,
        log_probs=log_prob_columns,
    )
    return Columns(**given, where=wanted)
