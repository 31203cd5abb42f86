"""What workers ask of the gateway. Private to one version of contrasent."""

from typing import Annotated

from fastapi import APIRouter, Path

from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.store.leases import LeaseStore
from contrasent.schemas.jobs import Health, Parts
from contrasent.schemas.slices import Claim, Report

LeaseId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


def worker_routes(leases: LeaseStore, catalogue: Catalogue) -> APIRouter:
    router = APIRouter()

    @router.post("/parts")
    def announce(parts: Parts) -> Health:
        catalogue.add(parts)
        return Health()

    @router.post("/leases")
    def claim() -> Claim:
        return Claim(lease=leases.claim())

    @router.post("/leases/{lease_id}/renew")
    def renew(lease_id: LeaseId) -> Health:
        leases.renew(lease_id)
        return Health()

    @router.post("/leases/{lease_id}/commit")
    def commit(lease_id: LeaseId, report: Report) -> Health:
        leases.commit(lease_id, report)
        return Health()

    return router
