"""The job store. SQLite and PostgreSQL pass the same tests."""

import hashlib
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from contrasent.core.errors import (
    CutOffError,
    LeaseLostError,
    NotFoundError,
    StartupError,
)
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.files import FileStore
from contrasent.gateway.store.tables import metadata
from contrasent.schemas.slices import Report
from tests.support.fakes import hash_models, in_process, spec_for
from tests.support.store import LEASE_SECONDS, Store

DATA = Path(__file__).parents[1] / "data"
SEEDS = (DATA / "seeds.txt").read_text().splitlines()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/jobs.sqlite"
    url = request.getfixturevalue("postgres_url")
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    engine.dispose()
    return url


@pytest.fixture
def store(url):
    with closing(Store(url)) as store:
        yield store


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


def test_the_migrations_build_the_tables_that_the_code_uses(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_from_a_newer_version_is_refused(url, store):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StartupError, match="a newer contrasent wrote it"):
        Database(url)


@pytest.mark.parametrize("format", ["format-1", "format-2"])
def test_a_released_store_opens_whole_and_its_jobs_resume(tmp_path, format):
    """Versions 0.1.0 and 0.2.0 wrote the fixtures, which must never be written again."""
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as connection:
        connection.executescript((DATA / format / "jobs.sql").read_text(encoding="utf-8"))
    expected = json.loads((DATA / format / "results.json").read_bytes())
    with closing(Store(f"sqlite:///{tmp_path}/jobs.sqlite")) as store:
        store.work_off()
        assert store.jobs.newest(10, 0).total == len(expected) >= 4
        for job_id, document in expected.items():
            assert_holds(store.results.document(job_id).model_dump(mode="json"), document)


def test_files_are_kept_by_their_hash(store):
    files, content = FileStore(store.database), bytes(range(256))
    assert files.put(content) == files.put(content) == hashlib.sha256(content).hexdigest()
    assert files.get(files.put(content)) == content
    for unknown in ("0" * 64, "a\0b"):
        with pytest.raises(NotFoundError):
            files.get(unknown)


def test_a_job_of_format_1_keeps_the_settings_that_it_had_no_fields_for(url, store):
    added = {"two_masks": 0, "allow_names": True, "allow_obscenities": True}
    job = store.jobs.submit(spec_for(SEEDS[0], **added))
    store.work_off()
    before = store.results.document(job.id)
    earlier = {field: value for field, value in before.spec.items() if field not in added}
    with store.database.writing() as connection:
        connection.execute(metadata.tables["jobs"].update().values(spec=earlier))
        connection.exec_driver_sql("DROP TABLE files")
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0001'")
    Database(url).close()
    assert store.results.document(job.id) == before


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
