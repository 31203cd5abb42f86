"""A host installs only the parts that it runs. A command that lacks one names it."""

from importlib.util import find_spec

from contrasent.core.errors import StartupError

_MODELS = ("torch", "transformers")
_WEB = ("fastapi", "uvicorn", "prometheus_client")
_BROKER = ("celery", "redis", "sqlalchemy")
_MODULES = {
    "models": _MODELS,
    "scoring": (*_MODELS, *_WEB),
    "worker": (*_BROKER, "prometheus_client"),
    "gateway": (*_BROKER, *_WEB, "alembic"),
    "study": ("matplotlib", "sklearn"),
}
# What `up` needs of the extra that has everything.
_MODULES["all"] = (*_MODULES["scoring"], *_MODULES["worker"], *_MODULES["gateway"])


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise StartupError(
                f"this command needs {module}, which is not installed; "
                f"in contrasent's folder, run: pip install '.[{extra}]'"
            )
