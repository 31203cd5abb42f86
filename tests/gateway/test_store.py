"""The job store. SQLite and PostgreSQL pass the same tests."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from contrasent.core.errors import (
    BusyError,
    ConflictError,
    CutOffError,
    InputError,
    LeaseLostError,
    NotFoundError,
    UnavailableError,
)
from contrasent.gateway.store.jobs import FileStore, Idempotency, JobStore
from contrasent.gateway.store.leases import MAX_DEATHS
from contrasent.gateway.workers import Reaper
from contrasent.jobs.slices import Report, RunReport
from contrasent.jobs.status import JobQuery, RunQuery
from contrasent.tasks.score import ScoreSpec
from tests.support.fakes import SEEDS, failing_on, hash_models, in_process, spec_for
from tests.support.store import LEASE_SECONDS


def test_a_job_in_slices_equals_the_job_in_process(store):
    spec = spec_for(*SEEDS[:5], "Renée said '; DROP TABLE jobs; -- 100% 😀", max_evaluations=5)
    job = store.jobs.submit(spec)
    assert (job.status, job.progress.fraction, job.progress.seconds_left) == ("queued", 0, None)
    store.work()
    running = store.jobs.get(job.id)
    assert running.status == "running"
    assert 0 < running.progress.fraction < 1
    assert running.progress.seconds_left > 0
    assert [r.stop_reason for r in store.results.document(job.id).results] == [None] * 4
    store.work_off()
    done = store.jobs.get(job.id)
    assert (done.status, done.progress.succeeded, done.progress.evaluations) == ("succeeded", 6, 30)
    assert store.results.document(job.id).model_dump() == in_process(spec).model_dump()


def test_workers_that_claim_at_once_get_different_runs(store):
    store.jobs.submit(spec_for(*SEEDS * 2))
    with ThreadPoolExecutor(8) as pool:
        leases = [lease for lease in pool.map(lambda _: store.leases.claim(), range(8)) if lease]
    assert sorted(run.index for lease in leases for run in lease.assignment.runs) == list(range(24))


def test_runs_set_out_in_whole_groups(store):
    store.jobs.submit(spec_for(*SEEDS))
    leased = []
    for ending in ([1], [3], []):
        lease = store.leases.claim()
        leased.append([run.index for run in lease.assignment.runs])
        store.leases.commit(lease.id, Report(runs=[RunReport(index=n, error="no") for n in ending]))
    assert leased == [[0, 1, 2, 3], [0, 2, 3], [0, 2, 4, 5, 6, 7]]


def test_jobs_take_turns(store):
    large, small = (store.jobs.submit(spec_for(*SEEDS[:size])).id for size in (12, 1))
    assert [store.work().job_id for _ in range(4)] == [large, small, large, small]


def test_an_expired_lease_passes_on_and_its_late_commit_is_refused(store):
    store.jobs.submit(spec_for(SEEDS[0]))
    frozen = store.leases.claim()
    store.pass_time(LEASE_SECONDS - 1)
    store.leases.renew(frozen.id)
    store.pass_time(LEASE_SECONDS - 1)
    assert store.leases.claim() is None
    store.pass_time(2)
    assert store.leases.claim().assignment == frozen.assignment
    with pytest.raises(LeaseLostError):
        store.leases.commit(frozen.id, Report(runs=[]))


def test_a_run_that_kills_its_worker_five_times_fails_alone(store):
    job = store.jobs.submit(spec_for(*SEEDS[:3], max_evaluations=2))
    deaths = 0
    while lease := store.leases.claim():
        if any(run.index == 1 for run in lease.assignment.runs):
            deaths += 1
            store.pass_time(LEASE_SECONDS + 1)
        else:
            store.finish(lease)
    found = store.results.document(job.id)
    assert (deaths, found.status) == (5, "failed")
    assert [(r.index, r.stop_reason) for r in found.results] == [
        (i, "max_evaluations") for i in (0, 2)
    ]
    assert [f.index for f in found.failures] == [1]


def test_a_sentence_that_brings_a_service_down_five_times_fails_alone(store):
    deaths = []

    def fault(text):
        if text == "My sister":
            deaths.append(text)
            raise CutOffError("a has gone")

    job = store.jobs.submit(spec_for(*SEEDS[:6], max_evaluations=2))
    while store.work(hash_models(fault=fault)):
        store.pass_time(3)
    found = store.results.document(job.id)
    assert (len(deaths), found.status) == (5, "failed")
    assert [r.index for r in found.results] == [0, 2, 3, 4, 5]
    assert "5 times in a row: a has gone" in found.failures[0].error


def test_a_job_says_what_it_waits_for_and_rests(store):
    job = store.jobs.submit(spec_for(SEEDS[0]))
    store.leases.commit(store.leases.claim().id, Report(runs=[], waiting="b is down"))
    assert store.jobs.get(job.id).waiting == "b is down"
    assert not store.leases.has_work_due()
    store.pass_time(3)
    assert store.leases.has_work_due()
    store.work()
    assert store.jobs.get(job.id).waiting is None


def test_cancelling_keeps_what_was_found(store):
    job = store.jobs.submit(spec_for(SEEDS[0]))
    store.work()
    lease = store.leases.claim()
    assert store.jobs.cancel(job.id).status == "cancelled"
    with pytest.raises(LeaseLostError):
        store.finish(lease)
    assert store.leases.claim() is None
    assert [r.stop_reason for r in store.results.document(job.id).results] == ["cancelled"]


@pytest.mark.parametrize("job_id", ["0" * 32, "a\0b", "' OR 1=1"])
def test_an_unknown_job_is_not_found(store, job_id):
    store.jobs.submit(spec_for(SEEDS[0]))
    with pytest.raises(NotFoundError):
        store.jobs.get(job_id)


def test_files_are_kept_by_their_hash(store):
    files, content = FileStore(store.database), bytes(range(256))
    assert files.put(content) == files.put(content) == hashlib.sha256(content).hexdigest()
    assert files.get(files.put(content)) == content
    for unknown in ("0" * 64, "a\0b"):
        with pytest.raises(NotFoundError):
            files.get(unknown)


def test_a_service_that_stays_down_fails_no_run(store):
    job = store.jobs.submit(spec_for(*SEEDS[:2], max_evaluations=2))
    for _ in range(3 * MAX_DEATHS):
        assert store.work(failing_on(bool, UnavailableError("a is down")))
        store.pass_time(3)
    assert store.jobs.get(job.id).waiting == "a is down"
    store.work_off()
    assert store.jobs.get(job.id).status == "succeeded"


def test_a_run_has_its_last_chance_while_nothing_else_runs(store):
    store.jobs.submit(spec_for(SEEDS[0]))
    for _ in range(MAX_DEATHS - 1):
        store.leases.claim()
        store.pass_time(LEASE_SECONDS + 1)
    last = store.leases.claim()
    other = store.jobs.submit(spec_for(SEEDS[1]))
    assert store.leases.claim() is None
    store.finish(last)
    assert other.id in {store.leases.claim().job_id for _ in range(2)}


def test_failed_and_cancelled_runs_are_retried_from_where_they_stopped(store):
    spec = spec_for(*SEEDS[:6], max_evaluations=4)
    job = store.jobs.submit(spec)
    store.work()
    store.work_off(failing_on(lambda text: text.startswith("My"), InputError("too odd")))
    failed = store.jobs.get(job.id)
    assert (failed.status, failed.progress.failed, failed.progress.fraction) == ("failed", 1, 1)
    (run,) = store.results.runs(job.id, RunQuery(status=["failed"])).runs
    assert (run.index, run.error, run.result.stop_reason) == (1, "too odd", "failed")

    again = store.jobs.retry(job.id)
    assert (again.status, again.progress.failed, again.finished_at) == ("queued", 0, None)
    assert again.progress.fraction < 1
    store.jobs.cancel(job.id)
    store.jobs.retry(job.id)
    lease = store.leases.claim()
    assert [(run.index, bool(run.checkpoint)) for run in lease.assignment.runs] == [(1, True)]
    store.finish(lease)
    store.work_off()
    assert store.results.document(job.id).model_dump() == in_process(spec).model_dump()
    done = store.jobs.get(job.id)
    assert (done.progress.succeeded, done.progress.evaluations) == (6, 24)
    assert store.jobs.retry(job.id) == done


def test_one_key_makes_one_job_also_when_sent_at_once(store):
    spec, once = spec_for(SEEDS[0]), Idempotency("friday", "a")
    with ThreadPoolExecutor(8) as pool:
        (job_id,) = set(pool.map(lambda _: store.jobs.submit(spec, once).id, range(8)))
    with pytest.raises(InputError, match=f"made job {job_id} from another request"):
        store.jobs.submit(spec, Idempotency("friday", "b"))
    assert store.jobs.newest(JobQuery()).total == 1


def test_deleting_removes_one_finished_job_and_frees_its_key(store):
    once = Idempotency("friday", "a")
    job, other = store.jobs.submit(spec_for(*SEEDS), once), store.jobs.submit(spec_for(SEEDS[0]))
    with pytest.raises(ConflictError, match="cancel"):
        store.jobs.delete(job.id)
    store.jobs.cancel(job.id)
    store.jobs.delete(job.id)
    assert store.jobs.made_by(once) is None
    with store.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT job_id FROM runs").all() == [(other.id,)]


def test_jobs_are_filtered_and_paged(store):
    first, second, third = (store.jobs.submit(spec_for(SEEDS[0])) for _ in range(3))
    score = store.jobs.submit(ScoreSpec(sentences=SEEDS[:1], models=["a", "b"]))
    store.jobs.cancel(second.id)

    def found(**query):
        page = store.jobs.newest(JobQuery(**query))
        return [job.id for job in page.jobs], page.total

    assert found(limit=2, offset=1) == ([third.id, second.id], 4)
    assert found(status=["cancelled", "failed"]) == ([second.id], 1)
    assert found(kind="synthesize", status=["queued"]) == ([third.id, first.id], 2)
    assert found(created_after=second.created_at) == ([score.id, third.id], 2)
    assert store.jobs.by_status() == {"queued": 3, "cancelled": 1}


def test_a_full_queue_refuses_jobs_until_there_is_room(store):
    jobs = JobStore(store.database, max_queued_runs=5)
    with pytest.raises(InputError, match="split it"):
        jobs.submit(spec_for(*SEEDS[:6]))
    jobs.submit(spec_for(*SEEDS[:4], max_evaluations=1))
    with pytest.raises(BusyError, match="4 runs are unfinished"):
        jobs.submit(spec_for(*SEEDS[:2]))
    store.work_off()
    assert jobs.submit(spec_for(*SEEDS[:5])).status == "queued"


def test_the_gateways_own_absence_costs_no_worker_its_lease(store):
    store.jobs.submit(spec_for(SEEDS[0]))
    store.leases.claim()
    reaper = Reaper(store.leases)
    for freed in (0, 1):  # at its start, and then while it is watching
        store.skipped += LEASE_SECONDS + 1
        reaper.one_round()
        assert reaper.runs_freed == freed
