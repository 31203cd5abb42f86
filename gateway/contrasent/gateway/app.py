"""The gateway's API, put together."""

from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial
from typing import get_args

from fastapi import FastAPI
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from contrasent.core.errors import UnavailableError
from contrasent.core.parts import SEARCH_ROLES, installed
from contrasent.gateway import GatewaySettings, routes
from contrasent.gateway.clerk import Clerk, analyse, choose
from contrasent.gateway.experiment_routes import (
    add_answer_routes,
    add_experiment_routes,
    add_verdict_routes,
)
from contrasent.gateway.file_routes import add_file_routes, page_files
from contrasent.gateway.lab import GatewayLab, discard
from contrasent.gateway.participants import Port
from contrasent.gateway.result_routes import add_result_routes, add_review_routes
from contrasent.gateway.services import Services
from contrasent.gateway.set_routes import add_set_routes
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.experiments import ExperimentStore, VerdictStore
from contrasent.gateway.store.jobs import FileStore, JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.gateway.store.results import ResultStore
from contrasent.gateway.store.sets import SetStore
from contrasent.gateway.store.sittings import SittingStore
from contrasent.gateway.workers import Dispatcher, Reaper, internal_routes
from contrasent.http.background import repeating
from contrasent.http.broker import create_celery, top_up
from contrasent.http.server import create_api
from contrasent.tasks.results import Status


def create_app(settings: GatewaySettings, token: str | None) -> FastAPI:
    celery = create_celery(settings.broker_url, settings.queue)
    with ExitStack() as opening:
        services = opening.enter_context(closing(Services(settings, token)))
        database = opening.enter_context(closing(Database(settings.database_url)))
        opened = opening.pop_all()
    jobs = JobStore(database, settings.max_queued_runs)
    leases = LeaseStore(database, settings.lease_seconds)
    dispatcher, reaper = Dispatcher(leases, celery), Reaper(leases)
    sets, verdicts = SetStore(database), VerdictStore(database)
    labs = partial(GatewayLab, services, jobs)
    choosing = Clerk(sets, partial(choose, sets), labs)
    analysing = Clerk(verdicts, partial(analyse, verdicts), labs)
    port = Port(SittingStore(database), settings)
    parts = {role: installed(role) for role in SEARCH_ROLES}  # workers announce more

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with opened:
            for job_id in jobs.unlisted():
                discard(jobs, job_id)
            opened.callback(port.close)
            opened.enter_context(repeating(services.drop_silent))
            for part in (reaper, dispatcher, port, choosing, analysing):
                opened.enter_context(repeating(part.one_round))
            for clerk in (choosing, analysing):
                opened.callback(clerk.stop)
            yield

    def require_ready() -> None:
        if trouble := database.trouble():
            raise UnavailableError(trouble)
        for part, probe in (("store", leases.busy_slots), ("broker", lambda: top_up(celery, 0))):
            try:
                probe()
            except Exception as error:  # its own words may name hosts and users
                raise UnavailableError(f"the gateway's {part} does not answer; start it") from error

    app = create_api(
        "contrasent gateway",
        "Submit a job, wait until its status is final, and fetch its results.",
        token,
        require_ready,
        lambda: _metrics(jobs, reaper, services),
        page_files(),
        lifespan=lifespan,
    )
    routes.add_submit_routes(app, jobs, services, parts)
    routes.add_job_routes(app, jobs, lambda: database.trouble() or dispatcher.trouble)
    add_result_routes(app, ResultStore(database))
    add_review_routes(app, ResultStore(database), labs)
    add_set_routes(app, sets, choosing, labs)
    add_experiment_routes(app, ExperimentStore(database), port)
    add_answer_routes(app, ExperimentStore(database))
    add_verdict_routes(app, verdicts, analysing)
    routes.add_model_routes(app, services)
    add_file_routes(app, FileStore(database))
    app.include_router(internal_routes(leases, services, parts))
    return app


def _metrics(jobs: JobStore, reaper: Reaper, services: Services) -> Iterator[Metric]:
    stored = GaugeMetricFamily("contrasent_jobs", "The stored jobs.", labels=["status"])
    by_status = jobs.by_status()
    for status in get_args(Status):
        stored.add_metric([status], by_status.get(status, 0))
    yield stored
    unfinished, busy, freed = jobs.queued_runs(), reaper.leases.busy_slots(), reaper.runs_freed
    yield GaugeMetricFamily("contrasent_unfinished_runs", "Of queued and running jobs.", unfinished)
    yield GaugeMetricFamily("contrasent_leases", "The worker slots that hold runs.", busy)
    yield CounterMetricFamily("contrasent_freed_runs", "Taken back from silent workers.", freed)
    labels = ["model", "state"]
    replicas = GaugeMetricFamily("contrasent_replicas", "The scoring services.", labels=labels)
    for model in services.last_seen():
        states = [replica.state for replica in model.replicas]
        for state in ("ready", "down", "refused"):
            replicas.add_metric([model.name, state], states.count(state))
    yield replicas
