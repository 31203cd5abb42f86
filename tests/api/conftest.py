"""The same models as a lab in this process, and as a gateway's."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from contrasent import api
from contrasent.scoring.app import create_app
from tests.support.gateway import gateway_for
from tests.support.servers import serving


@pytest.fixture(scope="package")
def models(tiny_folder):
    """A causal and a masked one."""
    return [tiny_folder("gpt2"), tiny_folder("bert")]


@pytest.fixture(scope="package")
def local(models, tiny_folder):
    return api.local(models, proposer=models[1], judge=tiny_folder("llama"))


@pytest.fixture(scope="package")
def remote(models, tiny_folder, tiny_model, redis_url, tmp_path_factory):
    over = threading.Event()

    def work():
        while not over.wait(0.02):
            gateway.work()

    with ExitStack() as stack:
        served = map(tiny_model, ("gpt2", "bert", "llama"))
        services = {m.info().name: stack.enter_context(serving(create_app(m))) for m in served}
        folder, judge = tmp_path_factory.mktemp("gateway"), tiny_folder("llama")
        gateway = stack.enter_context(
            gateway_for(services, folder, redis_url, models[1], judge=judge)
        )
        working = stack.enter_context(ThreadPoolExecutor()).submit(work)
        stack.callback(over.set)
        yield api.connect(gateway.url)
    working.result()


@pytest.fixture(
    params=[
        pytest.param("local", marks=pytest.mark.download),
        pytest.param("remote", marks=pytest.mark.server),
    ]
)
def lab(request):
    return request.getfixturevalue(request.param)
