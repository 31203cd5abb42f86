"""The gateway's API, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

from celery import Celery
from fastapi import FastAPI

from contrasent.core.errors import UnavailableError
from contrasent.core.limits import MAX_QUEUED_RUNS
from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.dispatcher import Dispatcher
from contrasent.gateway.metrics import gateway_metrics
from contrasent.gateway.reaper import Reaper
from contrasent.gateway.routes.files import file_routes
from contrasent.gateway.routes.internal import internal_routes
from contrasent.gateway.routes.jobs import job_routes
from contrasent.gateway.routes.models import model_routes
from contrasent.gateway.routes.page import page_files, page_routes
from contrasent.gateway.routes.results import result_routes
from contrasent.gateway.routes.submitting import submitting_routes
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.files import FileStore
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.gateway.store.results import ResultStore
from contrasent.http.api import create_api
from contrasent.http.repeating import repeating


@dataclass(frozen=True)
class Policy:
    lease_seconds: float
    max_queued_runs: int = MAX_QUEUED_RUNS
    token: str | None = None


def create_app(
    database: Database, deployment: Deployment, celery: Celery, policy: Policy
) -> FastAPI:
    """The app closes the database and the deployment's fleet when it stops."""
    fleet, files, catalogue = deployment.fleet, FileStore(database), Catalogue()
    jobs, results = JobStore(database, policy.max_queued_runs), ResultStore(database)
    leases = LeaseStore(database, policy.lease_seconds)
    dispatcher = Dispatcher(leases, celery)
    reaper = Reaper(database, leases, fleet, policy.lease_seconds)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with (
            closing(database),
            closing(fleet),
            repeating(reaper.one_round),
            repeating(dispatcher.one_round),
        ):
            yield

    def require_ready() -> None:
        if trouble := database.trouble():
            raise UnavailableError(trouble)
        for part, probe in (("store", leases.busy_slots), ("broker", lambda: dispatcher.top_up(0))):
            try:
                probe()
            except Exception as error:  # its own words may name hosts and users
                raise UnavailableError(f"the gateway's {part} does not answer; start it") from error

    app = create_api(
        "contrasent gateway",
        "Submit a job, wait until its status is final, and fetch its results.",
        policy.token,
        require_ready,
        gateway_metrics(jobs, leases, reaper, fleet),
        page_files(),
        lifespan=lifespan,
    )
    for routes in (
        submitting_routes(jobs, files, deployment, catalogue),
        job_routes(jobs, lambda: database.trouble() or dispatcher.trouble),
        result_routes(results),
        model_routes(deployment),
        file_routes(files),
    ):
        app.include_router(routes, prefix="/v1")
    app.include_router(
        internal_routes(leases, catalogue, fleet), prefix="/internal", include_in_schema=False
    )
    app.include_router(page_routes(results), prefix="/internal", include_in_schema=False)
    return app
