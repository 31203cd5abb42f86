"""A MkDocs hook that makes the reference from the code, each time the manual is built."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, get_args, get_type_hints

import click
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pydantic import BaseModel

from contrasent import api, study
from contrasent.api.loading import Loading
from contrasent.api.signatures import OPTIONS_HEADING, Option, options_in
from contrasent.cli.commands import command_named
from contrasent.cli.main import NAMES
from contrasent.client import Client
from contrasent.jobs.status import Job
from contrasent.study.hosted import Participant, StoredSet, Verdict
from contrasent.tasks import KINDS
from contrasent.tasks.task import task_of

_LAST_COLUMNS = (
    "`sentence_number`, which is the # of tables and of the page, `vetoed` and `edited_from` if "
    "any result has them, and your own columns"
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for page in (commands, python, jobs, documents):
        name, content = f"reference/{page.__name__}.md", "\n\n".join(page())
        files.append(File.generated(config, name, content=content))
    return files


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "`contrasent COMMAND --help-all` prints the same."
    for name in NAMES:
        command = command_named(name)
        usage = " ".join(command.collect_usage_pieces(click.Context(command)))
        yield from (f"## {name}", f"`contrasent {name} {usage}`", _prose(command.help))
        for topic, rows in command.sections(everything=True).items():
            yield _table(topic, rows)


def python() -> Iterator[str]:
    yield "# Python calls"
    yield "`help()` shows the same, and [the guide](../guides/python.md) has examples."
    yield from _call("api.local", api.local)
    yield _options(options_in(Loading).values())
    yield from _call("api.connect", api.connect)
    lab = api.local()
    for name in (command.replace("-", "_") for command in NAMES):
        if name in study.__all__:
            yield from _call(f"study.{name}", getattr(study, name))
        elif hasattr(lab, name):
            yield from _call(f"lab.{name}", getattr(lab, name))
    yield from _call("Client", Client)
    for name, method in vars(Client).items():
        if not name.startswith("_") and method.__doc__:
            yield from _call(f"Client.{name}", method)


def jobs() -> Iterator[str]:
    yield "# Job kinds"
    yield "These are the fields of `POST /v1/jobs`, and of each entry of a job's `results`."
    yield "`maps`, `lexicon` and `style` take the hashes of [uploaded files](rest-api.md#routes)."
    for kind in KINDS:
        task = task_of(kind)
        fields = (one for one in options_in(task.spec).values() if one.name != "kind")
        columns = ", ".join(f"`{name}`" for name in (*task.columns, "warnings", "error"))
        yield from (f"## {kind}", _prose(task.about), _options(fields, "Field"))
        yield _fields(task.result, "Result")
        yield f"The CSV has {columns}, then {_LAST_COLUMNS}."


def documents() -> Iterator[str]:
    yield "# Documents"
    yield "These are the fields of what the calls return and save, and of their parts."
    yield "A job's result has further fields, [by its kind](jobs.md)."
    returned = (getattr(study, name).__annotations__["return"] for name in study.__all__)
    schemas: list[type] = [api.Results, Job, StoredSet, Participant, Verdict]
    schemas += [schema for one in returned for schema in _schemas_in(one)]
    results = [task_of(kind).result for kind in KINDS]
    for schema in (queue := schemas + results):  # it grows by their parts
        parts = (part for _, hint, _ in _members(schema) for part in _schemas_in(hint))
        queue += [part for part in dict.fromkeys(parts) if part not in queue]
        if schema not in results:
            about = vars(schema).get("__doc__") or ""
            about = "" if about.startswith(f"{schema.__name__}(") else about  # a dataclass's own
            yield from (f"## {schema.__name__}", _prose(about), _fields(schema, "Field"))


def _call(name: str, call: Callable[..., Any]) -> Iterator[str]:
    options: list[Option] = getattr(call, "options", [])
    hidden = {"self", *(option.name for option in options)}
    own = (one for one in inspect.signature(call).parameters.values() if one.name not in hidden)
    arguments = [one.replace(annotation=one.empty) for one in own]
    arguments += [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)] if options else []
    yield from (f"## {name}", f"`{name}{inspect.Signature(arguments)}`")
    yield _prose((call.__doc__ or "").partition(OPTIONS_HEADING)[0])
    yield _options(options)


def _options(options: Iterable[Option], title: str = "Option") -> str:
    def choices(option: Option) -> str:
        words = [f"`{one}`" for one in _leaves(option.field.annotation) if isinstance(one, str)]
        return f" Choose from {', '.join(words)}." if words else ""

    return _table(title, [(one.name, one.help + choices(one)) for one in options])


def _fields(schema: type, title: str) -> str:
    rows = []
    for name, hint, about in _members(schema):
        parts = (part.__name__ for part in _schemas_in(hint))
        links = (f"See [{part}](documents.md#{part.lower()})." for part in parts)
        rows.append((name, " ".join([about, *links])))
    return _table(title, rows)


def _members(schema: type) -> list[tuple[str, Any, str]]:
    """Each field's name, type and description."""
    if issubclass(schema, BaseModel):
        return [(n, f.annotation, f.description or "") for n, f in schema.model_fields.items()]
    return [(name, hint, "") for name, hint in get_type_hints(schema).items()]


def _leaves(hint: Any) -> list[Any]:
    return [leaf for one in get_args(hint) for leaf in _leaves(one)] or [hint]


def _schemas_in(hint: Any) -> list[type]:
    types = dict.fromkeys(one for one in _leaves(hint) if isinstance(one, type))
    return [one for one in types if issubclass(one, BaseModel) or dataclasses.is_dataclass(one)]


def _table(title: str, rows: Sequence[tuple[str, str]]) -> str:
    lines = [f"| `{name}` | {' '.join(_prose(text).split())} |" for name, text in rows]
    return "\n".join([f"| {title} | |", "| --- | --- |", *lines]) if rows else ""


def _prose(text: str | None) -> str:
    """Outside backquotes, a docstring's characters are no markup."""
    text = inspect.cleandoc(text or "")
    return re.sub(r"`[^`]*`|([*|])", lambda found: "\\" * bool(found[1]) + found[0], text)
