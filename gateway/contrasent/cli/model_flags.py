"""From the flags that say how models are loaded to each model's settings."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from contrasent.cli import options
from contrasent.core.errors import InputError
from contrasent.core.protocols import FAMILIES, PRECISIONS, ModelInfo, ModelSettings

PER_MODEL_FLAGS = ("device", "family", "tail", "revision", "precision")
_FOR_HELPERS_TOO = ("device", "precision")
_CHOICES: dict[str, Sequence[str]] = {"family": FAMILIES, "precision": PRECISIONS}


@dataclass(frozen=True)
class ModelFlags:
    """Each value in a list is `MODEL=VALUE` for one model, or `VALUE` for all the others."""

    device: options.Device = None
    family: options.Family = None
    tail: options.Tail = None
    revision: options.Revision = None
    precision: options.Precision = None
    word_end: options.WordEnd = False
    trust_remote_code: options.TrustRemoteCode = False

    def settings(
        self, cohort: Sequence[str], helpers: Iterable[str] = (), device: str = "cpu"
    ) -> list[ModelSettings]:
        """A bare device or precision reaches a proposer or judge too; other bare values do not."""
        names = list(dict.fromkeys([*cohort, *helpers]))
        for_all = {"device": device, "trust_remote_code": self.trust_remote_code}
        chosen: dict[str, dict[str, Any]] = {
            name: for_all | {"word_end": self.word_end and name in cohort} for name in names
        }
        for flag in PER_MODEL_FLAGS:
            values = by_model(flag, getattr(self, flag) or [], names)
            for name in names:
                shared = values.get(None) if name in cohort or flag in _FOR_HELPERS_TOO else None
                if (value := values.get(name, shared)) is not None:
                    chosen[name][flag] = value
        return [ModelSettings(name, **chosen[name]) for name in names]

    def refuse_for_server(self) -> None:
        for flag, values in asdict(self).items():
            if values:
                raise InputError(
                    f"--{flag.replace('_', '-')} has no effect with --server, whose models are "
                    "already loaded; give it to `contrasent up` or `contrasent serve` instead"
                )


def require_word_ends(wanted: Iterable[ModelSettings], loaded: Iterable[ModelInfo]) -> None:
    if any(model.word_end for model in wanted) and not any(info.word_end for info in loaded):
        raise InputError("--word-end is for causal models that read pieces, and none is; drop it")


def by_model(flag: str, values: Sequence[str], names: Sequence[str]) -> dict[str | None, str]:
    found: dict[str | None, str] = {}
    for text in values:
        name = max((n for n in names if text.startswith(n + "=")), key=len, default=None)
        if name is None and "=" in text:
            raise InputError(f"--{flag} {text!r} names none of the models: {', '.join(names)}")
        if name in found:
            raise InputError(
                f"--{flag} is given twice for {name or 'all models'}; write MODEL=VALUE for each"
            )
        found[name] = text if name is None else text.removeprefix(name + "=")
        if (choices := _CHOICES.get(flag)) and found[name] not in choices:
            raise InputError(f"--{flag} {found[name]!r} is not known; choose {', '.join(choices)}")
    return found
