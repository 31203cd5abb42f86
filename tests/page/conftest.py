"""A browser, and a gateway with tiny models whose worker can be held up."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from contrasent.scoring.app import create_app as create_service
from contrasent.web.ports import LOOPBACK, free_port
from tests.support.api import submit
from tests.support.browser import browser, page_in
from tests.support.gateway import gateway_for
from tests.support.servers import serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def tab():
    """One for all tests, since a window costs Chromium two seconds."""
    with browser() as chromium, page_in(chromium) as opened:
        yield opened


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 900, "height": 600})
    yield tab
    tab.unroute_all(behavior="ignoreErrors")
    assert tab.outside == []


@pytest.fixture(scope="package")
def models(tiny_folder):
    return [tiny_folder("gpt2"), tiny_folder("bert")]


@pytest.fixture(scope="package")
def services(tiny_model):
    with ExitStack() as stack:
        served = [tiny_model("gpt2"), tiny_model("bert")]
        yield {m.info().name: stack.enter_context(serving(create_service(m))) for m in served}


@pytest.fixture(scope="package")
def gateway(services, models, redis_url, tmp_path_factory):
    """No slice begins within `with gateway.worker_away`. The model `<b>absent` is never ready."""
    services = services | {"<b>absent": f"http://{LOOPBACK}:{free_port()}"}
    folder, over = tmp_path_factory.mktemp("gateway"), threading.Event()

    def work():
        was_busy = False
        while not over.wait(0 if was_busy else 0.1):
            with client.worker_away:
                was_busy = client.worker.run_one_slice()

    with (
        gateway_for(services, folder, redis_url, models[1]) as client,
        ThreadPoolExecutor() as pool,
    ):
        client.worker_away = threading.Lock()
        working = pool.submit(work)
        yield client
        over.set()
        working.result()


@pytest.fixture
def show(page, gateway):
    """Submits a job as a lab's tool would, and opens it. Gives its results, once it is over."""

    def submit_and_open(**job):
        job_id = submit(gateway, **job)
        assert gateway.get(f"/v1/jobs/{job_id}?wait=60").json()["finished_at"]
        page.goto(f"{gateway.url}/#job={job_id}")
        return gateway.get(f"/v1/jobs/{job_id}/results").json() | {"id": job_id}

    return submit_and_open
