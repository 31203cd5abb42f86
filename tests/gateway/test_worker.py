"""A worker against a gateway over real HTTP, while things go wrong in the middle of a slice."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from contrasent.http.access import free_port
from contrasent.scoring.app import create_app as create_service
from contrasent.worker.worker import Worker
from tests.support.api import client_for, submit
from tests.support.gateway import gateway_app
from tests.support.servers import serving, wait_for


@pytest.fixture
def scene(tiny_model, redis_url, tmp_path):
    """`begin` starts a slice, which is stuck in its first step until `release`."""
    models = [tiny_model("gpt2"), tiny_model("t5")]
    port = free_port()
    with ExitStack() as stack:
        services = {m.info().name: stack.enter_context(serving(create_service(m))) for m in models}
        gateway = stack.enter_context(ExitStack())
        client = stack.enter_context(client_for(f"http://127.0.0.1:{port}"))
        worker = stack.enter_context(closing(Worker(str(client.base_url), {}, 3600)))
        pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(worker.stop)
        held = stack.enter_context(ExitStack())

        def start_gateway(lease_seconds):
            app = gateway_app(services, tmp_path, redis_url, lease_seconds=lease_seconds)
            gateway.enter_context(serving(app, port))

        def begin(lease_seconds, **settings):
            start_gateway(lease_seconds)
            job = {"sentences": ["It is late."], "models": list(services), "vocabulary_size": 9}
            path = "/v1/jobs/" + submit(
                client, kind="synthesize", sampler="random", **job, **settings
            )
            held.enter_context(models[0].turns.take())
            work = pool.submit(worker.run_one_slice)
            wait_for(lambda: client.get(path).json()["status"] == "running")
            return path, work

        yield SimpleNamespace(
            begin=begin,
            release=held.close,
            client=client,
            worker=worker,
            start_gateway=start_gateway,
            stop_gateway=gateway.close,
        )


def test_a_step_that_outlasts_its_lease_keeps_it(scene):
    path, work = scene.begin(lease_seconds=2, max_evaluations=2)
    time.sleep(3.5)
    scene.release()
    work.result(60)
    assert scene.client.get(path).json()["status"] == "succeeded"


def test_cancelling_ends_the_slice(scene):
    path, work = scene.begin(lease_seconds=2, max_evaluations=10**9, patience=10**9)
    scene.client.post(f"{path}/cancel")
    scene.release()
    work.result(60)
    assert scene.client.get(path).json()["status"] == "cancelled"


def test_a_commit_waits_for_the_gateway(scene):
    path, work = scene.begin(lease_seconds=60, max_evaluations=2)
    scene.stop_gateway()
    scene.release()
    time.sleep(2)
    scene.start_gateway(60)
    work.result(60)
    assert scene.client.get(path).json()["status"] == "succeeded"


def test_a_worker_that_is_stopped_commits_its_step(scene):
    path, work = scene.begin(lease_seconds=60, max_evaluations=5)
    scene.worker.stop()
    scene.release()
    work.result(60)
    (result,) = scene.client.get(f"{path}/results").json()["results"]
    assert (result["evaluations"], result["stop_reason"]) == (0, None)


def test_a_worker_that_is_stopped_gives_up_a_step_that_takes_long(scene, monkeypatch):
    monkeypatch.setattr("contrasent.worker.worker._GRACE_SECONDS", 0.5)
    path, work = scene.begin(lease_seconds=600, max_evaluations=5)
    scene.worker.stop()
    work.result(60)
    assert scene.client.get(path).json()["waiting"] is None
    assert scene.client.get(f"{path}/runs/0").json()["status"] == "queued"
