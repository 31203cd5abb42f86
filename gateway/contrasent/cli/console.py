"""The terminal. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

    from contrasent.core.protocols import ModelInfo

ERROR_PREFIX = "error: "


def say(message: str) -> None:
    from contrasent.core.notes import respelled

    def flag(name: str, value: str | None) -> str | None:
        if name in ("compare", "restyle", "score"):
            return None
        if name in ("pairs", "select", "analyze", "up", "frames", "synthesize", "dream", "submit"):
            return None
        name = name.replace("_", "-")
        if value in (None, "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} {value.strip(chr(34))}"

    message = respelled(message, flag)
    print(message, file=sys.stderr, flush=True)


def warn(*warnings: str) -> None:
    for warning in dict.fromkeys(warnings):
        say(f"warning: {warning}")


def warn_of(models: Iterable["ModelInfo"]) -> None:
    warn(*(warning for info in models for warning in info.warnings))


def console(*, stderr: bool = False) -> "Console":
    """Shows users' text as it is, never as markup, and wraps it only on a terminal."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 20_000
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)
