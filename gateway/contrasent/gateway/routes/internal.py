"""What workers and services ask of the gateway. Private to one version of contrasent."""

import json
from typing import Annotated

import anyio.to_thread
from fastapi import APIRouter, Depends, Header, Path, Request

from contrasent.core import VERSION
from contrasent.core.errors import ConflictError
from contrasent.gateway.catalogue import Catalogue
from contrasent.gateway.fleet import Fleet
from contrasent.gateway.store.leases import LeaseStore
from contrasent.http.ports import url_of
from contrasent.schema import VERSION_HEADER
from contrasent.schemas.jobs import Health, Parts
from contrasent.schemas.slices import Claim, Joining, Report

LeaseId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


async def _require_this_version(version: Annotated[str, Header(alias=VERSION_HEADER)] = "") -> None:
    if version != VERSION:
        raise ConflictError(
            f"the gateway is contrasent {VERSION}, and its caller is {version[:20] or 'older'}; "
            "run one version everywhere"
        )


def _address(request: Request, joining: Joining) -> str:
    """Nobody can have the gateway and its workers call a third machine."""
    host = request.scope["client"][0].removeprefix("::ffff:")
    return url_of((host, joining.port))


def internal_routes(leases: LeaseStore, catalogue: Catalogue, fleet: Fleet) -> APIRouter:
    router = APIRouter(dependencies=[Depends(_require_this_version)])

    @router.post("/parts")
    def announce(parts: Parts) -> Health:
        catalogue.add(parts)
        return Health()

    @router.post("/leases")
    def claim() -> Claim:
        return Claim(lease=leases.claim(), services=fleet.addresses())

    @router.post("/leases/{lease_id}/renew")
    def renew(lease_id: LeaseId) -> Health:
        leases.renew(lease_id)
        return Health()

    @router.post("/leases/{lease_id}/commit")
    async def commit(lease_id: LeaseId, request: Request) -> Health:
        """A report holds as many values as its runs need, so only a lease's holder has it read."""
        body = await request.body()
        await anyio.to_thread.run_sync(leases.require_held, lease_id)
        await anyio.to_thread.run_sync(
            lambda: leases.commit(lease_id, Report.model_validate(json.loads(body)))
        )
        return Health()

    @router.post("/services")
    def join(joining: Joining, request: Request) -> Health:
        info = joining.info
        fleet.join(_address(request, joining), info, lambda: joining.again or leases.needs(info))
        return Health()

    @router.post("/services/leave")
    def leave(joining: Joining, request: Request) -> Health:
        fleet.leave(_address(request, joining), joining.info.name)
        return Health()

    return router
