"""Fetching what jobs have found, also while they run, and vetoing some of it."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from contrasent.gateway.store.results import ResultStore
from contrasent.schemas.exports import MEDIA_TYPES, Format, export
from contrasent.schemas.jobs import RunQuery, Veto, Vetoes
from contrasent.schemas.results import Results, Run, RunList

_EXAMPLE = Body(openapi_examples={"example": {"value": {"sentence": "The children walked home."}}})


def result_routes(store: ResultStore) -> APIRouter:
    router = APIRouter()

    @router.get(
        "/jobs/{id}/results",
        response_model=Results,
        responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
    )
    def get_results(
        id: str,
        format: Annotated[Format, Query(description="The last two give a row a run.")] = "json",
    ) -> Response:
        """The results, with the spec and provenance. While the job runs, the best so far."""
        return Response(export(store.document(id), format), media_type=MEDIA_TYPES[format])

    @router.get("/jobs/{id}/runs")
    def list_runs(id: str, query: Annotated[RunQuery, Query()]) -> RunList:
        """A page of the job's runs, each with its status and its result so far."""
        return store.runs(id, query)

    @router.get("/jobs/{id}/runs/{number}")
    def get_run(id: str, number: int) -> Run:
        """One run. A search's result has its history."""
        return store.run(id, number)

    @router.post("/jobs/{id}/vetoes")
    def veto_sentence(id: str, veto: Annotated[Veto, _EXAMPLE]) -> Vetoes:
        """Mark the job's results that have this sentence, so that `select` never chooses them."""
        return store.veto(id, veto)

    return router
