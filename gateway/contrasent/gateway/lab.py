"""The gateway as a lab of its own, so that it runs the code that Python and the commands run."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from contrasent.api.lab import Request, T
from contrasent.api.places import PATHS, ServedLab
from contrasent.core.errors import ContrasentError
from contrasent.core.files import FileKind
from contrasent.gateway.services import Services
from contrasent.gateway.store.jobs import FileStore, JobStore
from contrasent.gateway.store.results import ResultStore
from contrasent.jobs.admission import FileReader
from contrasent.jobs.status import ACTIVE, ModelList
from contrasent.options import NO_MODEL
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results
from contrasent.worker.checkpoints import Checkpointing

_POLL_SECONDS = 0.1

Watcher = Callable[[str | None], None]  # it hears what holds the work up, and raises to end it


class GatewayLab(ServedLab):
    """For one piece of work. Its jobs are not listed, and are deleted once they are read."""

    def __init__(self, services: Services, jobs: JobStore, watch: Watcher) -> None:
        self._services, self._jobs, self._watch = services, jobs, watch
        self._files = FileStore(jobs.database)
        self.judge = services.settings.judge or NO_MODEL

    def served(self) -> ModelList:
        return self._served

    def ask(self, request: Request, answer: type[T]) -> T:
        self._watch(None)
        return self._services.forward(request.model, PATHS[answer], request, answer)

    def upload(self, kind: FileKind, content: bytes) -> str:
        return self._files.put(content)

    def execute(self, spec: Spec, checkpointing: Checkpointing) -> Results:
        spec = self._services.admit(spec, FileReader(self._files.get).read(spec))
        job = self._jobs.submit(spec, listed=False)
        try:
            while job.status in ACTIVE:
                self._watch(job.waiting)
                time.sleep(_POLL_SECONDS)
                job = self._jobs.get(job.id)
            return ResultStore(self._jobs.database).document(job.id)
        finally:
            discard(self._jobs, job.id)

    @cached_property
    def _served(self) -> ModelList:
        return self._services.look()


def discard(jobs: JobStore, job_id: str) -> None:
    """One that cannot go now goes when the gateway next starts."""
    with suppress(ContrasentError):
        jobs.cancel(job_id)
        jobs.delete(job_id)
