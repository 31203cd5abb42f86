"""Files: lists that are read and given back, uploads that jobs name, and the web page's."""

import hashlib
import json
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated

from fastapi import Depends, FastAPI, Query, Request, Response
from starlette.routing import Route

from contrasent.core.errors import InputError
from contrasent.core.files import FileKind
from contrasent.gateway.store.jobs import FileStore
from contrasent.io import lists
from contrasent.io.text import InMemory, Layout, Separator
from contrasent.jobs.admission import PARSERS
from contrasent.jobs.status import SentenceList, Upload, WordList
from contrasent.tasks import KINDS
from contrasent.tasks.task import task_of

_BYTES = "application/octet-stream"
_FILE = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}
UPLOAD = {"requestBody": _FILE}
_NAME = "the uploaded file"
# Some hosts' own tables call a script plain text, and a browser then refuses to run it.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


async def _whole_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, not a form: curl --data-binary @FILE")
    return await request.body()


def _layout(
    column: Annotated[str | None, Query(description="Its name, or its number from 1.")] = None,
    sheet: Annotated[str | None, Query(description="Its name, or its number from 1.")] = None,
    header: Annotated[bool | None, Query(description="Whether the file has one.")] = None,
    separator: Separator | None = None,
    as_typed: Annotated[bool, Query(description="Keep sentences' quotes and spacing.")] = False,
) -> Layout:
    return Layout(column=column, sheet=sheet, header=header, separator=separator, as_typed=as_typed)


Content = Annotated[bytes, Depends(_whole_body)]
GivenLayout = Annotated[Layout, Depends(_layout)]
Name = Annotated[
    str, Query(max_length=255, description="The file's, for messages. Its suffix tells a table.")
]


def add_file_routes(app: FastAPI, store: FileStore) -> None:
    def keep(kind: FileKind, content: bytes, name: str) -> Upload:
        PARSERS[kind](content, name)
        return Upload(hash=store.put(content))

    @app.post("/v1/sentences", openapi_extra=UPLOAD)
    def read_sentences(content: Content, layout: GivenLayout, name: Name = _NAME) -> SentenceList:
        """Read text, CSV, TSV, xlsx or JSON Lines, as the commands do. Nothing is kept."""
        found = lists.read_sentences(InMemory(name, content), layout)
        columns = found.columns or None
        return SentenceList(sentences=found.texts, columns=columns, warnings=found.warnings)

    @app.post("/v1/words", openapi_extra=UPLOAD)
    def read_words(content: Content, layout: GivenLayout, name: Name = _NAME) -> WordList:
        """Read a vocabulary, as the commands do. Nothing is kept."""
        found = lists.read_vocabulary(InMemory(name, content), layout)
        return WordList(words=found.texts, warnings=found.warnings)

    @app.post("/v1/maps", status_code=201, openapi_extra=UPLOAD)
    def upload_map(content: Content, name: Name = _NAME) -> Upload:
        """Keep a file that `contrasent encode` saved."""
        return keep("maps", content, name)

    @app.post("/v1/lexicons", status_code=201, openapi_extra=UPLOAD)
    def upload_lexicon(content: Content, name: Name = _NAME) -> Upload:
        """Keep a SUBTLEX-US table with the columns Word and Dom_PoS_SUBTLEX."""
        return keep("lexicons", content, name)

    @app.post("/v1/styles", status_code=201, openapi_extra=UPLOAD)
    def upload_style(content: Content, name: Name = _NAME) -> Upload:
        """Keep a reference text for `restyle`."""
        return keep("styles", content, name)

    @app.get("/v1/files/{hash}", response_class=Response, responses={200: _FILE})
    def download(hash: str) -> Response:
        """A map, a lexicon or a style, as it was uploaded."""
        return Response(store.get(hash), media_type=_BYTES)


def page_files() -> list[Route]:
    """They are read now, so that the page stays of this gateway's version during an upgrade."""
    kinds = {
        kind: {"about": task.about, "score": task.score_name, "isCorpus": bool(task.findings)}
        for kind, task in zip(KINDS, map(task_of, KINDS), strict=True)
    }
    registry = f"export default {json.dumps(kinds)};".encode()
    return [_route("/page/registry.js", registry, MEDIA_TYPES[".js"])] + [
        _route("/" if file.name == "index.html" else f"/page/{file.name}", file.read_bytes(), kind)
        for file in (files("contrasent.gateway") / "page").iterdir()
        if (kind := MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]


def _route(path: str, content: bytes, media_type: str) -> Route:
    tag = f'"{hashlib.sha256(content).hexdigest()}"'
    headers = HEADERS | {"ETag": tag}

    async def page_file(request: Request) -> Response:
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    return Route(path, page_file)
