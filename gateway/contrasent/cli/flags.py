"""From a call's options to a command's flags, its help, and the spelling of its messages."""

import json
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from contrasent.api.loading import PER_MODEL
from contrasent.api.signatures import Option, plain_type
from contrasent.core.errors import ContrasentError, InputError, notes, respelled
from contrasent.options.search import SearchSettings

# Most people need no more than these, and a command's own.
_MAIN = {"input", "models", "model", "vocabulary_size", "time_limit", "max_evaluations", "seed"}
_MAIN |= {"strictness", "device", "server", "output", "save"}
_FLAGS = {"maps": "--map", "grid": "--vary", "options": "--option", "services": "--service"}
_FLAGS["as_json"] = "--json"
_WITHOUT_FLAG = ("vocabulary", "columns")  # they come from files
_LIST = "A,B"  # such a flag's items stand between commas; any list's flag can be repeated
_BY_TYPE = {int: "N", float: "X", Path: "FILE", list: _LIST}
_METAVARS = {
    **dict.fromkeys(("input", "maps", "lexicon", "style", "save"), "FILE"),
    **dict.fromkeys(("to", "data_dir"), "FOLDER"),
    **dict.fromkeys(("time_limit", "slice_seconds", "lease_seconds"), "SECONDS"),
    **dict.fromkeys(("server", "join", "broker_url", "database_url", "gateway_url"), "URL"),
    **dict.fromkeys((*PER_MODEL, "replicas"), "[MODEL=]VALUE"),
    "grid": "FLAG=A,B",
    "options": "PLUGIN.KEY=VALUE",
    "services": "MODEL=URL",
    "where": "COLUMN=VALUE",
}
_NOTES = {
    "grid": " Repeat it for a grid. Write a list as replace+insert, and no value as none.",
    "options": " A value is JSON, or text.",
}


class _Commas(click.types.StringParamType):
    envvar_list_splitter = ","  # and not spaces, which a folder's name may have


_TYPES = {_LIST: _Commas(), "FILE": click.Path(path_type=Path, readable=False)}


class Flag(click.Option):
    """It hands text on as it was typed, and the call's own schema reads it."""

    def __init__(self, option: Option, in_environment: bool = False) -> None:
        name, kind = option.name, option.kind
        self.option = option
        self.flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        choices = "|".join(get_args(kind)) if get_origin(kind) is Literal else None
        metavar = _METAVARS.get(name) or choices or _BY_TYPE.get(kind, "NAME")
        super().__init__(
            [f"{self.flag}/--no-{self.flag[2:]}" if kind is bool else self.flag, name],
            default=None,
            multiple=kind in (list, dict),
            metavar=None if kind is bool else metavar,
            envvar=f"CONTRASENT_{name.upper()}" if in_environment else None,
            type=bool if kind is bool else _TYPES.get(metavar, str),
            help=option.help + _NOTES.get(name, ""),
        )

    @property
    def is_main(self) -> bool:
        return self.option.topic is None or self.name in _MAIN

    def row(self) -> tuple[str, str]:
        """For the help. A switch that is off by default does not show its opposite."""
        has_opposite = self.is_flag and self.option.field.default is not False
        words = f"{self.flag} / {self.secondary_opts[0]}" if has_opposite else self.flag
        variable = f" [or {self.envvar}]" if self.envvar else ""
        return f"{words} {self.metavar or ''}".strip(), f"{self.help}{variable}"

    def read(self, typed: Any) -> Any:
        if self.metavar == _LIST:
            return _split(",".join(typed), self.flag)
        if parse := _PARSERS.get(self.option.name):
            return parse(typed)
        return list(typed) if self.multiple else typed


