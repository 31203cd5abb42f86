"""From the options that say how models are loaded to each model's settings."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from contrasent.core.devices import AUTO
from contrasent.core.errors import InputError
from contrasent.core.protocols import FAMILIES, PRECISIONS, ModelInfo, ModelSettings
from contrasent.options import Group

PER_MODEL = ("device", "family", "tail", "revision", "precision")
_FOR_HELPERS_TOO = ("device", "precision")
_CHOICES: dict[str, Sequence[str]] = {"family": FAMILIES, "precision": PRECISIONS}


def _as_list(given: Any) -> Any:
    if isinstance(given, Mapping):
        return [f"{model}={value}" for model, value in given.items()]
    return [given] if isinstance(given, str) else given


# Each item is MODEL=VALUE for one model, or VALUE for all the others.
PerModel = Annotated[list[str], BeforeValidator(_as_list), Field([])]


class Loading(Group):
    TOPIC = "Loading models"
    device: PerModel
    """cpu, mps, cuda:N, or cuda:N+M to spread a model. By default auto: a GPU with room, or
    else the CPU."""
    family: PerModel
    """causal, masked or span. Detected by default."""
    tail: PerModel
    """What follows a masked model's mask, as in '[MASK] .'"""
    revision: PerModel
    """A branch, tag or commit on the hub."""
    precision: PerModel
    """float32 (the default), half (on a GPU float16, unless it overflows), bfloat16 or float16.
    Only float32 gives repeatable scores, within their bound."""
    word_end: bool = False
    """Count the probability that the word ends, in causal models. Slow."""
    trust_remote_code: bool = False
    """Run the Python code that comes with a model. Read it first."""

    def settings_for(
        self, cohort: Collection[str], helpers: Iterable[str] = ()
    ) -> dict[str, ModelSettings]:
        """A bare device or precision reaches a proposer or judge too; other bare values do not."""
        names = list(dict.fromkeys([*cohort, *helpers]))
        for_all = {"device": AUTO, "trust_remote_code": self.trust_remote_code}
        chosen: dict[str, dict[str, Any]] = {
            name: for_all | {"word_end": self.word_end and name in cohort} for name in names
        }
        for option in PER_MODEL:
            values = by_model(option, getattr(self, option), names)
            for name in names:
                shared = values.get(None) if name in cohort or option in _FOR_HELPERS_TOO else None
                if (value := values.get(name, shared)) is not None:
                    chosen[name][option] = value
        return {name: ModelSettings(name, **chosen[name]) for name in names}


def by_model(option: str, values: Sequence[str], names: Sequence[str]) -> dict[str | None, str]:
    found: dict[str | None, str] = {}
    for text in values:
        name = max((n for n in names if text.startswith(n + "=")), key=len, default=None)
        if name is None and "=" in text:
            raise InputError(f"`{option}` {text!r} names none of the models: {', '.join(names)}")
        if name in found:
            raise InputError(f"`{option}` is given twice for {name or 'all models'}; give one each")
        found[name] = text if name is None else text.removeprefix(name + "=")
        if (choices := _CHOICES.get(option)) and found[name] not in choices:
            raise InputError(f"`{option}` {found[name]!r} is unknown; choose {', '.join(choices)}")
    return found


def require_word_ends(wanted: Iterable[ModelSettings], loaded: Iterable[ModelInfo]) -> None:
    if any(model.word_end for model in wanted) and not any(info.word_end for info in loaded):
        raise InputError("`word_end` is for causal models that read pieces, and none is; drop it")
