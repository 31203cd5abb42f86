"""Where a job in this process keeps its progress."""

import glob
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from contrasent.cli.console import say, warn
from contrasent.core.errors import InputError
from contrasent.schemas.specs import JobSpec

if TYPE_CHECKING:
    from contrasent.worker.checkpoints import CheckpointFile


class Checkpointing:
    """In the file that the user named or, until the results are whole, in one beside them."""

    def __init__(self, named: Path | None, output: Path | None) -> None:
        self.named = named
        self._output = output
        self.path: Path | None = None  # once it is in use

    @contextmanager
    def opened(
        self, spec: JobSpec, identities: Mapping[str, str]
    ) -> Iterator["CheckpointFile | None"]:
        from contrasent.worker.checkpoints import CheckpointFile

        file = None
        if (path := self.named or self._beside_output(spec, identities)) is not None:
            try:
                file = CheckpointFile(path, spec, identities, warn)
            except InputError as error:
                if self.named:
                    raise
                warn(f"the job cannot be resumed if it stops: {error}")
        if file is None:
            yield None
            return
        self.path = path
        with closing(file):
            if file.runs:
                say(f"Going on from {path}.")
            yield file

    def finish(self, whole: bool) -> None:
        """Once the results have been handed over."""
        if self.path is not None and not whole:
            say(f"The same command goes on from {self.path}.")
        elif self.path is not None and self.named is None:
            self.path.unlink(missing_ok=True)

    def _beside_output(self, spec: JobSpec, identities: Mapping[str, str]) -> Path | None:
        """Named after the job, so that another job with the same output starts afresh."""
        from contrasent.worker.checkpoints import CheckpointFile

        if self._output is None:
            return None
        job = f"{spec.work_json()} {sorted(identities.items())}"
        digest = hashlib.sha256(job.encode()).hexdigest()[:8]
        path = self._output.with_name(f"{self._output.name}.{digest}.checkpoint")
        others = sorted(path.parent.glob(f"{glob.escape(self._output.name)}.*.checkpoint"))
        for other in () if path.exists() else others:
            # Another release, with other fields, gives the same job another name.
            try:
                CheckpointFile(other, spec, identities, warn).close()
            except InputError as error:
                warn(f"starting afresh, and {error}")
            else:
                return other
        return path
