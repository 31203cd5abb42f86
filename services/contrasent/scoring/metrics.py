"""What a scoring service tells Prometheus, beside its requests."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from contrasent.http.server import create_registry
from contrasent.models.model import LanguageModel
from contrasent.scoring.merged_model import MergedModel


def service_metrics(model: LanguageModel, merged: MergedModel) -> CollectorRegistry:
    def measure() -> Iterator[Metric]:
        prefixes = CounterMetricFamily(
            "contrasent_prefixes", "The prefixes that were asked for.", labels=["cache"]
        )
        prefixes.add_metric(["hit"], model.cache.hits)
        prefixes.add_metric(["miss"], model.cache.misses)
        yield prefixes
        yield GaugeMetricFamily(
            "contrasent_unanswered_requests", "Those that wait for the model.", merged.unanswered
        )

    return create_registry(measure)
