"""A client of the gateway's REST API, for tools that follow their jobs themselves."""

import re
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar, get_args

import httpx
import tenacity
from pydantic import BaseModel

from contrasent.core import errors
from contrasent.core.columns import as_texts, plain_columns
from contrasent.core.errors import ContrasentError, InputError, NotFoundError, UnavailableError
from contrasent.core.files import FileKind
from contrasent.http.access import checked_token, token_in_environment
from contrasent.http.connection import SCORING_SECONDS, Connection
from contrasent.jobs.status import ACTIVE, KEY_HEADER, Job, ModelList, Upload
from contrasent.tasks.task import Results, lacks_models

__all__ = [
    "Client",
    "ContrasentError",
    "InputError",
    "Job",
    "NotFoundError",
    "Results",
    "UnavailableError",
]

T = TypeVar("T")

_OUTAGE_SECONDS = 60
_LONG_POLL_SECONDS = 30
_PAUSE_SECONDS = 0.5


class Client(AbstractContextManager["Client"]):
    """A gateway. Once it has answered, calls outlast a minute's outage, and `wait` any.

    The token is by default that in CONTRASENT_TOKEN.
    """

    def __init__(self, url: str = "http://127.0.0.1:8000", token: str | None = None) -> None:
        token = checked_token(token, "the token") if token else token_in_environment()
        url = re.sub(r"/(v1|docs)/?$", "", url)
        self._gateway = Connection("the gateway", url, 120, token, use_proxy=True)
        self._has_answered = False

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._gateway.close()

    def models(self) -> ModelList:
        """The models that jobs may name."""
        return self.call("GET", "/v1/models", ModelList)

    def submit(
        self,
        kind: str,
        sentences: Sequence[str],
        models: Sequence[str] | None = None,
        *,
        columns: Mapping[str, Iterable[Any]] | None = None,
        key: str | None = None,
        **settings: Any,
    ) -> Job:
        """Store a job, by default on the deployment's own models.

        `surprisal`, `dream`, `restyle` and `excite` take one, as the setting `model`.
        `columns`, which a data frame will do for, are carried into the results.
        Submitted again with the same `key`, it gives the job that it made the first time.
        """
        if getattr(sentences, "ndim", 1) > 1:  # it would yield its columns' names
            raise InputError('give one column of the frame as the sentences, as in frame["text"]')
        if isinstance(sentences, str) or isinstance(models, str):
            raise InputError("sentences and models are lists; put even a single one in brackets")
        if key is not None and not re.fullmatch(r"[!-~]([ -~]{0,253}[!-~])?", key):
            raise InputError(f"the key {key!r} should be 1 to 255 ASCII characters")
        body = {"kind": kind, "sentences": as_texts(sentences), **settings}
        if columns is not None:
            body["columns"] = plain_columns(columns)
        if models is not None or lacks_models(kind, settings):
            body["models"] = self.models().default_models if models is None else list(models)
        headers = {KEY_HEADER: key or uuid.uuid4().hex}
        return self.call("POST", "/v1/jobs", Job, json=body, headers=headers)

    def upload(self, kind: FileKind, content: bytes) -> str:
        """Keep one of `maps`, `lexicons` or `styles`. Gives the hash by which jobs name it."""
        if kind not in get_args(FileKind):
            raise InputError(f"{kind!r} is no kind of file; choose {', '.join(get_args(FileKind))}")
        return self.call("POST", f"/v1/{kind}", Upload, content=content).hash

    def job(self, job: Job | str) -> Job:
        """Its status and progress now. Here and below, a job's id will do for the job."""
        return self.call("GET", _path(job), Job)

    def wait(self, job: Job | str, timeout: float | None = None) -> Job:
        """Until the job is over, whether or not it succeeded. Raises TimeoutError."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        for found in self._poll(_path(job), _LONG_POLL_SECONDS, deadline):
            if isinstance(found, Job) and found.status not in ACTIVE:
                return found
        trouble = found.waiting if isinstance(found, Job) else found
        why = f", and waits: {trouble}" if trouble else ""
        raise TimeoutError(f"after {timeout} s, the job is not over{why}")

    def results(self, job: Job | str) -> Results:
        """While the job runs, the best so far."""
        return self.call("GET", f"{_path(job)}/results", Results)

    def rows(self, job: Job | str) -> list[dict[str, Any]]:
        """The results as the rows of their CSV, for a data frame. Text has no leading mark."""
        return self.results(job).rows()

    def cancel(self, job: Job | str) -> Job:
        """Stop the job, and keep what it has found."""
        return self.call("POST", f"{_path(job)}/cancel", Job)

    def retry(self, job: Job | str) -> Job:
        """Queue its failed and cancelled runs again."""
        return self.call("POST", f"{_path(job)}/retry", Job)

    def delete(self, job: Job | str) -> None:
        """Remove a job that is over, with its results, for good."""
        self._gateway.send("DELETE", _path(job))

    def follow(self, job: Job) -> Iterator[Job]:
        """The job's state, again and again until it is over. It waits out an outage."""
        yield job
        for found in self._poll(_path(job), _PAUSE_SECONDS):
            job = found if isinstance(found, Job) else job.model_copy(update={"waiting": found})
            yield job

    def address_of(self, job: Job) -> str:
        return self._gateway.url + _path(job)

    def ask(self, path: str, request: BaseModel, schema: type[T]) -> T:
        """Put a request to a model, which answers at once."""
        return self._gateway.post(path, request, schema, timeout=SCORING_SECONDS)

    def call(self, method: str, path: str, schema: type[T], **options: Any) -> T:
        """For requests that do no harm if they arrive twice."""
        answer = self._gateway.parse(self._send(method, path, **options), schema)
        self._has_answered = True
        return answer

    def fetch(self, path: str) -> bytes:
        return self._send("GET", path).content

    def _poll(self, path: str, every: float, deadline: float = float("inf")) -> Iterator[Job | str]:
        """The job or the outage, at least once, and until the job is over or the time is up."""
        while True:
            asked = time.monotonic()
            wait = min(every, max(0, deadline - asked))
            try:
                job = self._gateway.get(path, Job, params={"wait": wait}, timeout=wait + 15)
            except UnavailableError as error:
                if not self._is_outage(error):
                    raise
                yield str(error)
            else:
                self._has_answered = True
                yield job
                if job.status not in ACTIVE:
                    return
            if time.monotonic() >= deadline:
                return
            # A gateway that is down answers at once.
            time.sleep(max(0, min(deadline, asked + _PAUSE_SECONDS) - time.monotonic()))

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._is_outage),
            stop=tenacity.stop_after_delay(_OUTAGE_SECONDS),
            wait=tenacity.wait_fixed(_PAUSE_SECONDS),
            reraise=True,
        )
        return retrying(self._gateway.send, method, path, **options)

    def _is_outage(self, error: BaseException) -> bool:
        """A wrong address must fail at once. A submission that was cut off may have been stored."""
        if isinstance(error, errors.BusyError) or not isinstance(error, UnavailableError):
            return False
        return self._has_answered or isinstance(error, errors.CutOffError)


def _path(job: Job | str) -> str:
    job_id = job if isinstance(job, str) else job.id
    if not job_id.isalnum():
        raise NotFoundError(f"there is no job {job_id!r}; give the id that `submit` returned")
    return f"/v1/jobs/{job_id}"
