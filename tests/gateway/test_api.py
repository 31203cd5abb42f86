"""The REST API over real HTTP, with real scoring services. The test itself wakes the worker."""

import threading

import pytest

from contrasent.core import VERSION
from contrasent.core.errors import InputError
from contrasent.core.vocabulary import most_frequent
from contrasent.http.access import free_port
from contrasent.scoring.app import create_app as create_service
from tests.support.api import examples, problem, submit
from tests.support.gateway import gateway_for
from tests.support.servers import serving, wait_for


def test_a_result_records_how_it_was_made(gateway, job, cohort, tiny_model):
    response = gateway.post("/v1/jobs", json=job)
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    results = response.headers["location"] + "/results"
    assert gateway.get(results).json()["results"] == []
    gateway.work()
    found = gateway.get(results).json()
    assert found["status"] == "succeeded"
    assert found["spec"].items() >= {**job, "proposer": cohort[1]}.items()
    made = found["provenance"]
    assert (made["version"], made["vocabulary_hash"]) == (VERSION, most_frequent(20).hash)
    assert [model["family"] for model in made["models"]] == ["causal", "masked", "span"]
    assert made["models"][0]["revision"] == tiny_model("gpt2").info().revision
    assert made["proposer"]["tail"] == ["[MASK]", "[MASK]", "."]

    again = submit(gateway, **found["spec"])
    gateway.work()
    assert gateway.get(f"/v1/jobs/{again}/results").json() == found


def test_the_documented_examples_work(gateway):
    found = examples(gateway)
    assert [path for path, _ in found] == [
        *["/v1/jobs"] * 6,
        *("/v1/jobs/{id}/vetoes", "/v1/jobs/{id}/edits", "/v1/sets", "/v1/experiments"),
        *("/v1/next-word", "/v1/cloze", "/v1/hidden-states", "/v1/readout-check"),
    ]
    job_id = ""
    for path, body in found:
        if path.endswith(("edits", "sets", "experiments")):
            continue  # these need a worker that keeps working, or an id in the body
        response = gateway.post(path.format(id=job_id), json=body)
        assert response.is_success
        if path == "/v1/jobs":
            job_id = response.json()["id"]
            gateway.work()
            assert gateway.get(response.headers["location"]).json()["status"] == "succeeded"


def test_jobs_are_listed_and_cancelled(gateway, job):
    older, newer = submit(gateway, **job), submit(gateway, **job)
    assert gateway.post(f"/v1/jobs/{older}/cancel").json()["status"] == "cancelled"
    gateway.work()
    assert gateway.post(f"/v1/jobs/{newer}/cancel").json()["status"] == "succeeded"
    listed = gateway.get("/v1/jobs", params={"limit": 2}).json()["jobs"]
    assert [(j["id"], j["status"]) for j in listed] == [(newer, "succeeded"), (older, "cancelled")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sentences": []}, "this one has 0"),
        ({"sentences": ["Fine.", " "]}, "sentence 2 is empty"),
        ({"sentences": ["word " * 212]}, "212 words; the limit is 128"),
        ({"sentences": ["a-b-c-d " * 100]}, "positions"),
        ({"sentences": "It is late."}, "`sentences`: input should be a valid list"),
        ({"models": ["one"]}, "at least two models"),
        ({"models": ["one", "one"]}, "named 2 times"),
        ({"models": ["/etc", "http://127.0.0.1:1"]}, "'/etc' is not served here"),
        ({"proposer": "other"}, "'other' is not served here"),
        ({"weights": [1, 2]}, "give one each"),
        ({"weights": [1, 0, 2]}, "`weights`, item 2"),
        ({"max_evaluations": 0}, "`max_evaluations`: input should be greater than or equal to 1"),
        ({"max_evals": 3}, "`max_evals`: there is no such option"),
        ({"time_limit": -1}, "time_limit"),
        ({"min_words": 5, "max_words": 4}, "is above `max_words`"),
        ({"max_words": 2}, "outside the bounds"),
        ({"sampler": "best"}, "no sampler 'best'; choose from judge, mixed, masked"),
        ({"constraints": ["os:system"]}, "no constraint 'os:system'"),
        ({"fluency": True}, "`fluency=False`"),
        ({"rerank": 3}, "need a judge"),
        ({"judge": "other"}, "'other' is not served here"),
        ({"sampler": "masked-pos", "lexicon": "/etc/passwd"}, "no file has the hash"),
        ({"objective": "brain", "maps": ["0" * 64] * 3}, "map 1: no file has the hash"),
        ({"vocabulary_size": 10**7}, "choose one from 2 to"),
        ({"vocabulary": ["a", "b"]}, "not both"),
        ({"vocabulary_size": None, "vocabulary": ["nice", "naïve"]}, "cannot spell 'naïve'"),
        ({"kind": "dance"}, "'synthesize', 'score'"),
    ],
)
def test_a_bad_job_is_refused_and_not_stored(gateway, job, change, cause):
    before = gateway.get("/v1/jobs").json()["total"]
    assert cause in problem(gateway.post("/v1/jobs", json=job | change))
    assert gateway.get("/v1/jobs").json()["total"] == before


