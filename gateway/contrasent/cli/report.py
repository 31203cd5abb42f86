"""Handing over a command's result: the file, then the table or the JSON, then the exit status."""

import sys
from collections.abc import Callable
from pathlib import Path

import typer
from pydantic import BaseModel
from rich.console import RenderableType

from contrasent.cli.console import console, say
from contrasent.cli.tables import distributions_table, results_table
from contrasent.core.errors import ContrasentError
from contrasent.files.output import check_output, write_output
from contrasent.schemas.results import Results
from contrasent.schemas.scoring import Distributions

INTERRUPTED = 130


class Report:
    def __init__(self, as_json: bool, output: Path | None) -> None:
        if output is not None:
            check_output(output)
        self._as_json = as_json
        self._output = output

    def distributions(self, found: Distributions) -> None:
        self._deliver(found, lambda: distributions_table(found))
        for warning in found.warnings:
            say(f"warning: {warning}")

    def results(self, found: Results) -> None:
        self._deliver(found, lambda: results_table(found))
        for result in found.results:
            for warning in result.warnings:
                say(f"warning: sentence {result.index + 1}: {warning}")
        for failure in found.failures:
            say(f"failed: sentence {failure.index + 1}: {failure.error}")
        total = len(found.spec["sentences"])
        if found.status == "cancelled":
            say(f"Stopped early, with the best so far for {len(found.results)} of {total}.")
            raise typer.Exit(INTERRUPTED)
        if found.failures:
            raise ContrasentError(f"{len(found.failures)} of {total} sentences failed")

    def _deliver(self, document: BaseModel, table: Callable[[], RenderableType]) -> None:
        try:
            if self._output is not None:
                write_output(self._output, document.model_dump_json(indent=2))
        except ContrasentError:
            _print_json(document)  # hours of work must not be lost to a full disk
            raise
        if self._as_json:
            _print_json(document)
        else:
            _print_table(table())


def _print_json(document: BaseModel) -> None:
    _print(document.model_dump_json().encode())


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
