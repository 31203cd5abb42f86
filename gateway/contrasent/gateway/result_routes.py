"""The routes of a job's results, and of their review."""

import time
from functools import partial
from types import GenericAlias
from typing import Annotated, Any

from fastapi import FastAPI, Path, Query, Response
from pydantic import BaseModel, create_model
from pydantic_core import to_json

from contrasent.core.errors import UnavailableError
from contrasent.gateway.clerk import Labs
from contrasent.gateway.editing import rescored, versions_of
from contrasent.gateway.entries import EntryQuery, entries_of
from contrasent.gateway.routes import FORMATS, SENTENCE, GivenFormat, as_response, of_any_kind
from contrasent.gateway.store.jobs import JobStore
from contrasent.gateway.store.results import ResultStore
from contrasent.http.server import example
from contrasent.jobs import status
from contrasent.tasks.task import Results

EDIT_SECONDS = 120


def _with(schema: type[BaseModel], field: str, kind: Any) -> Any:
    typed: dict[str, Any] = {field: (kind, schema.model_fields[field])}
    return create_model(schema.__name__, __base__=schema, __doc__=schema.__doc__, **typed)


# For OpenAPI alone: the documents, with the results of every kind spelled out.
_Results = _with(Results, "results", GenericAlias(list, of_any_kind("result")))
_Run = _with(status.Run, "result", of_any_kind("outcome") | None)
_RunList = _with(status.RunList, "runs", GenericAlias(list, _Run))


def add_result_routes(app: FastAPI, store: ResultStore) -> None:
    @app.get("/v1/jobs/{id}/results", response_model=_Results, responses=FORMATS)
    def get_results(id: str, format: GivenFormat = "json") -> Response:
        """The results, with the spec and provenance. While the job runs, the best so far."""
        return as_response(store.document(id).dumped(format), format)

    @app.get("/v1/jobs/{id}/runs", response_model=_RunList)
    def list_runs(id: str, query: Annotated[status.RunQuery, Query()]) -> Response:
        """A page of the job's runs, each with its status and its result so far."""
        return as_response(to_json(store.runs(id, query)), "json")

    @app.get("/v1/jobs/{id}/runs/{number}", response_model=_Run)
    def get_run(id: str, number: int) -> Response:
        """One run. A search's result has its history."""
        return as_response(to_json(store.run(id, number)), "json")

    # Only the web page asks these two.
    @app.get("/internal/jobs/{id}/settings", include_in_schema=False)
    def get_settings(id: str) -> dict[str, Any]:
        return store.settings(id)

    @app.get("/internal/jobs/{id}/entries", include_in_schema=False)
    def list_entries(id: str, query: Annotated[EntryQuery, Query()]) -> Response:
        kind = JobStore(store.database).get(id).kind
        return as_response(to_json(entries_of(store, id, kind, query)), "json")


def add_review_routes(app: FastAPI, store: ResultStore, labs: Labs) -> None:
    sentence, version = example(sentence=SENTENCE), example(number=0, sentences=[SENTENCE])

    @app.post("/v1/jobs/{id}/vetoes")
    def veto_sentence(id: str, veto: Annotated[status.Veto, sentence]) -> status.Vetoes:
        """Mark the job's results that have this sentence, so that `select` never chooses them."""
        return store.veto(id, veto)

    @app.post("/v1/jobs/{id}/edits", response_model=of_any_kind("result"))
    def edit_result(id: str, edit: Annotated[status.Edit, version]) -> Response:
        """Score your version of a result. Once kept, it takes that one's place everywhere."""
        asked_at = time.time()
        result, runs, provenance = store.result(id, edit.number)
        texts, fields = versions_of(result, runs.spec, edit.sentences), {}
        if texts != list(result.texts()):
            lab = labs(partial(_give_up_after, asked_at + EDIT_SECONDS))
            fields = rescored(result, texts, runs.spec, provenance, lab)
        if edit.keep:
            store.edit(id, result.key(), fields, asked_at)
        return as_response(to_json(runs.edited(result, fields)), "json")

    @app.delete("/v1/jobs/{id}/edits/{number}", status_code=204)
    def undo_edit(id: str, number: Annotated[int, Path(ge=0, lt=2**31)]) -> None:
        """Bring back the job's own sentence."""
        store.edit(id, store.result(id, number)[0].key(), {}, time.time())


def _give_up_after(deadline: float, waiting: str | None) -> None:
    if time.time() > deadline:
        cause = waiting or "no worker has got to it; check that one runs"
        raise UnavailableError(f"your version was not scored in {EDIT_SECONDS} s: {cause}")
