"""Prometheus metrics. Each server has a registry of its own."""

from collections.abc import Callable, Iterable

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.registry import Collector

Measure = Callable[[], Iterable[Metric]]


def create_registry(measure: Measure = tuple) -> CollectorRegistry:
    """`measure` gives the metrics that are read only when they are asked for."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Measured(measure))
    return registry


class _Measured(Collector):
    def __init__(self, measure: Measure) -> None:
        self._measure = measure

    def collect(self) -> Iterable[Metric]:
        return self._measure()
