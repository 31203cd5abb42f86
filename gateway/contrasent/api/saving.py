"""Where results go, without writing over what cannot be made again."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from contrasent.core.errors import InputError, say
from contrasent.documents import SUFFIXES
from contrasent.io.output import check_output
from contrasent.options import Group
from contrasent.tasks.task import Results

_WRITTEN = ("output", "save", "checkpoint", "trial_table", "report")  # other paths are read


class Saving(Group):
    TOPIC = "Output"
    SUFFIXES: ClassVar[tuple[str, ...]] = (".json",)

    output: Path | None = None
    """Also write the JSON document here."""

    def check_outputs(self, *inputs: object) -> None:
        """Before any work. `inputs` are the call's arguments that are not among these options."""
        if self.output is not None:
            check_output(self.output, "results", *self.SUFFIXES)
        read = list(_paths([*inputs, *(value for name, value in self if name not in _WRITTEN)]))
        for name in _WRITTEN:
            for path in _paths(getattr(self, name, None)):
                if any(_is_same(path, other) for other in read):
                    raise InputError(f"`{name}` would replace {path}, an input; name another file")

    def require_own_output(self, field: str, maker: str) -> None:
        """For calls that take many files, where a shell makes the first of `*.json` the output.

        Only the call's own kind of document has this `field`. An empty file has nothing to lose.
        """
        if self.output is None or not (self.output.is_file() and self.output.stat().st_size):
            return
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(found := json.loads(self.output.read_bytes()), dict) and field in found:
                return
        raise InputError(
            f"`output` would replace {self.output}, which `{maker}` did not write; name another"
        )


class JobSaving(Saving):
    TOPIC = "Output"
    SUFFIXES = SUFFIXES

    output: Path | None = None
    """Also write the results here, as .json, .jsonl or .csv. A job that stops short then goes on
    when it is repeated."""
    checkpoint: Path | None = None
    """Keep the job's progress here, and go on from it."""

    def check_outputs(self, *inputs: object) -> None:
        super().check_outputs(*inputs)
        if self.checkpoint and self.output and self.checkpoint.resolve() == self.output.resolve():
            raise InputError("`checkpoint` and `output` name the same file; give each its own")

    def place_for(self, found: Results) -> Path | None:
        """Results that stop short replace only the same job's, if those had got no further."""
        if self.output is None or found.status == "succeeded" or not self.output.exists():
            return self.output
        with suppress(OSError, ValueError, InputError):
            earlier = Results.model_validate_json(self.output.read_bytes())
            if earlier.spec == found.spec and _progress(earlier) <= _progress(found):
                return self.output
        beside = self.output.with_suffix(f".unfinished{self.output.suffix}")
        say(f"{self.output} stays as it was. These unfinished results go to {beside}.")
        return beside


def _progress(found: Results) -> tuple[bool, bool, int]:
    return found.status == "succeeded", found.status == "failed", len(found.results)


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, list):
        yield from (path for one in value for path in _paths(one))
    elif isinstance(value, os.PathLike):
        yield Path(value)


def _is_same(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(0) if str(other) == "-" else other.stat())
    return False
