"""The real stack, while its parts are killed and frozen. benchmarks/faults.py does it longer."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import httpx
import pytest

from contrasent.client import Client
from contrasent.tasks.synthesize import SynthesizeSpec
from tests.support.api import TOKEN, assert_same_sentences, client_for, keep_busy, metrics, submit
from tests.support.fakes import SEEDS, in_process
from tests.support.parts import parts_for
from tests.support.servers import wait_for

pytestmark = pytest.mark.server

LEASE_SECONDS = 2
FAULTS = list(product(("worker", "service", "redis", "gateway"), ("kill", "freeze")))


@pytest.fixture(scope="module")
def stack(cohort, tmp_path_factory):
    models = [cohort[0], cohort[0], cohort[1]]
    with parts_for(models, tmp_path_factory.mktemp("parts"), 2, LEASE_SECONDS) as found:
        yield found


def cause(fault, part, rng):
    """A freeze may be shorter than a lease, or longer."""
    if fault == "freeze":
        part.process.send_signal(signal.SIGSTOP)
        time.sleep(rng.uniform(0.5, 2.5) * LEASE_SECONDS)
        part.process.send_signal(signal.SIGCONT)
    else:
        part.end()
        time.sleep(rng.uniform(0, 1))
        part.start()


def test_no_run_is_lost_doubled_or_changed(stack, cohort, tiny_model, request):
    parts, gateway = stack
    rng = random.Random(request.config.getoption("--fault-seed"))
    count = request.config.getoption("--faults")
    faults = [one for _ in range(count) for one in rng.sample(FAULTS, len(FAULTS))][:count]
    jobs = []

    def start():
        """Default sweeps and hill climbs, in turn."""
        search = {"proposer": cohort[1], "judge": "none", "max_evaluations": 120}
        if len(jobs) % 2:
            search = {"preset": "thesis", "sampler": "random", "max_evaluations": 15}
        search |= {"seed": len(jobs), "vocabulary_size": 30}
        return client.submit("synthesize", SEEDS[:6], cohort[:2], **search)

    with Client(gateway.url, TOKEN) as client:
        for role, fault in faults:
            wait_for(
                lambda: keep_busy(client, jobs, start) and metrics(gateway)["contrasent_leases",]
            )
            part, pause = rng.choice([p for p in parts if p.role == role]), rng.uniform(0, 0.5)
            time.sleep(pause)
            cause(fault, part, rng)  # the next may come before this part is back
        done = [client.wait(job, timeout=300) for job in jobs]
        documents = [client.results(job).model_dump() for job in jobs]

    assert gateway.get("/v1/jobs").json()["total"] == len(jobs)
    models = {cohort[0]: tiny_model("gpt2"), cohort[1]: tiny_model("bert")}
    for job, found in zip(done, documents, strict=True):
        expected = in_process(SynthesizeSpec(**found["spec"]), models).model_dump()
        assert_same_sentences(found, expected)
        evaluations = sum(result["evaluations"] for result in expected["results"])
        assert (job.progress.succeeded, job.progress.evaluations) == (6, evaluations)
    logs = "".join(part.log.read_text() for part in parts)
    print(f"\n{count} faults: {dict(Counter(map(' '.join, sorted(faults))))}")
    print(f"{6 * len(jobs)} runs, {sum(job.progress.evaluations for job in done)} evaluations")
    for event in ("their worker has gone silent", "the lease has ended", "does not answer"):
        print(f"{logs.count(event)} times in the logs: {event}")


def test_a_worker_is_alive_and_not_ready_without_its_broker(stack):
    parts, _ = stack
    redis, worker = parts[0], parts[-1]
    wait_for(lambda: all(part.is_up() for part in parts))
    with client_for(f"http://127.0.0.1:{worker.port}") as probe:
        redis.end()
        wait_for(lambda: probe.get("/ready").status_code == 503)
        assert [probe.get(path).status_code for path in ("/live", "/metrics")] == [200, 401]
        redis.start()
        wait_for(lambda: probe.get("/ready").is_success)
        probe.headers["Authorization"] = f"Bearer {TOKEN}"
        assert metrics(probe)["contrasent_busy_slots",] == 0


def test_sigterm_stops_each_part_cleanly_in_mid_job(stack, cohort):
    parts, gateway = stack
    wait_for(lambda: all(part.is_up() for part in parts))
    job = {"sentences": SEEDS, "models": cohort[:2], "preset": "thesis", "sampler": "random"}
    job_id = submit(gateway, kind="synthesize", vocabulary_size=30, **job)
    wait_for(lambda: gateway.get(f"/v1/jobs/{job_id}").json()["progress"]["evaluations"])
    first, joined, busy, the_gateway, *workers = parts[1:]
    logs = {part: len(part.log.read_text()) for part in parts}

    assert [worker.end(signal.SIGTERM) for worker in workers] == [0, 0]
    assert metrics(gateway)["contrasent_leases",] == 0
    assert f"job={job_id} run=0 run=1" in "".join(worker.log.read_text() for worker in workers)
    assert joined.end(signal.SIGTERM) == 0
    (left,) = gateway.get("/v1/models").json()["models"][0]["replicas"]
    assert left["url"].endswith(f":{first.port}")

    long = {"prefixes": [f"{n} {'so on ' * 50}" for n in range(500)], "vocabulary_size": 70_000}
    with (
        client_for(f"http://127.0.0.1:{busy.port}", TOKEN) as service,
        ThreadPoolExecutor() as pool,
    ):
        answer = pool.submit(service.post, "/v1/next-word", json=long)
        wait_for(lambda: metrics(service)["contrasent_unanswered_requests",])
        assert busy.end(signal.SIGTERM) == 0
        assert isinstance(answer.exception(), httpx.HTTPError) or answer.result().is_server_error
    assert the_gateway.end(signal.SIGTERM) == 0
    for part in (joined, the_gateway, *workers):
        assert "Traceback" not in part.log.read_text()[logs[part] :]
