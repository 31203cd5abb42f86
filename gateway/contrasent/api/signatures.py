"""The options of each call, from which its help, its flags and its reference are made."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from contrasent.api.inputs import BlockedWordsInput, ListLayout, VocabularyInput, path_of
from contrasent.api.regions import RowChoice
from contrasent.api.saving import JobSaving
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.files import FILE_FIELDS
from contrasent.options.search import SearchSettings
from contrasent.tasks import VARIANTS
from contrasent.tasks.task import task_of

F = TypeVar("F", bound=Callable[..., Any])
OPTIONS_HEADING = "\n\nOptions:"  # in a docstring
_OF_REST_ALONE = ("kind", "sentences", "search", "settings")


@dataclass(frozen=True)
class Option:
    """Those that are the call's own have no `topic`."""

    name: str
    field: FieldInfo
    topic: str | None
    is_required: bool

    @property
    def help(self) -> str:
        default = self.field.default
        shown = ",".join(map(str, default)) if isinstance(default, list | tuple) else default
        is_plain = self.field.is_required() or shown in (None, "", {}) or isinstance(shown, bool)
        ending = " [required]" if self.is_required else "" if is_plain else f" [default: {shown}]"
        return " ".join(f"{self.field.description}{ending}".split())

    @property
    def kind(self) -> Any:
        return plain_type(self.field.annotation)

    def read(self, value: Any) -> Any:
        """As a notebook may give it: an array, a path with ~, or one item for a list."""
        value = _plain(value, self.name in FILE_FIELDS or Path in get_args(self.field.annotation))
        return [value] if self.kind is list and not isinstance(value, list | dict) else value

    @property
    def parameter(self) -> Parameter:
        default = None if self.field.is_required() else self.field.default
        shown = Parameter.empty if self.is_required else default
        return Parameter(self.name, Parameter.KEYWORD_ONLY, default=shown)


def plain_type(annotation: Any) -> Any:
    """Without None, bounds, and the type of any items."""
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return plain_type(next(one for one in get_args(annotation) if one is not NoneType))
    return get_origin(annotation) if get_origin(annotation) in (list, dict) else annotation


def _plain(value: Any, is_path: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return [_plain(item, is_path) for item in value]
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    return path_of(value) if is_path and isinstance(value, str) else value


def options_in(*models: type[BaseModel]) -> dict[str, Option]:
    options: dict[str, Option] = {}
    for model in models:
        bases: list[Any] = [b for one in (*getattr(model, "GROUPS", ()), model) for b in one.mro()]
        topics = {f: b.TOPIC for b in bases if "TOPIC" in vars(b) for f in b.model_fields}
        for name, field in model.model_fields.items():
            options.setdefault(name, Option(name, field, topics.get(name), field.is_required()))
    return options


def _options_of_kind(kind: str) -> dict[str, Option]:
    spec = task_of(kind).spec
    models: list[type[BaseModel]] = [ListLayout, spec, JobSaving]
    models += [SearchSettings] if "search" in spec.model_fields else []
    offered = options_in(*models)
    models += [VocabularyInput] if "vocabulary" in offered else []
    models += [BlockedWordsInput] if "blocked_words" in offered else []
    models += [RowChoice] if kind == "surprisal" else []
    return {name: one for name, one in options_in(*models).items() if name not in _OF_REST_ALONE}


def variants_of(command: str) -> dict[str, str]:
    """By the option that asks for each."""
    return {option: kind for kind, (main, option) in VARIANTS.items() if main == command}


def job_options(command: str) -> dict[str, Option]:
    """A lab has its own `models`, so a call need not name them."""
    options = _options_of_kind(command)
    optional = {name: options[name] for name in options.keys() & {"models"}}
    for kind in variants_of(command).values():
        optional |= {n: one for n, one in _options_of_kind(kind).items() if n not in options}
    return options | {name: replace(one, is_required=False) for name, one in optional.items()}


def job_help(command: str) -> str:
    lines = [inspect.cleandoc(task_of(command).spec.__doc__ or "")]
    for option, kind in variants_of(command).items():
        text = inspect.cleandoc(task_of(kind).spec.__doc__ or "")
        lines.append(f"With `{option}`, {text[0].lower()}{text[1:]}")
    return "\n\n".join(lines)


def kind_for(command: str, given: Collection[str]) -> str:
    """The kind of job that these options ask for. It refuses those that this kind lacks."""
    variants = variants_of(command)
    asking = next((option for option in variants if option in given), None)
    kind = variants[asking] if asking else command
    own = _options_of_kind(kind)
    reason = f"with `{asking}`" if asking else f"without `{'` or `'.join(variants)}`"
    refuse_unused(reason, **{name: name not in own for name in given})
    return kind


def documented(options: Mapping[str, Option]) -> Callable[[F], F]:
    """Shows a function's `**options` one by one, in its help and to a notebook's completion."""

    def document(function: F) -> F:
        own = inspect.signature(function)

        @functools.wraps(function)
        def call(*arguments: Any, **given: Any) -> Any:
            named = {name: given.pop(name) for name in own.parameters if name in given}
            return function(*arguments, **named, **_read(given, options))

        kept = [one for one in own.parameters.values() if one.kind != one.VAR_KEYWORD]
        kept += [option.parameter for option in options.values()]
        lines = "".join(f"\n    {name}: {one.help}" for name, one in options.items())
        call.__doc__ = inspect.cleandoc(function.__doc__ or "") + OPTIONS_HEADING + lines
        call.__dict__["__signature__"] = own.replace(parameters=kept)
        call.__dict__["options"] = list(options.values())
        return cast(F, call)

    return document


def _read(given: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, Any]:
    """None is as good as no value."""
    for name in given.keys() - options.keys():
        guess = "".join(f"did you mean `{one}`? " for one in get_close_matches(name, options, 1))
        raise InputError(f"there is no option `{name}` here; {guess}help() lists them")
    return {name: options[name].read(value) for name, value in given.items() if value is not None}
