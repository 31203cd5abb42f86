"""contrasent as a library. The same calls work in this process and on a gateway.

lab = api.local(["openai-community/gpt2", "FacebookAI/roberta-base"])
lab.score(["He forgot to close the window."]).to_pandas()
"""

import os
from collections.abc import Sequence
from typing import Any

from contrasent.api.lab import Lab
from contrasent.api.loading import Loading
from contrasent.api.places import LocalLab, RemoteLab
from contrasent.core.errors import ContrasentError, InputError, UnavailableError
from contrasent.core.protocols import DEFAULT_JUDGE
from contrasent.options import DEFAULT_PROPOSER
from contrasent.schema import validated
from contrasent.tasks.task import Results

__all__ = [
    "ContrasentError",
    "InputError",
    "Lab",
    "Results",
    "UnavailableError",
    "connect",
    "local",
]


def local(
    models: Sequence[str] = (),
    *,
    proposer: str = DEFAULT_PROPOSER,
    judge: str = DEFAULT_JUDGE,
    **loading: Any,
) -> Lab:
    """A lab in this process. Its `models` load now, and any other when a call first needs it.

    `device`, `family`, `tail`, `revision` and `precision` take one value, or a dict by model.
    `word_end` and `trust_remote_code` are true or false.
    """
    names = [models] if isinstance(models, str | os.PathLike) else models
    lab = LocalLab(validated(Loading, loading), list(map(os.fspath, names)), proposer, judge)
    lab.prepare(lab.models)
    return lab


def connect(url: str = "http://127.0.0.1:8000", token: str | None = None) -> RemoteLab:
    """A gateway's lab, with the models that it serves. The token is by default CONTRASENT_TOKEN."""
    lab = RemoteLab(url, token)
    lab.client.models()  # a wrong address or token shows at once
    return lab
