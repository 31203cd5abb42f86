"""The command `mine`."""

from typing import Annotated

import typer

from contrasent.cli.backends import Where
from contrasent.cli.console import say
from contrasent.cli.flags import Flags
from contrasent.cli.jobs import Cohort, CohortFlags, those_set
from contrasent.cli.options import spec_option
from contrasent.cli.report import INTERRUPTED, JobReport, JobReporting
from contrasent.cli.setting_flags import Given, measure_flags
from contrasent.core.errors import ContrasentError, InputError
from contrasent.files.corpora import Entry, read_corpus
from contrasent.schemas.results import Results
from contrasent.schemas.specs import MineSpec


def _mining_flags(
    top: Annotated[int | None, spec_option("top", "N", MineSpec)] = None,
    min_words: Annotated[int | None, spec_option("min_words", "N", MineSpec)] = None,
    max_words: Annotated[int | None, spec_option("max_words", "N", MineSpec)] = None,
    screening: Annotated[float | None, spec_option("screening", "X", MineSpec)] = None,
) -> Given:
    return those_set(top=top, min_words=min_words, max_words=max_words, screening=screening)


def mine(
    *,
    cohort: Cohort,
    column: Annotated[
        str | None,
        typer.Option(
            "--column",
            "--sentence-column",
            metavar="NAME",
            help="Read --input as CSV, TSV or xlsx with a header: the column of the sentences.",
        ),
    ] = None,
    mining: Annotated[Given, Flags(_mining_flags)],
    measure: Annotated[Given, Flags(measure_flags)],
    backend: Where,
    report: JobReporting,
) -> None:
    """Find the sentences of a corpus that the models most disagree about."""
    entries = _entries(cohort, column)
    sentences = [entry.text for entry in entries]
    spec = MineSpec(**cohort.given(backend, sentences), **measure, **mining)
    _deliver(backend.run(spec, report.checkpointing), [entry.origin for entry in entries], report)


def _entries(cohort: CohortFlags, column: str | None) -> list[Entry]:
    if cohort.input_files and not cohort.sentences:
        return [entry for path in cohort.input_files for entry in read_corpus(path, column)]
    if column is not None and not cohort.input_files:
        raise InputError("--column names a column of a table; give the table with --input")
    return [Entry(text, f"sentence {n}") for n, text in enumerate(cohort.texts(), 1)]


def _deliver(found: Results, origins: list[str], report: JobReport) -> None:
    warnings = (f"{origins[r.index]}: {text}" for r in found.results for text in r.warnings)
    report.hand_over(found, warnings)
    if (corpus := found.corpus) is not None and corpus.unusable:
        named = corpus.first_unusable
        which = f", the first {len(named)} being" if len(named) < corpus.unusable else ""
        say(f"warning: {corpus.unusable} left out as unusable{which}:")
        for reject in named:
            say(f"  {origins[reject.index]}: {reject.reason}")
    if found.status == "cancelled":
        say("Stopped early. The scores are exact, but the corpus may hold higher ones.")
        raise typer.Exit(INTERRUPTED)
    if found.failures:
        raise ContrasentError(f"mining stopped early: {found.failures[0].error}")
    if not found.results:
        raise ContrasentError("every sentence was left out; give shorter ones")
