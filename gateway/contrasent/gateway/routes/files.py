"""Uploading the maps, lexicons and styles that jobs name by hash."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from contrasent.core.errors import InputError
from contrasent.core.materials import FileKind
from contrasent.files.materials import PARSERS
from contrasent.gateway.store.files import FileStore
from contrasent.schemas.jobs import Upload

_BYTES = "application/octet-stream"
_FILE = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}


async def _whole_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, not a form: curl --data-binary @FILE")
    return await request.body()


Content = Annotated[bytes, Depends(_whole_body)]


def file_routes(store: FileStore) -> APIRouter:
    router = APIRouter()

    def keep(kind: FileKind, content: bytes) -> Upload:
        PARSERS[kind](content, "the uploaded file")
        return Upload(hash=store.put(content))

    @router.post("/maps", status_code=201, openapi_extra={"requestBody": _FILE})
    def upload_map(content: Content) -> Upload:
        """Keep a file that `contrasent encode` saved."""
        return keep("maps", content)

    @router.post("/lexicons", status_code=201, openapi_extra={"requestBody": _FILE})
    def upload_lexicon(content: Content) -> Upload:
        """Keep a SUBTLEX-US file with the column Dom_PoS_SUBTLEX: xlsx, CSV or tab-separated."""
        return keep("lexicons", content)

    @router.post("/styles", status_code=201, openapi_extra={"requestBody": _FILE})
    def upload_style(content: Content) -> Upload:
        """Keep a reference text for `restyle`."""
        return keep("styles", content)

    @router.get("/files/{hash}", response_class=Response, responses={200: _FILE})
    def download(hash: str) -> Response:
        """A map, a lexicon or a style, as it was uploaded."""
        return Response(store.get(hash), media_type=_BYTES)

    return router