class Command(click.Command):
    """`run` gets the arguments and the flags that were given, by the names of their options."""

    def __init__(
        self,
        name: str,
        help: str,
        run: Callable[..., object],
        options: Iterable[Option],
        arguments: Sequence[click.Argument] = (),
        environment: Collection[str] = (),
    ) -> None:
        offered = (option for option in options if option.name not in _WITHOUT_FLAG)
        self.flags = {one.name: Flag(one, one.name in environment) for one in offered}
        self._run = run
        everything = click.Option(["--help-all"], is_flag=True, is_eager=True, callback=_help_all)
        everything.expose_value = False
        params = [*arguments, *self.flags.values(), everything]
        super().__init__(name, params=params, help=self.spelled(help))

    def invoke(self, ctx: click.Context) -> None:
        def spell(record: logging.LogRecord) -> bool:
            record.msg = self.spelled(record.getMessage())
            return True

        given = {name: value for name, value in ctx.params.items() if name not in self.flags}
        for name, flag in self.flags.items():  # so that no message blames a flag that nobody typed
            if ctx.get_parameter_source(name) == click.core.ParameterSource.ENVIRONMENT:
                flag.flag = str(flag.envvar)
        notes.addFilter(spell)
        try:
            typed = ((name, ctx.params[name]) for name in self.flags)
            given |= {n: self.flags[n].read(value) for n, value in typed if value not in (None, ())}
            self._run(**given)
        except ContrasentError as error:
            error.args = (self.spelled(str(error)),)
            raise
        finally:
            notes.removeFilter(spell)

    def spelled(self, message: str) -> str:
        def spell(name: str, value: str | None) -> str | None:
            if (flag := self.flags.get(name)) is None:
                return None
            if value in (None, "True", "False"):
                return flag.secondary_opts[0] if value == "False" else flag.flag
            return " ".join((flag.flag, value.strip('"')))

        return respelled(message, spell)

    def sections(self, everything: bool) -> dict[str, list[tuple[str, str]]]:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for flag in self.flags.values():
            if flag.is_main or everything:
                words, text = flag.row()
                topic = "Options" if flag.is_main else str(flag.option.topic)
                sections.setdefault(topic, []).append((words, self.spelled(text)))
        return sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = self.sections(everything=True)
        shown = sections if ctx.meta.get("everything") else self.sections(everything=False)
        for topic, rows in shown.items():
            with formatter.section(topic):
                formatter.write_dl(rows)
        if more := [topic.lower() for topic in sections if topic not in shown]:
            formatter.write_paragraph()
            formatter.write_text(f"--help-all has the other options: {', '.join(more)}.")


def _help_all(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta["everything"] = True
        click.echo(ctx.get_help())
        ctx.exit()


def _split(text: str, flag: str) -> list[str]:
    if not all(items := [item.strip() for item in text.split(",")]):
        raise InputError(f"{flag} has an empty item in {text!r}; write it as A,B")
    return items


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text


def _assignments(texts: Sequence[str], flag: str, example: str) -> Iterator[tuple[str, str]]:
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise InputError(f"{flag} {text!r} should be like {example}")
        yield name, value


def _plug_in_options(texts: Sequence[str]) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    for name, value in _assignments(texts, "--option", "PLUGIN.KEY=VALUE"):
        plug_in, _, key = name.rpartition(".")
        if not (plug_in and key) or key in options.setdefault(plug_in, {}):
            raise InputError(f"--option {name!r} should be like PLUGIN.KEY=VALUE, each key once")
        options[plug_in][key] = _json_or_text(value)
    return options


def _grid(texts: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for name, values in _assignments(texts, "--vary", "sampler=masked,random"):
        if (field := name if "." in name else name.strip(" -").replace("-", "_")) in grid:
            raise InputError(f"--vary names {name} twice; give all its values at once")
        grid[field] = [_varied(field, item) for item in _split(values, "--vary")]
    return grid


def _varied(field: str, text: str) -> Any:
    if field not in SearchSettings.model_fields:
        return _json_or_text(text)
    is_list = plain_type(SearchSettings.model_fields[field].annotation) is list
    if text == "none":
        return [] if is_list else None
    return text.split("+") if is_list else text


def _where(texts: Sequence[str]) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for column, value in _assignments(texts, "--where", "trial_type=synthetic"):
        wanted.setdefault(column, []).append(value)
    return wanted


_PARSERS = {"options": _plug_in_options, "grid": _grid, "where": _where}
