"""A host installs only the parts that it runs. A call that lacks one names it."""

import json
import shlex
from importlib.metadata import PackageNotFoundError, distribution
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from contrasent.core.errors import StartupError

_MODELS = ("torch", "transformers")
_WEB = ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client")
_BROKER = ("celery", "redis", "sqlalchemy")
_MODULES = {
    "models": _MODELS,
    "scoring": (*_MODELS, *_WEB),
    "worker": (*_BROKER, "prometheus_client"),
    "gateway": (*_BROKER, *_WEB, "alembic", "matplotlib"),
    "study": ("matplotlib", "sklearn"),
}
# What `up` needs of the extra that has everything.
_MODULES["all"] = (*_MODULES["scoring"], *_MODULES["worker"], *_MODULES["gateway"])


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise StartupError(
                f"this needs {module}, from the extra [{extra}]; "
                f"run: pip install {shlex.join(_to_install(extra))}"
            )


def _to_install(extra: str) -> list[str]:
    """From where contrasent came: its name alone would fetch whatever a registry has under it."""
    try:
        origin = json.loads(distribution("contrasent").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    if "url" not in origin:
        return [f"CONTRASENT_FOLDER[{extra}]"]
    if origin.get("dir_info", {}).get("editable"):
        return ["--editable", f"{unquote(urlsplit(origin['url']).path)}[{extra}]"]
    if (vcs := origin.get("vcs_info")) is not None:
        # Python 3.11's pip needs a host.
        url = origin["url"].replace("file:///", "file://localhost/")
        return [f"contrasent[{extra}] @ {vcs['vcs']}+{url}@{vcs['commit_id']}"]
    return [f"contrasent[{extra}] @ {origin['url']}"]
