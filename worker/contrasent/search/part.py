"""What samplers, objectives and constraints have in common."""

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from contrasent.core.errors import ContrasentError, InputError, one_line
from contrasent.core.files import ResponseMap
from contrasent.core.parts import Role, load
from contrasent.core.sentence import Sentence
from contrasent.core.wordkinds import Lexicon
from contrasent.search.asking import Asking

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """What a part may know of its run. `weights` sum to 1, and `maps` are in the cohort's order."""

    seed: Sentence
    words: Sequence[str] = ()
    weights: Sequence[float] = (1,)
    maps: Sequence[ResponseMap] = ()
    response: str | None = None
    lexicon: Lexicon | None = None
    two_masks: float = 0
    tolerance: float = 0  # of screening
    error_bound: float = 0  # the tolerance of the scores that are returned


class Part:
    """Made afresh for every slice of a run, so it must remember nothing between calls.

    A part with options takes them as keyword arguments after the context.
    """

    def __init__(self, context: Context) -> None:
        self.context = context


def build(
    base: Callable[..., T], role: Role, name: str, context: Context, options: Mapping[str, Any]
) -> T:
    """The part with this name. `options` holds every plug-in's, by name."""
    cls: Callable[..., T] = load(role, name)
    if base not in (inspect.getmro(cls) if inspect.isclass(cls) else ()):
        raise InputError(f"the {role} {name!r} must subclass its base class in contrasent.plugins")
    try:
        arguments = inspect.signature(cls).bind(context, **options.get(name, {}))
    except TypeError as error:
        known = ", ".join(list(inspect.signature(cls).parameters)[1:]) or "none"
        raise InputError(f"the {role} {name!r}: {error}; its options are: {known}") from error
    try:
        return cls(*arguments.args, **arguments.kwargs)
    except ContrasentError:
        raise
    except Exception as error:  # a lab's code can raise anything
        raise InputError(
            f"the {role} {name!r} cannot be made ({type(error).__name__}: {one_line(error)}); "
            "check its options and its code"
        ) from error


def answered(value: T | Asking[T]) -> Asking[T]:
    """A part's method returns its value or, if it asks the models, is a generator."""
    if isinstance(value, Generator):
        value = yield from value
    return value
