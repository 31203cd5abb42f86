"""Keeping a command from writing over what cannot be made again."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from contrasent.cli.flags import Given
from contrasent.core.errors import InputError

if TYPE_CHECKING:
    from contrasent.schemas.results import Results

_WRITTEN = ("output", "save", "checkpoint")  # a command's other paths are read
# The commands that take a list of files, where `--output *.json` makes the first the output.
# Each replaces only its own kind of document, which has this field.
_OWN_FIELD = {"analyze": "verdict", "select": "pool"}


def refuse_overwriting(command: str, flags: Given) -> None:
    read = [path for flag in flags.keys() - set(_WRITTEN) for path in _paths(flags[flag])]
    for flag in _WRITTEN:
        for path in filter(os.path.isfile, _paths(flags.get(flag))):
            cause = ""
            # `select` updates a set in place, and the second rule keeps its other inputs.
            if command != "select" and any(_is_same(path, other) for other in read):
                cause = "which this command reads"
            elif flag == "output" and command in _OWN_FIELD and _lacks(path, _OWN_FIELD[command]):
                cause = f"which `{command}` did not write"
            if cause:
                raise InputError(f"--{flag} would replace {path}, {cause}; name another file")


def place_for_unfinished(found: "Results", output: Path) -> Path:
    """Results that stop short replace only the same job's, if those had got no further."""
    from contrasent.study.documents import read_results

    if not output.exists():
        return output
    with suppress(InputError):
        earlier = read_results(output)
        if earlier.spec == found.spec and _progress(earlier) <= _progress(found):
            return output
    return output.with_suffix(f".unfinished{output.suffix}")


def _progress(found: "Results") -> tuple[bool, bool, int]:
    return found.status == "succeeded", found.status == "failed", len(found.results)


def _paths(value: object) -> Iterator[Path]:
    values = value if isinstance(value, list) else [value]
    return (one for one in values if isinstance(one, Path))


def _is_same(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(0) if str(other) == "-" else other.stat())
    return False


def _lacks(path: Path, field: str) -> bool:
    """An empty file has nothing to lose."""
    with suppress(OSError, ValueError, RecursionError):
        if not (content := path.read_bytes()):
            return False
        return not (isinstance(found := json.loads(content), dict) and field in found)
    return True
