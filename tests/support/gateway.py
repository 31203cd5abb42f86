"""A gateway and a worker over real HTTP, in this process. The test itself wakes the worker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from contrasent.gateway.app import Policy, create_app
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.fleet import Fleet
from contrasent.gateway.store.database import Database
from contrasent.http.broker import create_celery
from contrasent.worker.worker import Worker
from tests.support.api import client_for
from tests.support.servers import serving, wait_for


def gateway_app(services, folder, broker_url, proposer=None, judge=None, **policy):
    """`services` gives each model a URL, or a list of them."""
    policy = Policy(**{"lease_seconds": 30, **policy})
    urls = {name: [given] if isinstance(given, str) else given for name, given in services.items()}
    fleet = Fleet(urls, policy.token, policy.lease_seconds)
    deployment = Deployment(fleet, [name for name in urls if name != judge], proposer, judge)
    database = Database(f"sqlite:///{folder}/jobs.sqlite")
    return create_app(database, deployment, create_celery(broker_url, folder.name), policy)


@contextmanager
def gateway_for(services, folder, broker_url, proposer=None, **policy):
    token = policy.get("token")
    with (
        serving(gateway_app(services, folder, broker_url, proposer, **policy)) as url,
        client_for(url, token) as client,
        closing(Worker(url, {}, 1, token)) as worker,
    ):
        client.url = url
        client.worker, client.work = worker, worker.wake_up
        yield client


def on_server(cli, gateway, *words):
    """Runs a command against the gateway, and wakes the worker once its job is queued."""

    def work():
        wait_for(lambda: gateway.get("/v1/jobs?status=queued").json()["total"], 20)
        gateway.work()

    gateway.work()
    with ThreadPoolExecutor() as pool:
        pool.submit(work)
        return cli(*words, "--server", gateway.url)
