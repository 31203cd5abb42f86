"""The gateway's routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Annotated

from celery import Celery
from fastapi import APIRouter, FastAPI, Path, Query, Response

from contrasent.gateway.deployment import Deployment
from contrasent.gateway.dispatcher import Dispatcher
from contrasent.gateway.examples import job_examples, next_word_examples
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.schemas.jobs import ACTIVE, Health, Job, JobList, ModelList, Page
from contrasent.schemas.results import Results
from contrasent.schemas.scoring import Distributions, ModelPrefixes
from contrasent.schemas.slices import Claim, Report
from contrasent.schemas.specs import JobSpec
from contrasent.web.api import create_api

LeaseId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


def create_app(
    database: Database, deployment: Deployment, celery: Celery, lease_seconds: float
) -> FastAPI:
    """The app closes the database and the deployment when it stops."""
    leases = LeaseStore(database, lease_seconds)
    dispatcher = Dispatcher(leases, celery)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(database), closing(deployment), dispatcher.running():
            yield

    app = create_api(
        "contrasent gateway",
        "Submit a job, poll it until its status is final, and fetch its results.",
        lifespan=lifespan,
    )
    app.include_router(_public_routes(JobStore(database), deployment, dispatcher), prefix="/v1")
    app.include_router(_worker_routes(leases), prefix="/internal", include_in_schema=False)
    return app


def _public_routes(store: JobStore, deployment: Deployment, dispatcher: Dispatcher) -> APIRouter:
    router = APIRouter()

    @router.post("/jobs", status_code=202)
    def submit_job(spec: Annotated[JobSpec, job_examples(deployment)], response: Response) -> Job:
        """Store a job. From then on it survives restarts of every part of the stack."""
        job = store.submit(deployment.admit(spec))
        response.headers["Location"] = f"/v1/jobs/{job.id}"
        return job

    @router.get("/jobs")
    def list_jobs(page: Annotated[Page, Query()]) -> JobList:
        return store.newest(page.limit, page.offset)

    @router.get("/jobs/{id}")
    def get_job(id: str) -> Job:
        """The job's status and progress."""
        job = store.get(id)
        if job.status in ACTIVE and job.waiting is None:
            return job.model_copy(update={"waiting": dispatcher.trouble})
        return job

    @router.get("/jobs/{id}/results")
    def get_results(id: str) -> Results:
        """The results, with the spec and provenance. While the job runs, the best so far."""
        return store.results(id)

    @router.post("/jobs/{id}/cancel")
    def cancel_job(id: str) -> Job:
        """Stop the job, and keep what it has found. A job that is over stays as it is."""
        return store.cancel(id)

    @router.get("/models")
    def list_models() -> ModelList:
        """The models that jobs may name."""
        return deployment.models()

    @router.post("/next-word")
    def next_word(
        request: Annotated[ModelPrefixes, next_word_examples(deployment)],
    ) -> Distributions:
        """One model's next-word distributions, at once and without a job."""
        return deployment.next_word(request)

    return router


def _worker_routes(leases: LeaseStore) -> APIRouter:
    router = APIRouter()

    @router.post("/leases")
    def claim() -> Claim:
        return Claim(lease=leases.claim())

    @router.post("/leases/{lease_id}/renew")
    def renew(lease_id: LeaseId) -> Health:
        leases.renew(lease_id)
        return Health()

    @router.post("/leases/{lease_id}/commit")
    def commit(lease_id: LeaseId, report: Report) -> Health:
        leases.commit(lease_id, report)
        return Health()

    return router
