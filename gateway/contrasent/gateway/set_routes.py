"""The routes of stimulus sets."""

import threading
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import anyio.to_thread
from fastapi import Depends, FastAPI, Query, Request, Response

from contrasent.core.files import file_hash
from contrasent.gateway.clerk import Clerk, Labs, choice_for
from contrasent.gateway.file_routes import UPLOAD, Content
from contrasent.gateway.routes import FORMATS, GivenFormat, Key, Wait, as_response, raw_body
from contrasent.gateway.store.sets import SetStore
from contrasent.http.server import example
from contrasent.io.text import InMemory
from contrasent.jobs.status import Name, Naming, Page
from contrasent.study.documents import StimulusSet, read_manifest
from contrasent.study.hosted import SetList, SetRequest, StoredSet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PNG: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"image/png": {}}}},
}
drawing = threading.Lock()  # matplotlib's style is global


def _new_id(body: Annotated[bytes, Depends(raw_body)], key: Key = None) -> str:
    """A request that comes again with its key gets the same, and so makes nothing more."""
    return uuid.uuid4().hex if key is None else file_hash(key.encode() + b"\n" + body)[:32]


NewId = Annotated[str, Depends(_new_id)]


def add_set_routes(app: FastAPI, store: SetStore, clerk: Clerk, labs: Labs) -> None:
    chosen_from = example(jobs=["THE-JOBS-ID"], items=100)

    def explained(found: StoredSet) -> StoredSet:
        return found.model_copy(update={"waiting": clerk.waiting.get(found.id)})

    @app.post("/v1/sets", status_code=202)
    def choose_set(id: NewId, request: Annotated[SetRequest, chosen_from]) -> StoredSet:
        """Choose a set from jobs' results, as `select` does."""
        given = request.model_dump(mode="json", exclude_unset=True, exclude={"name"})
        choice_for(given, store, labs(lambda waiting: None))  # so that most faults show at once
        earlier = store.get(request.earlier) if request.earlier else None
        jobs = dict.fromkeys([*(earlier.jobs if earlier else ()), *request.jobs])
        found = store.add(id, request.name or (earlier.name if earlier else ""), [*jobs], given)
        clerk.wake()
        return found

    @app.post("/v1/sets/import", status_code=201, openapi_extra=UPLOAD)
    def import_set(id: NewId, content: Content, name: Name = "") -> StoredSet:
        """Keep a file that `select` wrote."""
        return store.add(id, name, made=read_manifest(InMemory("the uploaded file", content)).set)

    @app.get("/v1/sets")
    def list_sets(page: Annotated[Page, Query()]) -> SetList:
        found = store.newest(page)
        return SetList(sets=list(map(explained, found.sets)), total=found.total)

    @app.get("/v1/sets/{id}")
    async def get_set(id: str, request: Request, wait: Wait = 0) -> StoredSet:
        await clerk.wait(id, wait, request.app.state.is_stopping)
        return explained(await anyio.to_thread.run_sync(store.get, id))

    @app.patch("/v1/sets/{id}")
    def name_set(id: str, given: Naming) -> StoredSet:
        return explained(store.rename(id, given.name))

    @app.delete("/v1/sets/{id}", status_code=204)
    def delete_set(id: str) -> None:
        """Its experiments have their own copy."""
        store.delete(id)

    @app.get("/v1/sets/{id}/items", response_model=StimulusSet, responses=FORMATS)
    def get_items(
        id: str,
        format: GivenFormat = "json",
        pool: Annotated[
            bool, Query(description="False leaves out what it was chosen from.")
        ] = True,
    ) -> Response:
        """The set, as `select` writes it."""
        found = read_set(store, id)
        if not pool:
            bare = found.pool.model_copy(update={"candidates": [], "sources": []})
            found = found.model_copy(update={"pool": bare})
        return as_response(found.dumped(format), format)

    @app.get("/v1/sets/{id}/balance", **PNG)
    def draw_set(id: str) -> Response:
        """How well its groups match."""
        from contrasent.study.balance import draw_balance

        found = read_set(store, id)
        return as_png(lambda: draw_balance(found))


def read_set(store: SetStore, id: str) -> StimulusSet:
    return read_manifest(InMemory(f"set {id}", store.content(id))).set


def as_png(draw: Callable[[], "Figure"]) -> Response:
    from contrasent.study.canvas import render  # matplotlib is slow to import

    with drawing:
        return Response(render(draw, "png")[0], media_type="image/png")
