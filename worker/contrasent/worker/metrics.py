"""What a worker tells Prometheus."""

from prometheus_client import Counter, Gauge

from contrasent.http.metrics import create_registry


class WorkerMetrics:
    def __init__(self) -> None:
        self.registry = create_registry()
        self.busy_slots = Gauge(
            "contrasent_busy_slots", "The slots that run a slice.", registry=self.registry
        )
        self.slices = Counter(
            "contrasent_slices", "The slices that have ended.", ["outcome"], registry=self.registry
        )
