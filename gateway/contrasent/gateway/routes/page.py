"""The web page's files, and the one question that only the page asks."""

import hashlib
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.routing import Route

from contrasent.gateway.store.results import ResultStore

# Some hosts' own tables call a script plain text, and a browser then refuses to run it.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def page_files() -> list[Route]:
    """They are read now, so that the page stays of this gateway's version during an upgrade."""
    return [
        _route("/" if file.name == "index.html" else f"/page/{file.name}", file.read_bytes(), kind)
        for file in (files("contrasent.gateway") / "page").iterdir()
        if (kind := _MEDIA_TYPES.get(PurePath(file.name).suffix))
    ]


def _route(path: str, content: bytes, media_type: str) -> Route:
    tag = f'"{hashlib.sha256(content).hexdigest()}"'
    headers = _HEADERS | {"ETag": tag}

    async def page_file(request: Request) -> Response:
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=media_type)

    return Route(path, page_file)


def page_routes(store: ResultStore) -> APIRouter:
    router = APIRouter()

    @router.get("/jobs/{id}/settings")
    def get_settings(id: str) -> dict[str, Any]:
        return store.settings(id)

    return router
