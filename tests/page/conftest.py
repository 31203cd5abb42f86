"""A browser, a gateway with tiny models whose worker can be held up, and one with hash models."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from contrasent.core.wordlist import sound_words
from contrasent.http.access import LOOPBACK, free_port
from contrasent.scoring.app import create_app as create_service
from tests.support import tiny
from tests.support.api import submit
from tests.support.browser import browser, page_in
from tests.support.gateway import gateway_for
from tests.support.hosting import hosting
from tests.support.servers import serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def chromium():
    with browser() as opened:
        yield opened


@pytest.fixture(scope="package")
def tab(chromium):
    """One for all tests, since a window costs Chromium two seconds."""
    with page_in(chromium) as opened:
        yield opened


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": 820, "height": 480})
    yield tab
    tab.unroute_all(behavior="ignoreErrors")
    tab.evaluate("[localStorage, sessionStorage].forEach((storage) => storage.clear())")
    tab.goto("about:blank")
    assert tab.outside == []


@pytest.fixture(scope="package")
def lab(redis_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with hosting(folder, redis_url, participants_port=free_port()) as client:
        yield client


@pytest.fixture(scope="package")
def models(tiny_folder):
    return [tiny_folder("gpt2"), tiny_folder("bert")]


@pytest.fixture(scope="package")
def services(tiny_model, models):
    """The proposer is these tests' own, with few words, since spelling them all takes seconds."""
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr("contrasent.models.masked.sound_words", lambda: sound_words()[:500])
        served = [tiny_model("gpt2"), tiny.load(models[1])]
        yield {m.info().name: stack.enter_context(serving(create_service(m))) for m in served}


@pytest.fixture(scope="package")
def gateway(tab, services, models, redis_url, tmp_path_factory):
    """No slice begins within `with gateway.worker_away`. The model `<b>absent` is never ready."""
    services = services | {"<b>absent": f"http://{LOOPBACK}:{free_port()}"}
    folder = tmp_path_factory.mktemp("gateway")
    posted, over = threading.Event(), threading.Event()

    def work():
        while not over.is_set():
            posted.wait(1)
            posted.clear()
            with client.worker_away:
                if client.worker.run_one_slice():
                    posted.set()

    def wake(response):
        if response.request.method == "POST":
            posted.set()

    with (
        gateway_for(services, folder, redis_url, models[1]) as client,
        ThreadPoolExecutor() as pool,
    ):
        client.worker_away = threading.Lock()
        client.event_hooks["response"].append(wake)
        tab.on("response", wake)
        working = pool.submit(work)
        gc.freeze()  # sweeping torch's objects again and again would take a tenth of the time
        yield client
        gc.unfreeze()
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
