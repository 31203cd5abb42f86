"""A job store with a clock that tests can move, and a worker that needs no broker."""

import time
from contextlib import contextmanager

import sqlalchemy as sa

from contrasent.gateway.store.database import Database
from contrasent.gateway.store.jobs import FileStore, JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.gateway.store.results import ResultStore
from contrasent.jobs.admission import FileReader
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import hash_models

LEASE_SECONDS = 1000


@contextmanager
def connected(url):
    """To the bare database, without migrating it."""
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


class Store:
    def __init__(self, url):
        self.skipped = 0
        self.database = Database(url)
        self.jobs = JobStore(self.database)
        self.results = ResultStore(self.database)
        self.leases = LeaseStore(self.database, LEASE_SECONDS, lambda: time.time() + self.skipped)

    def close(self):
        self.database.close()

    def pass_time(self, seconds):
        self.skipped += seconds
        self.leases.free_expired()

    def finish(self, lease, models=None):
        """Take one step of the lease's runs, and commit."""
        files = FileReader(FileStore(self.database).get)
        resources = Resources(models or hash_models(), map, files)
        self.leases.commit(lease.id, run_slice(lease.assignment, resources, 0))

    def work(self, models=None):
        if lease := self.leases.claim():
            self.finish(lease, models)
        return lease

    def work_off(self, models=None):
        while self.work(models):
            pass
