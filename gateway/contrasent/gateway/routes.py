"""The routes of jobs, and of the served models."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Annotated, Any

import anyio.to_thread
from fastapi import Body, Depends, FastAPI, Header, Query, Request, Response

from contrasent.core.limits import MAX_WAIT_SECONDS
from contrasent.core.parts import PartNames, require_parts
from contrasent.core.protocols import ReadoutCheck
from contrasent.documents import Format
from contrasent.gateway import GatewaySettings
from contrasent.gateway.services import Services
from contrasent.gateway.store.jobs import FileStore, Idempotency, JobStore
from contrasent.http import scoring
from contrasent.http.server import example
from contrasent.jobs import status
from contrasent.jobs.admission import FileReader
from contrasent.jobs.status import ACTIVE, KEY_HEADER, Job, JobList, JobQuery, Parts
from contrasent.tasks import KINDS
from contrasent.tasks.task import task_of

_POLL_SECONDS = 0.2
SENTENCE = "The children walked home."
_KEY = "Your own name for this request. Sent again, it gives what it made."
_WAIT = "Answer once it is over or, at the latest, after this many seconds."

_MEDIA_TYPES = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
}
FORMATS: dict[int | str, Any] = {200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}}


def of_any_kind(part: str) -> Any:
    return reduce(or_, (getattr(task_of(kind), part) for kind in KINDS))


JOB_SPEC: Any = of_any_kind("spec")

Key = Annotated[str | None, Header(alias=KEY_HEADER, pattern="^[ -~]{1,255}$", description=_KEY)]
GivenFormat = Annotated[Format, Query(description="The last two give rows.")]
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description=_WAIT)]


def add_submit_routes(app: FastAPI, store: JobStore, services: Services, parts: PartNames) -> None:
    reader = FileReader(FileStore(store.database).get)

    @app.post("/v1/jobs", status_code=202)
    def submit_job(
        spec: Annotated[JOB_SPEC, _job_examples(services.settings)],
        body: Annotated[bytes, Depends(raw_body)],
        response: Response,
        key: Key = None,
        name: status.Name = "",
    ) -> Job:
        """Store a job. From then on it survives restarts of every part of the stack."""
        once = None if key is None else Idempotency(key, _digest(body))
        if once is None or (job := store.made_by(once)) is None:
            require_parts(spec.all_parts(), lambda role: parts[role])
            job = store.submit(services.admit(spec, reader.read(spec)), once, name)
        response.headers["Location"] = f"/v1/jobs/{job.id}"
        return job

    @app.get("/v1/parts")
    def list_parts() -> Parts:
        """The samplers, objectives and constraints that jobs may name."""
        return Parts.model_validate(parts)


def add_job_routes(app: FastAPI, store: JobStore, trouble: Callable[[], str | None]) -> None:
    """`trouble` says what holds up every job just now."""
    long_polls = LongPolls(store)

    def explained(job: Job) -> Job:
        if job.status in ACTIVE and (reason := trouble()):
            return job.model_copy(update={"waiting": reason})
        return job

    @app.get("/v1/jobs")
    def list_jobs(query: Annotated[JobQuery, Query()]) -> JobList:
        page = store.newest(query)
        return JobList(jobs=list(map(explained, page.jobs)), total=page.total)

    @app.get("/v1/jobs/{id}")
    async def get_job(id: str, request: Request, wait: Wait = 0) -> Job:
        """The job's status and progress."""
        job = await anyio.to_thread.run_sync(store.get, id)
        if wait and job.status in ACTIVE:
            await long_polls.wait(id, wait, request.app.state.is_stopping)
            job = await anyio.to_thread.run_sync(store.get, id)
        return explained(job)

    @app.patch("/v1/jobs/{id}")
    def name_job(id: str, given: status.Naming) -> Job:
        return explained(store.rename(id, given.name))

    @app.post("/v1/jobs/{id}/cancel")
    def cancel_job(id: str) -> Job:
        """Stop the job, and keep what it has found. A job that is over stays as it is."""
        return store.cancel(id)

    @app.post("/v1/jobs/{id}/retry")
    def retry_job(id: str) -> Job:
        """Queue the failed and cancelled runs again. Each goes on from where it stopped."""
        return store.retry(id)

    @app.delete("/v1/jobs/{id}", status_code=204)
    def delete_job(id: str) -> None:
        """Remove a job that is over, with its results, for good."""
        store.delete(id)


