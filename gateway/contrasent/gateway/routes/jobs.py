"""Submitting jobs, following them and fetching their results."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from contrasent.core.parts import require_parts
from contrasent.files.materials import MaterialReader
from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.dispatcher import Dispatcher
from contrasent.gateway.examples import job_examples
from contrasent.gateway.store.files import FileStore
from contrasent.gateway.store.jobs import JobStore
from contrasent.schemas.jobs import ACTIVE, Job, JobList, Page, Parts
from contrasent.schemas.results import Results
from contrasent.schemas.specs import JobSpec


def job_routes(
    store: JobStore,
    files: FileStore,
    deployment: Deployment,
    catalogue: Catalogue,
    dispatcher: Dispatcher,
) -> APIRouter:
    router = APIRouter()
    materials = MaterialReader(files.get)

    @router.post("/jobs", status_code=202)
    def submit_job(spec: Annotated[JobSpec, job_examples(deployment)], response: Response) -> Job:
        """Store a job. From then on it survives restarts of every part of the stack."""
        require_parts(spec.all_parts(), catalogue.names)
        job = store.submit(deployment.admit(spec, materials.read(spec)))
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

    @router.get("/parts")
    def list_parts() -> Parts:
        """The samplers, objectives and constraints that jobs may name."""
        return catalogue.parts()

    return router
