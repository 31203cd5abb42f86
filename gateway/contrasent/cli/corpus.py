"""What the commands that take a corpus share: reading it, and accounting for all of it."""

from dataclasses import dataclass
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.console import say
from contrasent.cli.inputs import texts
from contrasent.cli.report import INTERRUPTED, JobReport
from contrasent.cli.setting_flags import fields_of
from contrasent.core.errors import ContrasentError, InputError
from contrasent.files.corpora import Entry, read_corpus
from contrasent.schemas.results import NaturalPair, Results, RunResult
from contrasent.schemas.spec import CorpusSpec

corpus_flags = fields_of(CorpusSpec, ["top", "min_words", "max_words"])


@dataclass(frozen=True)
class CorpusInput:
    sentences: options.Sentences = None
    input_files: options.InputFiles = None
    column: Annotated[
        str | None,
        typer.Option(
            "--column",
            "--sentence-column",
            metavar="NAME",
            help="Read --input as CSV, TSV or xlsx with a header: the column of the sentences.",
        ),
    ] = None

    def entries(self) -> list[Entry]:
        if self.input_files and not self.sentences:
            return [entry for path in self.input_files for entry in read_corpus(path, self.column)]
        if self.column is not None and not self.input_files:
            raise InputError("--column names a column of a table; give the table with --input")
        given = texts(self.sentences, self.input_files, "sentences")
        return [Entry(text, f"sentence {n}") for n, text in enumerate(given, 1)]


def deliver_ranking(found: Results, entries: list[Entry], report: JobReport) -> None:
    origins = [entry.origin for entry in entries]

    def origin(result: RunResult) -> str:
        places = result.indices if isinstance(result, NaturalPair) else [result.index]
        return " and ".join(origins[place] for place in places)

    report.hand_over(found, (f"{origin(r)}: {text}" for r in found.results for text in r.warnings))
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
        raise ContrasentError(f"the ranking stopped early: {found.failures[0].error}")
    if corpus is None or not corpus.screened:
        raise ContrasentError("every sentence was left out, for the reasons above")
    if not found.results:
        say("warning: no two sentences of one length are ranked oppositely; give a larger corpus")
