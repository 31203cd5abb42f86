"""The commands. Each hands its flags to one call of the library, and prints what comes back."""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from contrasent.api.lab import Lab
from contrasent.api.loading import Loading
from contrasent.api.places import Access, LocalLab, RemoteLab
from contrasent.api.signatures import OPTIONS_HEADING, Option, job_help, job_options, options_in
from contrasent.cli.flags import Command
from contrasent.core.errors import ContrasentError, InputError, refuse_unused
from contrasent.documents import Shown
from contrasent.schema import Input, taken, validated
from contrasent.tasks import COMMANDS
from contrasent.tasks.task import Results, Runs

_TEXTS = click.Argument(["texts"], nargs=-1)
_STUDY_ARGUMENTS = {
    "select": [click.Argument(["results"], nargs=-1, required=True)],
    "analyze": [click.Argument(["answers"], nargs=-1, required=True)],
    "power": [click.Argument(["set"])],
    "host": [click.Argument(["set"])],
    "export": [click.Argument(["set"])],
    "encode": [click.Argument(["table"])],
    "plot": [click.Argument(["figure"]), click.Argument(["results"], nargs=-1, required=True)],
}


class _Place(Access, Loading):
    TOPIC = "Server"
    server: str | None = None
    """Submit to this gateway, instead of loading the models here."""

    def lab(self) -> Lab:
        if self.server is None:
            return LocalLab(self, is_one_call=True)
        reason = "with `server`, whose models `contrasent up` has loaded already"
        refuse_unused(reason, **{f: value for f, value in self if f in Loading.model_fields})
        return RemoteLab(self.server, self.token)


class _Own(Input):
    """What Python has as arguments, or has no use for."""

    input: list[Path] | None = None
    """Text, CSV, TSV, xlsx or JSON Lines; - is standard input."""
    as_json: bool = False
    """Print one JSON document, not a table."""
    set: Path | None = None
    """The set or its manifest, whose models are compared."""
    natural: Path | None = None
    """Natural sentences for controls, besides the seeds."""
    to: Path
    """A new or empty folder."""


_OWN = options_in(_Own)
_STUDY_FLAGS = {"analyze": [_OWN["set"]], "export": [_OWN["to"]], "select": [_OWN["natural"]]}


def command_named(name: str) -> Command:
    if name in COMMANDS:
        return _of_texts(name, job_help(name), job_options(name).values())
    if name in ("next-word", "check"):
        method = getattr(Lab, name.replace("-", "_"))
        return _of_texts(name, _help_of(method), method.options)
    if name == "repeat":
        return _repeating()
    if name in _STUDY_ARGUMENTS:
        return _of_study(name)
    from contrasent.launcher.servers import SERVERS

    server = SERVERS[name]

    def run(**given: Any) -> None:
        validated(server, given).run()

    return Command(name, _help_of(server), run, options_in(server).values(), [], server.ENVIRONMENT)


def _help_of(call: object) -> str:
    return inspect.cleandoc(call.__doc__ or "").partition(OPTIONS_HEADING)[0]


def _of_texts(name: str, help: str, options: Iterable[Option]) -> Command:
    def call(lab: Lab, texts: Sequence[str], input: Sequence[Path] = (), **given: Any) -> None:
        found = getattr(lab, name.replace("-", "_"))([*texts, *input], **given)
        if isinstance(found, Results):
            _require_success(found)
        elif getattr(found, "status", "succeeded") != "succeeded":
            raise ContrasentError("some texts were not read, so their rows have no surprisal")

    return _with_lab(name, help, call, [_OWN["input"], *options], [_TEXTS])


def _repeating() -> Command:
    def call(lab: Lab, results: str, **given: Any) -> None:
        _require_success(lab.repeat(results, **given))

    method: Any = Lab.repeat
    return _with_lab(
        "repeat", _help_of(method), call, method.options, [click.Argument(["results"])]
    )


def _of_study(name: str) -> Command:
    from contrasent import study

    function, arguments = getattr(study, name), _STUDY_ARGUMENTS[name]
    options = [*_STUDY_FLAGS.get(name, ()), *function.options]
    if "lab" in inspect.signature(function).parameters:
        return _with_lab(name, _help_of(function), function, options, arguments)

    def run(**given: Any) -> None:
        if (needed := "to" if name == "export" else "save") not in given:
            raise InputError(f"say where it goes, with `{needed}`")
        function(**given)

    return Command(name, _help_of(function), run, options, arguments)


def _with_lab(
    name: str,
    help: str,
    call: Callable[..., object],
    options: Iterable[Option],
    arguments: Sequence[click.Argument],
) -> Command:
    def run(as_json: bool = False, **given: Any) -> None:
        lab, shown = taken(_Place, given).lab(), []

        def show(document: Shown) -> None:
            shown.append(document)
            _print(document, as_json)

        lab.show = show
        try:
            call(lab=lab, **given)
        finally:
            if lab.last is not None and not shown:  # hours of work must not be lost to a full disk
                _print(lab.last, as_json=True)

    everything = [*options, *options_in(_Place).values(), _OWN["as_json"]]
    return Command(name, help, run, everything, arguments, environment=["server"])


def _require_success(found: Results) -> None:
    runs = Runs(found.spec)
    if found.status == "cancelled":
        raise KeyboardInterrupt
    if found.failures and runs.task.findings:
        raise ContrasentError("the ranking stopped early")
    if found.failures:
        noun = "runs" if len(runs.labels) > 1 else "sentences"
        raise ContrasentError(f"{len(found.failures)} of {len(runs)} {noun} failed")
    if found.corpus and not found.corpus.screened:
        raise ContrasentError("every sentence was left out, for the reasons above")


def _print(document: Shown, as_json: bool) -> None:
    if as_json:
        content = document.dumped("json")
    else:
        content = document.text(sys.stdout.isatty()).encode(sys.stdout.encoding, "backslashreplace")
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(content + b"\n")
    except BrokenPipeError:
        pass  # the reader, such as `head`, has all that it wants
    except OSError as error:
        raise ContrasentError(f"cannot print: {error.strerror}; use --output") from error
