"""A gateway and a worker over real HTTP, in this process. The test itself wakes the worker."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from contrasent.gateway import GatewaySettings
from contrasent.gateway.app import create_app
from contrasent.worker.worker import Worker
from tests.support.api import client_for
from tests.support.servers import serving, wait_for


def gateway_app(services, folder, broker_url, proposer=None, judge=None, token=None, **settings):
    """`services` gives each model a URL, or a list of them."""
    urls = {name: [given] if isinstance(given, str) else given for name, given in services.items()}
    settings = GatewaySettings(
        services=[f"{name}={url}" for name in urls for url in urls[name]],
        models=[name for name in urls if name != judge],
        proposer=proposer,
        judge=judge,
        broker_url=broker_url,
        queue=folder.name,
        **{"database_url": f"sqlite:///{folder}/jobs.sqlite"} | settings,
    )
    return create_app(settings, token)


@contextmanager
def gateway_for(services, folder, broker_url, proposer=None, **settings):
    token = settings.get("token")
    with (
        serving(gateway_app(services, folder, broker_url, proposer, **settings)) as url,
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
