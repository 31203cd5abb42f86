"""From the flags that say how models are loaded to each model's settings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from contrasent.core.errors import InputError
from contrasent.core.protocols import FAMILIES, ModelSettings


@dataclass(frozen=True)
class ModelFlags:
    """Each value is `MODEL=VALUE` for one model, or `VALUE` for all the others."""

    device: list[str] | None
    family: list[str] | None
    tail: list[str] | None
    revision: list[str] | None

    def settings(self, cohort: Sequence[str], proposer: str | None = None) -> list[ModelSettings]:
        """Of the bare values, only the device reaches a proposer outside the cohort."""
        names = list(dict.fromkeys([*cohort, *([] if proposer is None else [proposer])]))
        chosen: dict[str, dict[str, Any]] = {name: {} for name in names}
        for flag, values in asdict(self).items():
            by_model = _by_model(flag, values or [], names)
            for name in names:
                shared = by_model.get(None) if name in cohort or flag == "device" else None
                if (value := by_model.get(name, shared)) is not None:
                    chosen[name][flag] = value
        return [ModelSettings(name, **chosen[name]) for name in names]

    def refuse_for_server(self) -> None:
        for flag, values in asdict(self).items():
            if values:
                raise InputError(
                    f"--{flag} has no effect with --server, whose models are already loaded; "
                    "give it to `contrasent up` or `contrasent serve` instead"
                )


def _by_model(flag: str, values: Sequence[str], names: Sequence[str]) -> dict[str | None, str]:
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
        if flag == "family" and found[name] not in FAMILIES:
            raise InputError(f"--family {found[name]!r} is not known; choose {', '.join(FAMILIES)}")
    return found
