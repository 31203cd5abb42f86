"""Handing over a command's result: the file, then the table or the JSON, then the exit status."""

import codecs
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from pydantic_core import to_json
from rich.console import RenderableType

from contrasent.cli import options
from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.console import console, say, warn
from contrasent.cli.flags import Flags
from contrasent.cli.tables import results_table
from contrasent.core.errors import ContrasentError, InputError
from contrasent.files.exports import export
from contrasent.files.output import check_output, write_output
from contrasent.schemas.merging import count_runs, count_settings
from contrasent.schemas.results import (
    DreamResult,
    Failure,
    NaturalPair,
    PairResult,
    Results,
    RunResult,
)

INTERRUPTED = 130


class Report:
    SUFFIXES: tuple[str, ...] = (".json",)

    def __init__(self, as_json: options.Json = False, output: options.OutputFile = None) -> None:
        if output is not None:
            check_output(output, "results", *self.SUFFIXES)
        self._as_json = as_json
        self._output = output

    def deliver(
        self, document: object, table: RenderableType, warnings: Iterable[str] = ()
    ) -> None:
        try:
            if self._output is not None:
                write_output(self._output, self._content(document, self._output.suffix.lower()))
        except ContrasentError:
            _print(to_json(document))  # hours of work must not be lost to a full disk
            raise
        if self._as_json:
            _print(to_json(document))
        else:
            _print_table(table)
        warn(*warnings)

    def _content(self, document: object, suffix: str) -> bytes:
        return to_json(document, indent=2) + b"\n"


class JobReport(Report):
    SUFFIXES = (".json", ".jsonl", ".csv")

    def __init__(
        self,
        as_json: options.Json = False,
        output: Annotated[
            Path | None,
            typer.Option(
                metavar="FILE",
                help="Also write the results here: the document (.json), or a row a run "
                "(.jsonl, .csv). A job that was interrupted then goes on when it is repeated.",
            ),
        ] = None,
        checkpoint: Annotated[
            Path | None,
            typer.Option(metavar="FILE", help="Keep the job's progress here, and go on from it."),
        ] = None,
    ) -> None:
        super().__init__(as_json, output)
        if checkpoint and output and checkpoint.resolve() == output.resolve():
            raise InputError("--checkpoint and --output name the same file; give each its own")
        self.checkpointing = Checkpointing(checkpoint, output)

    def hand_over(self, found: Results, warnings: Iterable[str]) -> None:
        self.deliver(found, results_table(found), warnings)
        self.checkpointing.finish(found.status == "succeeded")

    def _content(self, document: object, suffix: str) -> bytes:
        if suffix == ".json" or not isinstance(document, Results):
            return super()._content(document, suffix)
        if suffix == ".csv":  # without the mark, Excel garbles accents
            return codecs.BOM_UTF8 + export(document, "csv")
        return export(document, "jsonl")

    def results(self, found: Results) -> None:
        warnings = (f"{_named(found, r)}: {text}" for r in found.results for text in r.warnings)
        self.hand_over(found, warnings)
        for failure in found.failures:
            say(f"failed: {_named(found, failure)}: {failure.error}")
        total = count_runs(found.spec)
        if found.status == "cancelled":
            say(f"Stopped early, with the best so far for {len(found.results)} of {total}.")
            raise typer.Exit(INTERRUPTED)
        if found.failures:
            noun = "runs" if count_settings(found.spec) > 1 else "sentences"
            raise ContrasentError(f"{len(found.failures)} of {total} {noun} failed")


def _named(found: Results, run: RunResult | Failure) -> str:
    """A comparison's warnings are mostly the sentence's, and the same under every setting."""
    several = count_settings(found.spec) > 1
    assert not isinstance(run, NaturalPair)
    own = isinstance(run, Failure | DreamResult | PairResult)
    setting = f", {getattr(run, 'setting', '')}" if several and own else ""
    return f"sentence {run.index + 1}{setting}"


def _print_table(table: RenderableType) -> None:
    terminal = console()
    with terminal.capture() as captured:
        terminal.print(table)
    text = "\n".join(line.rstrip() for line in captured.get().splitlines())
    _print(text.encode(sys.stdout.encoding, "backslashreplace"))


def _print(data: bytes) -> None:
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(data + b"\n")
    except BrokenPipeError:
        pass  # the reader, such as `head`, has all that it wants
    except OSError as error:
        raise ContrasentError(
            f"cannot print the results: {error.strerror}; use --output"
        ) from error


Reporting = Annotated[Report, Flags(Report)]
JobReporting = Annotated[JobReport, Flags(JobReport)]
