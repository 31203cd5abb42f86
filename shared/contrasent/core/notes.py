"""What the user is told while work goes on, and how any message names an option.

An option stands in backquotes, as Python writes it: `max_words`, `fluency=False`,
`against="seed"`. The command line spells those as its flags, and the web page as its labels.
"""

import logging
import re
import sys
from collections.abc import Callable

from contrasent.core.errors import InputError

ERROR_PREFIX = "error: "  # of the line with which a command fails
# What stands in quotes is the user's own text, and stays as it is.
_OPTION = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)|`([a-z_]+)(?:=([^`]+))?`""")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


notes = logging.getLogger("contrasent.notes")
notes.setLevel(logging.INFO)
notes.addHandler(_Handler())
notes.propagate = False


def say(message: str) -> None:
    notes.info(message)


def warn(*warnings: str) -> None:
    for warning in dict.fromkeys(warnings):
        notes.warning(warning)


def respelled(message: str, spell: Callable[[str, str | None], str | None]) -> str:
    """`spell` gets each option's name and any value, and gives None for one that it lacks."""
    return _OPTION.sub(lambda found: (found[1] and spell(found[1], found[2])) or found[0], message)


def refuse_unused(reason: str, **options: object) -> None:
    """Those that are set would have no effect."""
    for name in (name for name, value in options.items() if value):
        raise InputError(f"`{name}` has no effect {reason}; drop it")
