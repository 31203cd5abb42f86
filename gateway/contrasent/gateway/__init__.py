"""The REST API and the job store, and the settings that they are built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from contrasent.core.limits import MAX_QUEUED_RUNS


@dataclass(frozen=True, kw_only=True)
class GatewaySettings:
    service_urls: Mapping[str, Sequence[str]]  # by model. More services may join
    default_models: Sequence[str]
    default_proposer: str | None = None
    default_judge: str | None = None
    database_url: str
    broker_url: str
    queue: str
    lease_seconds: float = 30
    max_queued_runs: int = MAX_QUEUED_RUNS
    token: str | None = None
