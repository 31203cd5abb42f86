"""What users are told: every error that is raised on purpose, and notes while work goes on.

A message names the cause and the remedy. An option stands in it in backquotes, as Python writes
it: `max_words`, `fluency=False`. The commands spell those as flags, and the web page as labels.
"""

import logging
import re
import sys
from collections.abc import Callable

ERROR_PREFIX = "error: "  # of the line with which a command fails
# What stands in quotes is the user's own text, and stays as it is.
_OPTION = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)|`([a-z_]+)(?:=([^`]+))?`""")


class ContrasentError(Exception):
    """The root of the tree. Over HTTP, `code` names the class and `status` is the response's."""

    code = "failure"
    status = 500

    def __init_subclass__(cls, code: str | None = None, status: int | None = None) -> None:
        cls.code = code or cls.code
        cls.status = status or cls.status


class InputError(ContrasentError, code="invalid-input", status=422):
    """A sentence, word list, file or setting cannot be used."""


class LengthError(InputError):
    """A text's number of pieces does not suit. A search passes over such a candidate."""


class TooLongError(LengthError, code="too-long"):
    """A text has more pieces than a model has positions."""


class TooShortError(LengthError, code="too-short"):
    """A text has no piece at the position where a neuron is read."""


class TokenError(ContrasentError, code="unauthorized", status=401):
    """A request lacks the server's token."""


class ForeignError(ContrasentError, code="forbidden", status=403):
    """A request to a server without a token names another host, or comes from another's page."""


class NotFoundError(ContrasentError, code="not-found", status=404):
    """There is no such job, run or uploaded file."""


class ConflictError(ContrasentError, code="conflict", status=409):
    """The request does not fit how things stand, as with a replica that has other weights."""


class UnknownVocabularyError(ContrasentError, code="unknown-vocabulary", status=409):
    """A service does not hold the vocabulary with this hash; its caller should send the words."""


class UnknownStyleError(ContrasentError, code="unknown-style", status=409):
    """A service does not hold the style reference with this hash; its caller should send it."""


class LeaseLostError(ContrasentError, code="lease-lost", status=409):
    """A worker's runs were cancelled, or given to another worker."""


class ModelError(ContrasentError, code="model-failure"):
    """A model cannot be loaded or read."""


class LoadError(ModelError):
    """This `model` cannot be loaded."""

    def __init__(self, model: str, cause: str) -> None:
        super().__init__(f"cannot load {model}: {cause}")
        self.model = model


class UnavailableError(ContrasentError, code="unavailable", status=503):
    """A server or a device does not answer. The same request may succeed later."""


class CutOffError(UnavailableError, code="cut-off"):
    """A server or a device failed with the request under way, and perhaps because of it."""


class BusyError(UnavailableError, code="busy", status=429):
    """A server's queue is full."""


class StartupError(ContrasentError, code="startup-failure"):
    """A server cannot start."""


def error_class(code: str) -> type[ContrasentError]:
    """The class with this code, or the root for a code from a later version."""
    classes = [ContrasentError]
    for cls in classes:
        if cls.code == code:
            return cls
        classes.extend(cls.__subclasses__())
    return ContrasentError


def one_line(error: BaseException) -> str:
    """Another library's error as one line, to quote in one of ours."""
    return " ".join(str(error).split()) or type(error).__name__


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
