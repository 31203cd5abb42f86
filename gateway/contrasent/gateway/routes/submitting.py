"""Taking a job."""

import hashlib
import json
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response

from contrasent.core.parts import require_parts
from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.examples import job_examples
from contrasent.gateway.store.files import FileStore
from contrasent.gateway.store.jobs import Idempotency, JobStore
from contrasent.schemas.jobs import IDEMPOTENCY_HEADER, Job, Parts
from contrasent.schemas.materials import MaterialReader
from contrasent.schemas.specs import JobSpec

Key = Annotated[
    str | None,
    Header(
        alias=IDEMPOTENCY_HEADER,
        pattern="^[ -~]{1,255}$",
        description="Your own name for this request. Sent again, it gives the job that it made.",
    ),
]


async def _body(request: Request) -> bytes:
    return await request.body()


def _digest(body: bytes) -> str:
    """Of what the caller sent, since a later version may fill in other defaults."""
    return hashlib.sha256(json.dumps(json.loads(body), sort_keys=True).encode()).hexdigest()


def submitting_routes(
    store: JobStore, files: FileStore, deployment: Deployment, catalogue: Catalogue
) -> APIRouter:
    router = APIRouter()
    materials = MaterialReader(files.get)

    @router.post("/jobs", status_code=202)
    def submit_job(
        spec: Annotated[JobSpec, job_examples(deployment)],
        body: Annotated[bytes, Depends(_body)],
        response: Response,
        key: Key = None,
    ) -> Job:
        """Store a job. From then on it survives restarts of every part of the stack."""
        once = None if key is None else Idempotency(key, _digest(body))
        if once is None or (job := store.made_by(once)) is None:
            require_parts(spec.all_parts(), catalogue.names)
            job = store.submit(deployment.admit(spec, materials.read(spec)), once)
        response.headers["Location"] = f"/v1/jobs/{job.id}"
        return job

    @router.get("/parts")
    def list_parts() -> Parts:
        """The samplers, objectives and constraints that jobs may name."""
        return catalogue.parts()

    return router