def add_model_routes(app: FastAPI, services: Services) -> None:
    """The served models, and what one can be asked at once, without a job."""
    settings = services.settings
    model = _example_models(settings)[0]
    prefixes = example(model=model, prefixes=["She is also"], vocabulary_size=10)
    blanks = example(model=model, blanks=[{"prefix": "She is also", "words": ["a", "known"]}])
    states = example(model=model, sentences=[SENTENCE], layers=[1], pooling="last")
    text = example(model=model, sentences=[SENTENCE])

    @app.get("/v1/models")
    def list_models() -> status.ModelList:
        """The models that jobs may name."""
        return services.look()

    @app.post("/v1/next-word")
    def next_word(request: Annotated[scoring.ModelPrefixes, prefixes]) -> scoring.Distributions:
        """Each word's probability after each prefix, and its share of the vocabulary's."""
        return services.forward(request.model, "/v1/next-word", request, scoring.Distributions)

    @app.post("/v1/cloze")
    def cloze(request: Annotated[scoring.ModelClozeRequest, blanks]) -> scoring.ClozeLogProbs:
        """The log-probabilities of whole words after prefixes, given that a word comes next."""
        return services.forward(request.model, "/v1/cloze", request, scoring.ClozeLogProbs)

    @app.post("/v1/hidden-states")
    def hidden_states(body: Annotated[scoring.ModelStatesRequest, states]) -> scoring.HiddenStates:
        """One model's vector for each sentence and layer."""
        return services.forward(body.model, "/v1/hidden-states", body, scoring.HiddenStates)

    @app.post("/v1/readout-check")
    def readout_check(request: Annotated[scoring.ModelReadoutCheckRequest, text]) -> ReadoutCheck:
        """One model's next-word loss beside that of word frequency, and under each tail."""
        return services.forward(request.model, "/v1/readout-check", request, ReadoutCheck)


class LongPolls:
    """However many callers wait, the store is asked about all their jobs in one query."""

    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._watched: Counter[str] = Counter()
        self._ended: set[str] = set()
        self._asked = 0.0
        self._asking = anyio.Lock()

    async def wait(self, job_id: str, seconds: float, give_up: Callable[[], bool]) -> None:
        """Until the job is over or gone, at the latest. The caller holds no thread meanwhile."""
        started = time.monotonic()
        self._watched[job_id] += 1
        try:
            while (left := started + seconds - time.monotonic()) > 0 and not give_up():
                await anyio.sleep(min(left, _POLL_SECONDS))
                await self._refresh()
                if job_id in self._ended and self._asked > started:
                    return
        finally:
            self._watched -= Counter([job_id])

    async def _refresh(self) -> None:
        async with self._asking:
            if (now := time.monotonic()) - self._asked >= _POLL_SECONDS:
                watched = set(self._watched)
                active = await anyio.to_thread.run_sync(self._store.active_among, watched)
                self._ended, self._asked = watched - active, now


def as_response(content: bytes, format: Format) -> Response:
    return Response(content, media_type=_MEDIA_TYPES[format])


async def raw_body(request: Request) -> bytes:
    return await request.body()


def _digest(body: bytes) -> str:
    """Of what the caller sent, since a later version may fill in other defaults."""
    return hashlib.sha256(json.dumps(json.loads(body), sort_keys=True).encode()).hexdigest()


def _example_models(settings: GatewaySettings) -> list[str]:
    """The examples in /docs name the gateway's own models, so that they run as shown."""
    return settings.default_models() or ["openai-community/gpt2", "FacebookAI/roberta-base"]


def _job_examples(settings: GatewaySettings) -> Any:
    models = _example_models(settings)
    job = {
        "sentences": ["The children walked home before the rain started."],
        "models": models[:2],
        "vocabulary_size": 500,
    }
    sampler = "masked" if settings.proposer else "random"
    limits = {"max_evaluations": 10} | ({} if settings.judge else {"fluency": False})
    search = {"sampler": sampler, "seed": 1, **limits}
    grid = {"acceptance": ["greedy", "annealing"]}
    examples: dict[str, dict[str, Any]] = {
        "synthesize": job | search,
        "score": job,
        "compare": job | search | {"grid": grid},
        "surprisal": {"sentences": job["sentences"], "model": models[0]},
    }
    if settings.proposer:
        examples["pairs"] = job | limits
        neuron = {"model": models[0], "layer": 1, "unit": 0}
        examples["dream"] = {"sentences": job["sentences"], **neuron, **limits}
    return Body(
        discriminator="kind",
        openapi_examples={kind: {"value": {"kind": kind, **e}} for kind, e in examples.items()},
    )
