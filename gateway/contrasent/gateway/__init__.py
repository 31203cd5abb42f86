"""The REST API and the job store, and the settings that they are built from."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_QUEUED_RUNS
from contrasent.http.access import LOOPBACK
from contrasent.http.connection import checked_url
from contrasent.options import NO_MODEL
from contrasent.schema import Input

OR_NONE = AfterValidator(lambda name: None if name == NO_MODEL else name)


class OnBroker(Input):
    services: list[str] = Field([])
    """A model's name and its scoring service. Repeat it for each model and replica. A worker needs
    none, since the gateway tells it."""
    broker_url: str = f"redis://{LOOPBACK}:6379/0"
    """Redis, or sqla+sqlite:///FILE."""
    queue: str = "contrasent"
    """Deployments that share a Redis need a queue each."""

    def service_urls(self) -> dict[str, list[str]]:
        urls: dict[str, list[str]] = {}
        for text in self.services:
            if (match := re.fullmatch(r"(.+?)=(\w+://.+?)/?", text)) is None:
                raise InputError(f"`services` {text!r} should be like MODEL=http://127.0.0.1:8001")
            checked_url(match[2], f"the service for {match[1]}")
            urls.setdefault(match[1], []).append(match[2])
        return urls


class ForParticipants(Input):
    participants_host: str | None = None
    """Where experiments are served, while one is open. By default the gateway's address."""
    participants_port: int | None = Field(None, ge=1, le=65535)
    """Their port, which offers nothing else. By default the gateway's plus 100."""
    participants_url: str | None = Field(None, pattern=r"^https?://[!-~]+$")
    """Where participants reach that port, if it is behind a proxy. Links begin with it."""


class GatewaySettings(ForParticipants, OnBroker, validate_default=True):
    models: list[str] = Field([])
    """What jobs compare when they name no models. By default, those of the services."""
    proposer: Annotated[str | None, OR_NONE] = NO_MODEL
    """The served masked model that proposes words by default."""
    judge: Annotated[str | None, OR_NONE] = NO_MODEL
    """The served model that writes and judges by default."""
    database_url: str = "sqlite:///jobs.sqlite"
    """The job store: sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."""
    lease_seconds: int = Field(30, ge=1)
    """How long a worker or a service may be silent before its work goes elsewhere."""
    max_queued_runs: int = Field(MAX_QUEUED_RUNS, ge=1)
    """Refuse jobs with 429 beyond this many unfinished runs."""

    def default_models(self) -> list[str]:
        return self.models or list(self.service_urls())
