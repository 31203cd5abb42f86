"""Where a model's files are, in a local folder or on the hub, and which revision they are."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers.utils.hub import cached_file

from contrasent.core.errors import ModelError, one_line
from contrasent.core.protocols import ModelSettings

_MODEL_FILES = (
    "*.safetensors",
    "pytorch_model*.bin",
    "*.json",
    "*.model",
    "merges.txt",
    "vocab.txt",
)
_CODE_FILES = ("*.py",)


@dataclass(frozen=True)
class Source:
    """`arguments` make `from_pretrained` load this `revision`."""

    arguments: dict[str, Any]
    revision: str


def locate(settings: ModelSettings) -> Source:
    folder = Path(settings.name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ModelError("the folder has no config.json; name one that save_pretrained wrote")
        if settings.revision is not None:
            raise ModelError("a local folder has no revisions; drop --revision")
        patterns = (*_MODEL_FILES, *(_CODE_FILES if settings.trust_remote_code else ()))
        return Source({"pretrained_model_name_or_path": folder}, _folder_digest(folder, patterns))
    try:
        config_file = cached_file(settings.name, "config.json", revision=settings.revision)
    except (OSError, ValueError) as error:
        raise ModelError(
            "it is no local folder, and the Hugging Face hub gave no such model; check the name, "
            f"the revision, the network and, for a gated model, HF_TOKEN ({one_line(error)[:200]})"
        ) from error
    commit = Path(str(config_file)).parent.name  # the cache keeps a folder per commit
    return Source({"pretrained_model_name_or_path": settings.name, "revision": commit}, commit)


def _folder_digest(folder: Path, patterns: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"
