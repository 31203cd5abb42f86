"""What the gateway tells Prometheus, beside its requests."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from contrasent.gateway.fleet import Fleet
from contrasent.gateway.reaper import Reaper
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.leases import LeaseStore
from contrasent.http.metrics import create_registry
from contrasent.schemas.jobs import Status


def gateway_metrics(
    store: JobStore, leases: LeaseStore, reaper: Reaper, fleet: Fleet
) -> CollectorRegistry:
    def measure() -> Iterator[Metric]:
        jobs = GaugeMetricFamily("contrasent_jobs", "The stored jobs.", labels=["status"])
        by_status = store.by_status()
        for status in get_args(Status):
            jobs.add_metric([status], by_status.get(status, 0))
        yield jobs
        yield GaugeMetricFamily(
            "contrasent_unfinished_runs", "Of queued and running jobs.", store.queued_runs()
        )
        yield GaugeMetricFamily(
            "contrasent_leases", "The worker slots that hold runs.", leases.busy_slots()
        )
        yield CounterMetricFamily(
            "contrasent_freed_runs", "Taken back from silent workers.", reaper.runs_freed
        )
        replicas = GaugeMetricFamily(
            "contrasent_replicas", "The scoring services.", labels=["model", "state"]
        )
        for name in fleet.names():
            states = Counter(one.state for one in fleet.last_seen(name).replicas)
            for state in ("ready", "down", "refused"):
                replicas.add_metric([name, state], states[state])
        yield replicas

    return create_registry(measure)
