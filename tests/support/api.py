"""A lab tool's view of the REST APIs."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import wait_for

TOKEN = 'a-token/for:the@tests#"only"'


def client_for(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120)


def submit(client, **job):
    response = client.post("/v1/jobs", json=job)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def finished(client, job_id):
    """Poll the job until it is over, and return its results."""
    wait_for(lambda: client.get(f"/v1/jobs/{job_id}").json()["finished_at"], 300)
    return client.get(f"/v1/jobs/{job_id}/results").json()


def keep_busy(client, jobs, start):
    """Keep two of the jobs under way, since each is short. `start` submits another."""
    while sum(client.job(job).finished_at is None for job in jobs[-6:]) < 2:
        jobs.append(start())
    return True


def problem(response, status=422):
    """The detail of an RFC 9457 error."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["type"].startswith("urn:contrasent:problem:")
    return body["detail"]


def examples(client):
    """(path, body) for each example in the OpenAPI document."""
    return [
        (path, example["value"])
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        if "application/json" in methods.get("post", {}).get("requestBody", {}).get("content", {})
        for example in methods["post"]["requestBody"]["content"]["application/json"][
            "examples"
        ].values()
    ]


def assert_same_sentences(found, expected):
    def trail(document):
        return [
            (
                r["sentence"],
                r["evaluations"],
                r["stop_reason"],
                [h["sentence"] for h in r["history"]],
            )
            for r in document["results"]
        ]

    assert found["status"] == "succeeded"
    assert trail(found) == trail(expected)
    assert any(result["history"] for result in found["results"])
    for ours, theirs in zip(found["results"], expected["results"], strict=True):
        assert ours["positions"] == pytest.approx(theirs["positions"], abs=1e-4)


def assert_holds(found, expected):
    """Later versions may add fields, and must keep all of these."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected)


def metrics(client):
    """Each sample's value, by its name and its labels' values."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
