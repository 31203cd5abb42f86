"""The flags of the search's settings, derived from the job spec: a new field is a new flag."""

import inspect
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer

from contrasent.cli.flags import Flags, Given, taking
from contrasent.cli.inputs import told
from contrasent.cli.options import spec_option, split_list
from contrasent.core.errors import InputError
from contrasent.io.lists import read_words
from contrasent.schema import Input
from contrasent.schemas.settings import Measure, SearchSettings
from contrasent.schemas.spec import CorpusSpec

_METAVARS = {int: "N", float: "X", str: "NAME", list[str]: "A,B"}
_OWN_METAVARS = {"proposals": "K", "discount": "GAMMA", "time_limit": "SECONDS"}


def _flag_type(field: str, spec: type[Input] = SearchSettings) -> Any:
    annotation: Any = spec.model_fields[field].annotation
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    return list[str] if get_origin(annotation) is list else annotation


def fields_of(spec: type[Input], fields: Iterable[str] | None = None) -> Callable[..., Given]:
    """A flag for each of these fields, or for all but the plug-ins' options."""

    def given(**flags: Any) -> Given:
        return {
            field: split_list(value, f"--{field.replace('_', '-')}")
            if _flag_type(field, spec) == list[str]
            else value
            for field, value in flags.items()
            if value is not None
        }

    def parameter(field: str) -> inspect.Parameter:
        kind = _flag_type(field, spec)
        option = spec_option(field, _OWN_METAVARS.get(field) or _METAVARS.get(kind), spec)
        return inspect.Parameter(
            field,
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if spec.model_fields[field].is_required() else None,
            annotation=Annotated[kind | None, option],
        )

    chosen = fields or [field for field in spec.model_fields if field != "options"]
    return taking(list(map(parameter, chosen)), given)


def _plug_in_options(
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="PLUGIN.KEY=VALUE", help="A plug-in's own setting: JSON, or text."),
    ] = None,
) -> Given:
    options: dict[str, Given] = {}
    for text in option or ():
        name, equals, value = text.partition("=")
        plug_in, _, key = name.rpartition(".")
        if not (plug_in and key and equals) or key in options.setdefault(plug_in, {}):
            raise InputError(f"--option {text!r} should be like PLUGIN.KEY=VALUE, each key once")
        options[plug_in][key] = _json_or_text(value)
    return {"options": options} if options else {}


def measure_flags(
    fields: Annotated[Given, Flags(fields_of(Measure))],
    options: Annotated[Given, Flags(_plug_in_options)],
) -> Given:
    return fields | options


def searching_with(own: Callable[..., Given]) -> Callable[..., Given]:
    """A search's `own` flags, with those that no field has."""

    def flags(
        fields: Annotated[Given, Flags(own)],
        options: Annotated[Given, Flags(_plug_in_options)],
        blocked_words_file: Annotated[
            Path | None, typer.Option(metavar="FILE", help="More blocked words, one a line.")
        ] = None,
    ) -> Given:
        if blocked_words_file is not None:
            more = read_words(blocked_words_file)
            fields = fields | {
                "blocked_words": [*fields.get("blocked_words", ()), *told(more).texts]
            }
        return fields | options

    return flags


search_flags = searching_with(fields_of(SearchSettings))
corpus_flags = fields_of(CorpusSpec, ["top", "min_words", "max_words"])


def grid_flags(
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="FLAG=A,B",
            help="A flag of the search, or PLUGIN.KEY, and its values; repeat it for a grid. "
            "Write a list as replace+insert, and no value as none.",
        ),
    ],
) -> Given:
    grid: Given = {}
    for text in vary:
        flag, _, values = text.partition("=")
        field = flag if "." in flag else flag.strip().lstrip("-").replace("-", "_")
        if not values or field in grid:
            raise InputError(
                f"--vary {text!r} should be like sampler=masked,random, each flag once"
            )
        grid[field] = [_value(field, item) for item in split_list([values], "--vary")]
    return grid


def _value(field: str, text: str) -> Any:
    if field not in SearchSettings.model_fields:
        return _json_or_text(text)
    is_list = _flag_type(field) == list[str]
    if text == "none":
        return [] if is_list else None
    return text.split("+") if is_list else text


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
