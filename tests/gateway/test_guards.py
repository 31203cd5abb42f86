"""Tokens, foreign pages, limits and probes, on both APIs."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from prometheus_client import CollectorRegistry

from contrasent.core.errors import StartupError
from contrasent.core.files import file_hash
from contrasent.http.access import LOOPBACK, bind, free_port, url_of
from contrasent.http.guard import OPEN_PATHS
from contrasent.scoring.app import create_app as create_service
from contrasent.worker.process import serve_probes
from contrasent.worker.worker import Worker
from tests.support.api import TOKEN, client_for, metrics, problem, submit
from tests.support.gateway import gateway_for
from tests.support.servers import serving, wait_for
from tests.support.store import Store

INTERNAL = ["/parts", "/leases", "/leases/{}/renew", "/leases/{}/commit", "/services"]
OWN = [
    {},
    {"Host": "localhost:9000"},  # a tunnel
    {"Host": "[::1]:9000", "Origin": "http://[::1]:9000"},
    {"Host": "LOCALHOST", "Origin": "https://localhost"},
    {"Origin": "https://lab.example", "Sec-Fetch-Site": "same-origin"},  # a proxy
]
FOREIGN = [
    {"Host": "other.example"},
    {"Host": "127.0.0.1.other.example:8000"},
    {
        "Host": "other.example:80",
        "Origin": "http://other.example:80",
        "Sec-Fetch-Site": "same-origin",
    },
    {"Origin": "https://other.example"},
    {"Origin": "null"},
    {"Host": "localhost:8000", "Origin": "http://localhost:8888", "Sec-Fetch-Site": "same-site"},
    {"Host": "localhost:8000", "Origin": "http://localhost"},
]


@pytest.fixture(scope="module")
def guarded(tiny_model, redis_url, tmp_path_factory):
    first, second = tiny_model("gpt2"), tiny_model("bert")
    with serving(create_service(first, TOKEN)) as a, serving(create_service(second, TOKEN)) as b:
        services = {first.info().name: a, second.info().name: b}
        folder = tmp_path_factory.mktemp("guarded")
        with gateway_for(services, folder, redis_url, token=TOKEN) as gateway:
            gateway.service_url = a
            yield gateway


@pytest.mark.parametrize("token", [None, "x" * len(TOKEN), TOKEN[:-1]])
def test_every_route_but_the_probes_needs_the_token(guarded, token):
    for url, hidden in ((guarded.url, INTERNAL), (guarded.service_url, [])):
        with client_for(url, token) as client:
            paths = client.get("/openapi.json").json()["paths"]
            routes = [(method, path) for path in paths for method in paths[path]]
            routes += [("post", f"/internal{path}") for path in hidden]
            assert ("get", "/metrics") in routes
            for method, path in routes:
                response = client.request(method, re.sub(r"\{\w*\}", "0" * 32, path))
                if path in OPEN_PATHS:
                    assert response.json() == {"status": "ok"}
                else:
                    assert "CONTRASENT_TOKEN" in problem(response, 401)
                    assert response.headers["www-authenticate"] == "Bearer"


def test_without_a_token_no_server_answers_a_foreign_page(gateway, services):
    probes = bind(LOOPBACK, 0)
    serve_probes(probes, None, lambda: True, CollectorRegistry())
    for url in (gateway.url, next(iter(services.values())), url_of(probes.getsockname())):
        with client_for(url) as client:
            for cases, status in ((OWN, 200), (FOREIGN, 403)):
                found = [client.get("/metrics", headers=headers).status_code for headers in cases]
                assert found == [status] * len(cases)


def test_a_worker_answers_its_three_probes_and_no_other_path():
    probes, connected = bind(LOOPBACK, 0), threading.Event()
    serve_probes(probes, TOKEN, connected.is_set, CollectorRegistry())
    paths = ("/live", "/ready?x", "/metrics", "/health", "/")
    with client_for(url_of(probes.getsockname())) as client:
        assert [client.get(path).status_code for path in paths] == [200, 503, 401, 404, 404]
        connected.set()
        assert [client.get(path).status_code for path in paths] == [200, 200, 401, 404, 404]


def test_a_foreign_page_changes_nothing_in_the_store(gateway, job):
    path, style = f"/v1/jobs/{submit(gateway, **job)}", b"It was a dark and stormy night."
    for headers in FOREIGN:
        assert "without a token" in problem(gateway.post(f"{path}/cancel", headers=headers), 403)
        problem(gateway.post("/v1/styles", content=style, headers=headers), 403)
    problem(gateway.get(f"/v1/files/{file_hash(style)}"), 404)
    assert gateway.get(path).json()["status"] == "queued"
    assert gateway.post(f"{path}/cancel", headers={"Origin": gateway.url}).is_success


def test_with_the_token_any_proxy_will_do(guarded):
    assert all(guarded.get("/v1/jobs", headers=headers).is_success for headers in FOREIGN)


def test_a_store_is_its_owners_alone_whoever_made_it(tmp_path):
    url = f"sqlite:///{tmp_path}/jobs.sqlite"
    for _ in ("new", "left open to all"):
        with closing(Store(url)) as store:
            store.jobs.queued_runs()
            modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
        assert modes == {f"jobs.sqlite{suffix}": 0o600 for suffix in ("", "-wal", "-shm")}
        (tmp_path / "jobs.sqlite").chmod(0o666)


def test_a_job_runs_with_the_token_and_a_worker_without_it_is_told(guarded, job, cohort):
    job_id = submit(guarded, **job | {"models": cohort[:2], "sampler": "random"})
    with closing(Worker(guarded.url, {}, 1)) as worker, pytest.raises(StartupError, match="token"):
        worker.greet()
    guarded.work()
    assert guarded.get(f"/v1/jobs/{job_id}").json()["status"] == "succeeded"


def test_commands_take_the_token_from_a_file_or_the_environment(
    guarded, cli, cohort, tmp_path, monkeypatch
):
    command = ["next-word", "It", "--model", cohort[0], "--vocabulary-size=5"]
    command += ["--server", guarded.url]
    assert "needs a token" in cli(*command).err
    (tmp_path / "token").write_text(f"{TOKEN}\r\n", encoding="utf-16")
    assert cli(*command, "--token-file", tmp_path / "token").status == 0
    monkeypatch.setenv("CONTRASENT_TOKEN", TOKEN)
    assert cli(*command).status == 0
    monkeypatch.setenv("CONTRASENT_TOKEN", "short")
    assert "16 to 512" in cli(*command).err


@pytest.mark.parametrize("command", ["gateway", "worker", "serve --model a", "up --models a,b"])
def test_no_server_leaves_loopback_without_a_token(cli, command):
    done = cli(*command.split(), "--host", "0.0.0.0")
    assert (done.status, "needs a token" in done.err) == (2, True)


def test_a_service_with_another_token_makes_jobs_wait(guarded, job, cohort, redis_url, tmp_path):
    with gateway_for(dict.fromkeys(cohort, guarded.service_url), tmp_path, redis_url) as gateway:
        job_id = submit(gateway, **job, sampler="random")
        gateway.work()
        assert "needs a token" in gateway.get(f"/v1/jobs/{job_id}").json()["waiting"]


def test_a_gateway_without_its_broker_is_alive_and_not_ready(tmp_path):
    with gateway_for({}, tmp_path, f"redis://127.0.0.1:{free_port()}/0") as gateway:
        assert gateway.get("/health").status_code == 200
        assert "broker does not answer" in problem(gateway.get("/ready"), 503)


def test_a_full_service_says_429_and_stays_alive(tiny_model, monkeypatch):
    monkeypatch.setattr("contrasent.core.limits.MAX_REQUESTS", 2)
    model, body = tiny_model("gpt2"), {"prefixes": ["It"], "vocabulary_size": 5}
    with serving(create_service(model)) as url, client_for(url) as client:
        with ThreadPoolExecutor() as pool, model.turns.take():
            held = [pool.submit(client.post, "/v1/next-word", json=body) for _ in range(2)]
            wait_for(lambda: metrics(client)["contrasent_unanswered_requests",] == 2)
            assert "add a replica" in problem(client.post("/v1/next-word", json=body), 429)
            assert client.get("/v1/info").is_success
        assert [answer.result().status_code for answer in held] == [200, 200]


def test_a_body_of_no_declared_length_is_limited_too(gateway):
    chunks = (b" " * 2**20 for _ in range(33))
    assert "MiB" in problem(gateway.post("/v1/maps", content=chunks), 413)
