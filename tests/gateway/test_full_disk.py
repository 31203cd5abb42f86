"""A store with no room: it says so, loses nothing, and goes on once there is some."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest
import sqlalchemy as sa

from contrasent.core.errors import UnavailableError
from contrasent.gateway.store.jobs import FileStore
from contrasent.gateway.workers import Reaper
from tests.support.api import assert_same_sentences, finished, metrics, problem, submit
from tests.support.fakes import SEEDS, spec_for
from tests.support.gateway import gateway_for
from tests.support.servers import wait_for
from tests.support.store import Store

LEASE_SECONDS = 1


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path]).returncode:
        pytest.skip("mounting a file system needs root")

    @contextmanager
    def full():
        with suppress(OSError):
            (tmp_path / "filling").write_bytes(bytes(2**23))
        try:
            yield
        finally:
            (tmp_path / "filling").unlink()

    yield full
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.fixture
def quota():
    """The disk has room, so only a write tells. Those that need no new page still succeed."""
    pages = [2**30]

    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages[-1]}")

    @contextmanager
    def full():
        pages.append(1)
        try:
            yield
        finally:
            pages.pop()

    sa.event.listen(sa.Pool, "checkout", limit)
    yield full
    sa.event.remove(sa.Pool, "checkout", limit)


@pytest.mark.parametrize("limited", ["small_disk", "quota"])
def test_a_slice_waits_for_room_and_all_are_told_why(
    limited, request, services, job, tiny_model, redis_url, tmp_path
):
    full = request.getfixturevalue(limited)
    job |= {"sentences": SEEDS[:4], "sampler": "random"}
    with (
        ThreadPoolExecutor() as pool,
        gateway_for(services, tmp_path, redis_url, lease_seconds=LEASE_SECONDS) as gateway,
        ExitStack() as held,
    ):
        job_id = submit(gateway, **job)
        path = f"/v1/jobs/{job_id}"
        held.enter_context(tiny_model("gpt2").turns.take())
        work = pool.submit(gateway.work)
        wait_for(lambda: gateway.get(path).json()["status"] == "running")
        with full():
            held.close()
            assert "disk is full" in wait_for(lambda: gateway.get(path).json()["waiting"], 30)
            time.sleep(2.5 * LEASE_SECONDS)  # in which a lease would end, and a trial would be made
            assert "disk is full" in problem(gateway.get("/ready"), 503)
            larger = job | {"sentences": SEEDS * 20}
            assert "disk is full" in problem(gateway.post("/v1/jobs", json=larger), 503)
        work.result(60)
        wait_for(lambda: gateway.get("/ready").is_success, 30)
        assert metrics(gateway)["contrasent_freed_runs_total",] == 0
        undisturbed = submit(gateway, **job)
        gateway.work()
        assert_same_sentences(finished(gateway, job_id), finished(gateway, undisturbed))


def test_no_lease_ends_for_want_of_room_although_that_would_take_none(quota, tmp_path, monkeypatch):
    monkeypatch.setattr("contrasent.gateway.store.database._CALM_SECONDS", 0)
    with closing(Store(f"sqlite:///{tmp_path}/jobs.sqlite")) as store:
        store.jobs.submit(spec_for(SEEDS[0]))
        store.leases.claim()
        reaper = Reaper(store.leases)
        reaper.one_round()
        with quota():
            with pytest.raises(UnavailableError, match="disk is full"):
                FileStore(store.database).put(bytes(10**6))
            store.skipped += 10**6
            reaper.one_round()
        reaper.one_round()
        assert (store.database.trouble(), reaper.runs_freed) == (None, 0)
