"""What lab tools do with a job over REST: keys, long polls, runs, formats, retry and delete."""

import csv
import io
import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from contrasent.http.background import subject
from contrasent.tasks.mine import MineSpec
from tests.support.api import client_for, metrics, problem, submit
from tests.support.fakes import SEEDS, in_process
from tests.support.gateway import gateway_app, gateway_for
from tests.support.servers import serving


def test_a_request_sent_again_with_its_key_gives_the_same_job(gateway, job):
    def send(body, key="friday's batch"):
        return gateway.post("/v1/jobs", json=body, headers={"Idempotency-Key": key})

    first = send(job)
    gateway.work()
    again = send(dict(reversed(job.items())))
    assert (again.status_code, again.headers["location"]) == (202, first.headers["location"])
    assert again.json()["status"] == "succeeded"
    assert "from another request" in problem(send(job | {"seed": 8}))
    assert "Idempotency-Key" in problem(send(job, "k" * 256))


def test_long_polls_end_with_their_own_job_or_their_time(gateway, job):
    ended, other = (f"/v1/jobs/{submit(gateway, **job)}" for _ in range(2))
    with ThreadPoolExecutor(21) as pool:
        polls = [pool.submit(gateway.get, f"{ended}?wait=60") for _ in range(20)]
        last = pool.submit(gateway.get, f"{other}?wait=60")
        assert gateway.get(f"{ended}?wait=0.5").json()["status"] == "queued"
        assert not any(poll.done() for poll in polls)
        gateway.post(f"{ended}/cancel")
        assert {poll.result(30).json()["status"] for poll in polls} == {"cancelled"}
        assert not last.done()
        gateway.work()
        assert last.result(30).json()["status"] == "succeeded"
    assert "wait" in problem(gateway.get(f"{other}?wait=61"))


def test_a_gateway_that_stops_answers_its_long_polls(services, job, redis_url, tmp_path):
    with ThreadPoolExecutor() as pool, client_for("") as client:
        with serving(gateway_app(services, tmp_path, redis_url)) as client.base_url:
            path = f"/v1/jobs/{submit(client, **job, sampler='random')}?wait=60"
            poll = pool.submit(client.get, path)
            time.sleep(1)
        assert poll.result().json()["status"] == "queued"


def test_runs_are_paged_and_each_has_its_history(gateway, job):
    path = "/v1/jobs/" + submit(gateway, **job | {"sentences": SEEDS[:6], "max_evaluations": 9})
    waiting = gateway.get(f"{path}/runs", params={"status": "queued", "offset": 4}).json()
    assert ([run["sentence"] for run in waiting["runs"]], waiting["total"]) == (SEEDS[4:6], 6)
    gateway.work()
    results = gateway.get(f"{path}/results").json()["results"]
    assert any(result["history"] for result in results)
    assert [gateway.get(f"{path}/runs/{n}").json()["result"] for n in range(6)] == results
    for number in (-1, 6, 10**30):
        assert "choose from 0 to 5" in problem(gateway.get(f"{path}/runs/{number}"), 404)


def test_results_come_as_rows_too(gateway, job):
    sentences = ['=SUM(1, 2) is "so" café.', "It is late."]
    path = "/v1/jobs/" + submit(gateway, **job | {"sentences": sentences})
    gateway.work()
    document, lines, table = (
        gateway.get(f"{path}/results", params={"format": name}) for name in ("json", "jsonl", "csv")
    )
    assert table.headers["content-type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(table.text)))
    assert [row["seed_sentence"] for row in rows] == [f"'{sentences[0]}", sentences[1]]
    for result, line, row in zip(document.json()["results"], lines.iter_lines(), rows, strict=True):
        more = {"status": "succeeded", "error": None, "sentence_number": result["index"] + 1}
        assert json.loads(line) == result | more
        assert float(row["score"]) == result["score"]
    assert "format" in problem(gateway.get(f"{path}/results?format=xml"))


def test_one_bad_sentence_fails_alone_is_logged_and_can_be_retried(
    gateway, job, tiny_model, monkeypatch, caplog
):
    model = tiny_model("gpt2")
    next_word, subjects = model.next_word, []

    def faulty(prefixes, *arguments):
        if any(prefix.startswith("Boom") for prefix in prefixes):
            raise RuntimeError("a bug")
        return next_word(prefixes, *arguments)

    def note(record):
        subjects.append((record.name, record.levelno, subject()))
        return True

    caplog.handler.addFilter(note)
    job_id = submit(gateway, **job | {"sentences": ["It is late.", "Boom it went.", "We left."]})
    path = f"/v1/jobs/{job_id}"
    with monkeypatch.context() as patch:
        patch.setattr(model, "next_word", faulty)
        gateway.work()
    caplog.handler.removeFilter(note)
    statuses = [run["status"] for run in gateway.get(f"{path}/runs").json()["runs"]]
    assert statuses == ["succeeded", "failed", "succeeded"]
    assert ("contrasent.worker.worker", logging.ERROR, f"job={job_id} run=1") in subjects
    assert ("uvicorn.error", logging.ERROR, f"job={job_id} run=0 run=1 run=2") in subjects

    assert gateway.post(f"{path}/retry").json()["status"] == "queued"
    assert "cancel" in problem(gateway.delete(path), 409)
    gateway.work()
    assert gateway.get(path).json()["progress"]["succeeded"] == 3
    assert gateway.delete(path).status_code == 204
    assert "no job" in problem(gateway.get(path), 404)


def test_a_corpus_is_mined_although_some_of_it_is_unusable(gateway, cohort, tiny_model):
    job = {"sentences": ["***", "a-b-c-d " * 100, *SEEDS], "models": cohort[:2], "top": 3}
    job_id = submit(gateway, kind="mine", vocabulary_size=20, **job)
    gateway.work()
    found = gateway.get(f"/v1/jobs/{job_id}/results").json()
    models = dict(zip(cohort, map(tiny_model, ("gpt2", "bert", "t5")), strict=True))
    expected = in_process(MineSpec(vocabulary_size=20, **job), models).results
    assert [r["index"] for r in found["results"]] == [r.index for r in expected]
    assert found["corpus"]["unusable"] == 2
    refused = job | {"kind": "mine", "vocabulary": ["a", "\N{SNOWMAN}"]}
    assert "cannot spell" in problem(gateway.post("/v1/jobs", json=refused))


def test_a_full_queue_gets_429_and_the_metrics_count_it(services, job, redis_url, tmp_path):
    job |= {"sampler": "random", "sentences": SEEDS[:2]}
    with gateway_for(services, tmp_path, redis_url, max_queued_runs=3) as gateway:
        submit(gateway, **job)
        refused = gateway.post("/v1/jobs", json=job)
        assert "`max_queued_runs`" in problem(refused, 429)
        assert refused.headers["retry-after"].isdigit()
        found = metrics(gateway)
    assert found["contrasent_jobs", "queued"] == 1
    assert found["contrasent_unfinished_runs",] == 2
    assert found["contrasent_request_seconds_count", "submit_job", "429"] == 1
    assert found["contrasent_replicas", job["models"][0], "ready"] == 1


@pytest.mark.parametrize("query", ["status=done", "created_after=yesterday", "limit=1001"])
def test_a_bad_filter_is_named(gateway, query):
    assert query.partition("=")[0] in problem(gateway.get(f"/v1/jobs?{query}"))
