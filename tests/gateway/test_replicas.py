"""Several services for one model: routing, failover, refusal, joining and leaving."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from contrasent.core import VERSION
from contrasent.core.errors import StartupError, UnavailableError
from contrasent.core.vocabulary import most_frequent
from contrasent.core.wordlist import words_by_frequency
from contrasent.http.access import LOOPBACK, bind, free_port
from contrasent.http.remote import RemoteScorer
from contrasent.http.replicas import Replicas
from contrasent.schema import VERSION_HEADER
from contrasent.scoring.app import create_app as create_service
from contrasent.scoring.joining import joined
from tests.support import tiny
from tests.support.api import client_for, metrics, problem, submit
from tests.support.gateway import gateway_for
from tests.support.servers import serving, wait_for

PREFIXES = [f"{word} of the{rest}" for word in words_by_frequency()[:60] for rest in ("", " day")]
WORDS = most_frequent(10)


@contextmanager
def scorer_on(name, urls, patience=30):
    with closing(Replicas(name, None, patience)) as replicas:
        replicas.use(urls)
        yield RemoteScorer(replicas)


def replicas_of(gateway, name):
    models = gateway.get("/v1/models").json()["models"]
    return [replica for one in models if one["name"] == name for replica in one["replicas"]]


def member_of(gateway, model, url):
    bound = SimpleNamespace(getsockname=lambda: (LOOPBACK, int(url.rpartition(":")[2])))
    return joined(gateway.url, None, bound, model.info(), threading.Event())


def renamed(model, name):
    info = replace(model.info(), name=name)
    model.info = lambda: info
    return model


@pytest.fixture
def trio(cohort):
    """Three replicas with cold caches: the model, the URL, and a way to stop it."""
    with ExitStack() as all:
        found = []
        for model in (tiny.load(cohort[0]) for _ in range(3)):
            one = all.enter_context(ExitStack())
            found.append((model, one.enter_context(serving(create_service(model))), one.close))
        yield found


def test_every_worker_finds_a_prefix_in_the_cache_also_after_a_replica_has_gone(
    trio, cohort, tiny_model
):
    models, urls, stops = zip(*trio, strict=True)
    expected = tiny_model("gpt2").next_word(PREFIXES, WORDS)
    for order in (1, -1):  # two workers, which list the replicas and the prefixes differently
        with scorer_on(cohort[0], urls[::order]) as scorer:
            found = scorer.next_word(PREFIXES[::order], WORDS)
        np.testing.assert_allclose(found, expected[::order], atol=1e-4)
    misses = [model.cache.misses for model in models]
    assert (sum(misses), sum(model.cache.hits for model in models)) == (len(PREFIXES),) * 2
    assert min(misses) > 0
    with client_for(urls[0]) as service:
        assert metrics(service)["contrasent_prefixes_total", "hit"] == misses[0]

    with scorer_on(cohort[0], urls) as scorer:
        scorer.info()
        stops[0]()
        np.testing.assert_allclose(scorer.next_word(PREFIXES, WORDS), expected, atol=1e-4)
    assert models[1].cache.misses + models[2].cache.misses == len(PREFIXES)


@pytest.mark.parametrize("difference", ["revision", "readout"])
def test_a_replica_that_differs_is_refused(services, job, cohort, redis_url, tmp_path, difference):
    name = cohort[1]
    if difference == "revision":
        other = tiny.load(tiny.save("bert", tmp_path / "retrained", seed=1))
    else:
        other = tiny.load(name, tail="[MASK] !")
    info = renamed(other, name).info()
    with serving(create_service(other)) as url:
        both = services | {name: [services[name], url]}
        with gateway_for(both, tmp_path, redis_url) as gateway:
            good, bad = replicas_of(gateway, name)
            assert (good["state"], bad["state"]) == ("ready", "refused")
            assert info.identity() in bad["reason"]
            job_id = submit(gateway, **job | {"sentences": PREFIXES[:8], "sampler": "random"})
            gateway.work()
            assert gateway.get(f"/v1/jobs/{job_id}").json()["status"] == "succeeded"
            assert other.cache.misses == 0

            stop = threading.Event()
            with (
                bind(LOOPBACK, 0) as bound,
                pytest.raises(StartupError, match=r"refuses this service.*`revision`, `tail`"),
                joined(gateway.url, None, bound, info, stop),
            ):
                assert stop.wait(30)


@pytest.mark.parametrize("how", ["joins", "was given too"])
def test_a_dead_service_makes_way_for_one_with_other_weights(
    services, job, cohort, tiny_model, redis_url, tmp_path, how
):
    name, other = cohort[1], renamed(tiny.load(cohort[1], tail="[MASK] !"), cohort[1])
    with ExitStack() as stack:
        first = stack.enter_context(ExitStack())
        urls = [first.enter_context(serving(create_service(tiny_model("bert"))))]
        url = stack.enter_context(serving(create_service(other)))
        given, patience = (urls, 600) if how == "joins" else ([*urls, url], 1)
        gateway = stack.enter_context(
            gateway_for(services | {name: given}, tmp_path, redis_url, lease_seconds=patience)
        )
        assert replicas_of(gateway, name)[0]["state"] == "ready"
        first.close()
        if how == "joins":
            stack.enter_context(member_of(gateway, other, url))
        wait_for(lambda: [r["state"] for r in replicas_of(gateway, name)] == ["down", "ready"], 30)
        job_id = submit(gateway, **job, sampler="random")
        wait_for(lambda: gateway.work() or gateway.get(f"/v1/jobs/{job_id}").json()["finished_at"])
        made = gateway.get(f"/v1/jobs/{job_id}/results").json()["provenance"]
    assert made["models"][1]["tail"] == ["[MASK]", "!"]


def test_services_join_and_leave_in_mid_job(services, job, trio, cohort, redis_url, tmp_path):
    name, (first, second, _) = cohort[0], trio
    job |= {"sampler": "random", "max_evaluations": 10**6, "patience": 10**6}

    @contextmanager
    def member(model, url):
        with member_of(gateway, model, url):
            wait_for(lambda: [one["url"] for one in replicas_of(gateway, name)] == [url])
            yield
        assert replicas_of(gateway, name) == []

    others = {model: url for model, url in services.items() if model != name}
    with gateway_for(others, tmp_path, redis_url) as gateway:
        assert "is not served here" in problem(gateway.post("/v1/jobs", json=job))
        with member(*first[:2]):
            path = f"/v1/jobs/{submit(gateway, **job)}"
            gateway.worker.run_one_slice()
        gateway.worker.run_one_slice()
        stalled = gateway.get(path).json()
        assert f"no service has {name}" in stalled["waiting"]
        with member(*second[:2]):
            wait_for(gateway.worker.run_one_slice)
        resumed = gateway.get(path).json()
    assert resumed["waiting"] is None
    assert resumed["progress"]["evaluations"] > stalled["progress"]["evaluations"]
    assert second[0].cache.misses > 0


def test_a_service_that_dies_without_leaving_is_forgotten(
    tiny_model, redis_url, tmp_path, monkeypatch
):
    monkeypatch.setattr("contrasent.gateway.services._SILENCE_SECONDS", 0.5)
    info = tiny_model("gpt2").info()
    with gateway_for({}, tmp_path, redis_url) as gateway:
        offer = {"port": free_port(), "info": vars(info)}
        assert "one version" in problem(gateway.post("/internal/services", json=offer), 409)
        version = {VERSION_HEADER: VERSION}
        assert gateway.post("/internal/services", json=offer, headers=version).is_success
        wait_for(lambda: replicas_of(gateway, info.name) == [], 30)


def test_a_job_goes_on_with_its_own_weights_although_others_came_first_after_a_restart(
    services, job, cohort, tiny_model, redis_url, tmp_path
):
    name, job = cohort[1], job | {"sampler": "random", "max_evaluations": 10**6, "patience": 10**6}
    with gateway_for(services, tmp_path, redis_url) as gateway:
        path = f"/v1/jobs/{submit(gateway, **job)}"
        gateway.worker.run_one_slice()
        before = gateway.get(path).json()["progress"]["evaluations"]
    other = renamed(tiny.load(name, tail="[MASK] !"), name)
    with (
        serving(create_service(other)) as url,
        gateway_for(services | {name: url}, tmp_path, redis_url) as gateway,
        member_of(gateway, tiny_model("bert"), services[name]),
    ):
        wait_for(lambda: len(replicas_of(gateway, name)) == 2, 30)
        gateway.worker.run_one_slice()
        assert gateway.get(path).json()["progress"]["evaluations"] > before
    assert other.cache.misses == 0


def test_a_job_sent_just_after_a_restart_finds_the_services_that_had_joined(
    services, job, tiny_model, redis_url, tmp_path
):
    with gateway_for({}, tmp_path, redis_url) as gateway, ThreadPoolExecutor() as pool:
        sent = pool.submit(submit, gateway, **job, sampler="random")
        for model in map(tiny_model, ("gpt2", "bert", "t5")):
            port = int(services[model.info().name].rpartition(":")[2])
            offer = {"port": port, "info": vars(model.info()), "again": True}
            gateway.post("/internal/services", json=offer, headers={VERSION_HEADER: VERSION})
        assert sent.result()
        assert gateway.get("/v1/models").json()["default_models"] == []


def test_a_replica_that_is_dropped_while_in_use_is_only_unavailable(services, cohort):
    with closing(Replicas(cohort[0], None, 30)) as replicas:
        replicas.use([services[cohort[0]]])
        (replica,) = replicas.usable()
        replica.connection.close()
        assert not replica.look(1)
        with pytest.raises(UnavailableError):
            replica.post("/v1/check", {}, {})
