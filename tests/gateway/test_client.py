"""The Python client, and the examples for curl and R."""

import csv
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from contrasent import client as public
from contrasent.client import Client, InputError, NotFoundError, UnavailableError
from contrasent.http.access import free_port
from contrasent.http.background import repeating
from tests.support.api import TOKEN
from tests.support.gateway import gateway_app, gateway_for
from tests.support.servers import ROOT, serving

SMALL = {"vocabulary_size": 20, "max_evaluations": 3, "sampler": "random"}


def working(gateway):
    return repeating(lambda: gateway.work() or 0.1)


def test_the_public_names_stay():
    assert set(public.__all__) >= {"Client", "Job", "Results", "ContrasentError", "InputError"}
    calls = {"models", "submit", "job", "wait", "results", "cancel", "retry", "delete", "close"}
    calls |= {"upload", "rows", "follow", "address_of", "ask", "call", "fetch"}
    assert {name for name in vars(Client) if not name.startswith("_")} == calls


def test_a_jobs_whole_life(gateway, cohort):
    with Client(gateway.url) as client:
        job = client.submit("synthesize", ["It is late."], key="mine", **SMALL)
        assert client.submit("synthesize", ["It is late."], key="mine", **SMALL).id == job.id
        with pytest.raises(TimeoutError, match="not over"):
            client.wait(job, timeout=0.3)
        assert client.wait(client.cancel(job.id)).status == "cancelled"
        with working(gateway):
            assert client.wait(client.retry(job)).status == "succeeded"
        found = client.results(job)
        assert (found.spec["models"], found.results[0].seed_sentence) == (cohort, "It is late.")
        client.delete(job)
        for job_id in (job.id, "", "..", "a/b?c"):
            with pytest.raises(NotFoundError):
                client.job(job_id)


def test_mistakes_are_told_at_once(gateway):
    with Client(gateway.url) as client:
        with pytest.raises(InputError, match="in brackets"):
            client.submit("score", "It is late.")
        with pytest.raises(InputError, match="`max_evals`: there is no such option"):
            client.submit("synthesize", ["It is late."], max_evals=3)
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(UnavailableError):
        client.models()


def test_a_submission_whose_answer_is_lost_makes_one_job(gateway, cohort, monkeypatch):
    request, losses = httpx.Client.request, [httpx.ReadError("reset")]

    def lossy(self, method, *arguments, **options):
        response = request(self, method, *arguments, **options)
        if method == "POST" and arguments[0] == "/v1/jobs" and losses:
            raise losses.pop()
        return response

    before = gateway.get("/v1/jobs").json()["total"]
    monkeypatch.setattr(httpx.Client, "request", lossy)
    with Client(gateway.url) as client:
        client.cancel(client.submit("synthesize", ["It is late."], cohort, **SMALL))
    assert (losses, gateway.get("/v1/jobs").json()["total"]) == ([], before + 1)


def test_waiting_outlasts_a_restart_of_the_gateway(services, redis_url, tmp_path):
    port = free_port()
    with ThreadPoolExecutor() as pool, Client(f"http://127.0.0.1:{port}") as client:
        with serving(gateway_app(services, tmp_path, redis_url), port):
            job = client.submit("synthesize", ["It is late."], **SMALL)
        waiting = pool.submit(client.wait, job, 60)
        with pytest.raises(TimeoutError, match="does not answer"):
            client.wait(job, timeout=1)
        with serving(gateway_app(services, tmp_path, redis_url), port):
            client.cancel(job)
            assert waiting.result().status == "cancelled"


@pytest.mark.parametrize(
    ("needs", "command"), [("curl", ["sh", "submit.sh"]), ("Rscript", ["Rscript", "submit.R"])]
)
def test_the_examples_run(services, cohort, redis_url, tmp_path, needs, command):
    if shutil.which(needs) is None:
        pytest.skip(f"{needs} is not installed")
    pair = cohort[1:]
    with (
        gateway_for(services, tmp_path, redis_url, judge=cohort[0], token=TOKEN) as gateway,
        working(gateway),
    ):
        done = subprocess.run(
            [*command, gateway.url, *pair],
            cwd=ROOT / "examples",
            env={**os.environ, "CONTRASENT_TOKEN": TOKEN, "no_proxy": "*"},
            capture_output=True,
            text=True,
        )
    if "there is no package called" in done.stderr:
        pytest.skip("R lacks httr or jsonlite")
    assert done.returncode == 0, done.stderr
    first, second = csv.DictReader(done.stdout.splitlines())
    assert (first["status"], second["seed_sentence"]) == ("succeeded", "We should leave early.")
    assert 0 < float(first["score"]) < 0.7