def test_a_proposer_must_be_masked(gateway, job, cohort):
    assert "cannot propose" in problem(gateway.post("/v1/jobs", json=job | {"proposer": cohort[0]}))


def test_a_judge_must_be_causal(gateway, job, cohort):
    job |= {"models": [cohort[0], cohort[1]], "fluency": True, "judge": cohort[2]}
    assert "cannot judge" in problem(gateway.post("/v1/jobs", json=job))


def test_every_other_error_is_a_problem_too(gateway):
    def post(content):
        return gateway.post(
            "/v1/jobs", content=content, headers={"Content-Type": "application/json"}
        )

    assert "no job 'abc'" in problem(gateway.get("/v1/jobs/abc/results"), 404)
    assert "/docs" in problem(gateway.get("/v2"), 404)
    assert "JSON" in problem(post("{oops"))
    assert "kind" in problem(post("{}"))
    assert "U+D800" in problem(post(r'{"kind": "score", "sentences": ["\ud800"], "models": []}'))
    assert "UTF-8" in problem(post('{"sentences": ["café"]}'.encode("cp1252")))
    assert "`colour`: there is no such option" in problem(gateway.get("/v1/jobs?colour=red"))
    assert "MiB" in problem(post(" " * 33 * 2**20), 413)


def test_a_job_waits_for_a_service_that_is_down(services, job, tiny_model, redis_url, tmp_path):
    port, late = free_port(), tiny_model("t5")
    services = services | {late.info().name: f"http://127.0.0.1:{port}"}
    with gateway_for(services, tmp_path, redis_url) as gateway:
        assert [m["ready"] for m in gateway.get("/v1/models").json()["models"]] == [
            True,
            True,
            False,
        ]
        assert "no default proposer" in problem(gateway.post("/v1/jobs", json=job))
        path = "/v1/jobs/" + submit(gateway, **job, sampler="random")
        gateway.work()
        assert (
            f"{late.info().name} at http://127.0.0.1:{port}" in gateway.get(path).json()["waiting"]
        )
        with serving(create_service(late), port):
            wait_for(lambda: gateway.work() or gateway.get(path).json()["status"] == "succeeded")


def test_a_service_that_is_slow_to_check_a_job_refuses_nothing(
    services, job, tiny_model, redis_url, tmp_path, monkeypatch
):
    def refuse_late(*_):
        released.wait(30)
        raise InputError("too late")

    released = threading.Event()
    monkeypatch.setattr("contrasent.gateway.services._ADMISSION_SECONDS", 0.5)
    monkeypatch.setattr(tiny_model("t5"), "check", refuse_late)
    with gateway_for(services, tmp_path, redis_url) as gateway:
        submit(gateway, **job, sampler="random")
        released.set()
        monkeypatch.setattr("contrasent.gateway.services._ADMISSION_SECONDS", 20)
        assert "too late" in problem(gateway.post("/v1/jobs", json=job | {"sampler": "random"}))


def test_a_job_is_kept_while_the_broker_is_down(services, job, tmp_path):
    with gateway_for(services, tmp_path, f"redis://127.0.0.1:{free_port()}/0") as gateway:
        path = "/v1/jobs/" + submit(gateway, **job, sampler="random")
        assert "cannot wake the workers" in wait_for(lambda: gateway.get(path).json()["waiting"])


def test_a_job_says_that_no_worker_answers(services, job, redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr("contrasent.gateway.workers.PATIENT_SECONDS", 1)
    with gateway_for(services, tmp_path, redis_url) as gateway:
        path = "/v1/jobs/" + submit(gateway, **job, sampler="random")
        assert "no worker answers" in wait_for(lambda: gateway.get(path).json()["waiting"])
