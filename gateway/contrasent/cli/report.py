"""Handing over a command's result: the file, then the table or the JSON, then the exit status."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_json

from contrasent.cli import options
from contrasent.cli.backends import Backend
from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.console import console, say, warn
from contrasent.cli.flags import Flags
from contrasent.cli.overwriting import place_for_unfinished
from contrasent.core.errors import ContrasentError, InputError
from contrasent.io.output import check_output, write_output
from contrasent.schemas.specs import JobSpec

if TYPE_CHECKING:
    from rich.console import RenderableType

    from contrasent.schemas.results import Results


class Report:
    SUFFIXES: tuple[str, ...] = (".json",)

    def __init__(self, as_json: options.Json = False, output: options.OutputFile = None) -> None:
        if output is not None:
            check_output(output, "results", *self.SUFFIXES)
        self._as_json = as_json
        self._output = output

    def deliver(
        self,
        document: object,
        table: "RenderableType",
        warnings: Iterable[str] = (),
        forms: Mapping[str, Callable[[], bytes]] = {},
    ) -> None:
        """`forms` makes the file's content, for the suffixes besides .json."""
        try:
            if self._output is not None:
                form = forms.get(self._output.suffix.lower())
                write_output(self._output, form() if form else to_json(document, indent=2) + b"\n")
        except ContrasentError:
            _print(to_json(document))  # hours of work must not be lost to a full disk
            raise
        if self._as_json:
            _print(to_json(document))
        else:
            _print_table(table)
        warn(*warnings)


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

    def keep_earlier_output(self, unfinished: "Results") -> None:
        if (
            self._output
            and (path := place_for_unfinished(unfinished, self._output)) != self._output
        ):
            say(f"{self._output} stays as it was. These unfinished results go to {path}.")
            self._output = path

    def run(self, backend: Backend, spec: JobSpec, origins: list[str] | None = None) -> None:
        """Do the job, and tell how it went. `origins` names the sentences of a corpus."""
        from contrasent.cli.outcomes import tell_ranking, tell_runs

        found = backend.run(spec, self.checkpointing)
        if origins is None:
            tell_runs(found, self)
        else:
            tell_ranking(found, origins, self)


def _print_table(table: "RenderableType") -> None:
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
