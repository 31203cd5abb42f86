"""The terminal. Results go to standard output, and all else to standard error."""

import sys

from rich.console import Console

ERROR_PREFIX = "error: "


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def console(*, stderr: bool = False) -> Console:
    """Shows users' text as it is, never as markup, and wraps it only on a terminal."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 20_000
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)
