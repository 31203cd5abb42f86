"""Every error that contrasent raises on purpose. A message names the cause and the remedy."""


class ContrasentError(Exception):
    """The root of the tree. Over HTTP, `code` names the class and `status` is the response's."""

    code = "failure"
    status = 500


class InputError(ContrasentError):
    """A sentence, word list, file or setting cannot be used."""

    code = "invalid-input"
    status = 422


class TooLongError(InputError):
    """A text has more pieces than a model has positions."""

    code = "too-long"


class NotFoundError(ContrasentError):
    """No job has this id, or no uploaded file this hash."""

    code = "not-found"
    status = 404


class UnknownVocabularyError(ContrasentError):
    """A service does not hold the vocabulary with this hash; its caller should send the words."""

    code = "unknown-vocabulary"
    status = 409


class LeaseLostError(ContrasentError):
    """A worker's runs were cancelled, or given to another worker."""

    code = "lease-lost"
    status = 409


class ModelError(ContrasentError):
    """A model cannot be loaded or read."""

    code = "model-failure"


class UnavailableError(ContrasentError):
    """A server or a device does not answer. The same request may succeed later."""

    code = "unavailable"
    status = 503


class StartupError(ContrasentError):
    """A server cannot start."""

    code = "startup-failure"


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
