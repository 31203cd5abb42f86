"""The gateway's API, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from celery import Celery
from fastapi import FastAPI

from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.dispatcher import Dispatcher
from contrasent.gateway.routes.files import file_routes
from contrasent.gateway.routes.jobs import job_routes
from contrasent.gateway.routes.models import model_routes
from contrasent.gateway.routes.workers import worker_routes
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.files import FileStore
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.web.api import create_api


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
    files, catalogue = FileStore(database), Catalogue()
    for routes in (
        job_routes(JobStore(database), files, deployment, catalogue, dispatcher),
        model_routes(deployment),
        file_routes(files),
    ):
        app.include_router(routes, prefix="/v1")
    app.include_router(
        worker_routes(leases, catalogue), prefix="/internal", include_in_schema=False
    )
    return app
