"""Stores that other versions wrote. Each fixture is its version's own, and is never rewritten."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext

from contrasent.core import VERSION
from contrasent.core.errors import StartupError
from contrasent.gateway.store import database
from contrasent.gateway.store.database import Database
from contrasent.gateway.store.tables import metadata
from contrasent.jobs.status import JobQuery, RunQuery
from tests.support.api import assert_holds
from tests.support.fakes import DATA, SEEDS, in_process, spec_for
from tests.support.store import LEASE_SECONDS, Store, connected

FORMATS = sorted(path.parent.name for path in DATA.glob("format-*/jobs.sql"))
SETTLED = ("index", "setting", "seed_sentence", "initial_score", "initial_loss")


def restore(format, url, folder):
    """PostgreSQL gets the same rows, in the tables that the format's own migrations make."""
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as connection:
        connection.executescript((DATA / format / "jobs.sql").read_text(encoding="utf-8"))
    if url.startswith("sqlite"):
        return
    with connected(f"sqlite:///{folder}/jobs.sqlite") as source, connected(url) as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", f"{Path(database.__file__).parent}/migrations")
        command.upgrade(config, MigrationContext.configure(source).get_current_revision())
        old = sa.MetaData()
        old.reflect(source, only=lambda name, _: name != "alembic_version")
        for table in old.sorted_tables:
            for row in source.execute(table.select()).mappings():
                given = {name: value for name, value in row.items() if value is not None}
                target.execute(table.insert().values(given))


def sweeps_under_way(store, job_id):
    """Each one's result so far, by the run's number."""
    spec = store.results.document(job_id).spec
    if not (spec.get("strategy") == "sweep" or spec.get("method") == "fluent" or "accept" in spec):
        return {}
    runs = store.results.runs(job_id, RunQuery()).runs
    return {run.number: run.result for run in runs if run.status in ("queued", "running")}


@pytest.mark.parametrize("format", FORMATS)
def test_a_released_store_opens_whole_and_its_jobs_resume(url, tmp_path, format):
    restore(format, url, tmp_path)
    expected = json.loads((DATA / format / "results.json").read_bytes())
    with closing(Store(url)) as store:
        for job_id, document in expected.items():
            if document["provenance"] and store.results.document(job_id).provenance is None:
                document["provenance"]["version"] = VERSION  # it begins only now
        sweeps = {job: sweeps_under_way(store, job) for job in expected}
        store.work_off()
        assert store.jobs.newest(JobQuery()).total == len(expected) >= 4
        for job_id, document in expected.items():
            found = store.results.document(job_id).model_dump(mode="json")
            # A sweep goes on by today's method, from all that it had found.
            for number, before in sweeps[job_id].items():
                now, then = found["results"][number], document["results"][number]
                document["results"][number] = {k: then[k] for k in SETTLED if k in then}
                history = before.model_dump(mode="json")["history"] if before else []
                assert now["history"][: len(history)] == history
                assert now["score"] >= (before.score if before else now["initial_score"])
                assert now["stop_reason"] not in (None, "failed", "cancelled")
            assert_holds(found, document)
            assert not any(result.get("error_bound") for result in found["results"])
            progress = store.jobs.get(job_id).progress
            runs = store.results.runs(job_id, RunQuery()).runs
            statuses = [run.status for run in runs]
            assert (progress.runs, progress.succeeded, progress.failed, progress.evaluations) == (
                len(runs),
                statuses.count("succeeded"),
                statuses.count("failed"),
                sum(run.evaluations for run in runs),
            )
        with store.database.reading() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_job_of_format_1_keeps_the_settings_that_it_had_no_fields_for(url, tmp_path):
    restore("format-1", url, tmp_path)
    added = {"two_masks": 0, "allow_names": True, "allow_obscenities": True}
    with closing(Store(url)) as store:
        job, *_ = store.jobs.newest(JobQuery(kind="synthesize")).jobs
        assert store.results.document(job.id).spec.items() >= added.items()


def test_the_migrations_build_the_tables_that_the_code_uses(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_store_from_a_newer_version_is_refused_untouched(url, tmp_path):
    def content():
        with connected(url) as connection:
            tables = sa.MetaData()
            tables.reflect(connection)
            rows = {n: connection.execute(t.select()).all() for n, t in tables.tables.items()}
        return rows, (tmp_path / "jobs.sqlite").read_bytes()

    restore("format-1", url, tmp_path)
    with connected(url) as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = content()
    with pytest.raises(StartupError, match="a newer contrasent wrote it"):
        Database(url)
    assert content() == before


def test_a_backup_of_a_live_store_goes_on_from_its_moment(tmp_path):
    spec = spec_for(*SEEDS[:5], max_evaluations=3)
    with closing(Store(f"sqlite:///{tmp_path}/jobs.sqlite")) as live:
        job = live.jobs.submit(spec)
        live.work()
        live.leases.claim()
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as connection:
            connection.execute("VACUUM INTO ?", [str(tmp_path / "backup.sqlite")])
    with closing(Store(f"sqlite:///{tmp_path}/backup.sqlite")) as restored:
        restored.pass_time(LEASE_SECONDS + 1)
        restored.work_off()
        assert restored.results.document(job.id).model_dump() == in_process(spec).model_dump()
