"""Users' files. A job names each by its hash, wherever the job runs."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from contrasent.core.aims import Style
from contrasent.core.lexicon import Lexicon
from contrasent.core.maps import ResponseMap

FileKind = Literal["maps", "lexicons", "styles"]
Fetch = Callable[[str], bytes]  # from a file's hash to its content


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Materials:
    """What a job's files hold."""

    maps: tuple[ResponseMap, ...] = ()
    lexicon: Lexicon | None = None
    style: Style | None = None
