"""A gateway and a worker over real HTTP, in this process. The test itself wakes the worker."""

from contextlib import closing, contextmanager

from contrasent.gateway.app import create_app
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.store.database import Database
from contrasent.web.broker import create_celery
from contrasent.worker.worker import Worker
from tests.support.api import client_for
from tests.support.servers import serving


@contextmanager
def gateway_for(services, folder, broker_url, proposer=None):
    database = Database(f"sqlite:///{folder}/jobs.sqlite")
    celery = create_celery(broker_url, folder.name)
    app = create_app(database, Deployment(services, None, proposer), celery, lease_seconds=30)
    with (
        serving(app) as url,
        client_for(url) as client,
        closing(Worker(url, services, 1)) as worker,
    ):
        client.worker, client.work = worker, worker.wake_up
        yield client
