"""What a request must pass before its body is parsed, and errors in the form of RFC 9457.

Bounds on a body come before parsing, which makes a few bytes into a hundred.
"""

import json
import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from http import HTTPStatus

import anyio.to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contrasent.core import limits
from contrasent.core.errors import BusyError, ContrasentError, InputError
from contrasent.http.access import require_access
from contrasent.http.background import SUBJECT_HEADER, adopt_subject
from contrasent.schema import PROBLEM_MEDIA_TYPE, PROBLEM_TYPE_PREFIX, Problem, explain

logger = logging.getLogger(__name__)

# Probes and browsers send no token. Every path but these and a page's files needs it, also one
# that does not exist.
OPEN_PATHS = (
    *("/", "/health", "/ready", "/openapi.json"),
    *("/docs", "/docs/swagger-ui-bundle.js", "/docs/swagger-ui.css"),
)

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}}
# A string and any colon that makes it a key, or else one mark. An unclosed string ends the text.
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*+:)?|[,\[\]{}]', re.DOTALL)
_TOKENS_PER_VALUE = 4  # a comma or an opening mark, a key, a string, and a closing mark
_AT_ONCE_BYTES = 2**14  # a thread would take longer to start on these


class Guard:
    """The token or else the caller, room in the queue, and the size of the body."""

    def __init__(self, app: ASGIApp, token: str | None, page_paths: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._open_paths = {*OPEN_PATHS, *page_paths}
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        # These can take minutes. Polls, probes and workers' commits are never turned away.
        is_work = scope["method"] == "POST" and scope["path"].startswith("/v1/")
        try:
            require_access(self._token, headers.get, scope["path"] in self._open_paths)
            if is_work and self._under_way >= limits.MAX_REQUESTS:
                raise BusyError(
                    f"the server has {limits.MAX_REQUESTS} requests under way; try again later, "
                    "or add a replica"
                )
        except ContrasentError as error:
            return await _problem_for(error)(scope, receive, send)
        adopt_subject(headers.get(SUBJECT_HEADER, ""))
        # Only workers send longer texts than a style, which are embeddings.
        longest_text = limits.MAX_STYLE_CHARACTERS if is_work else limits.MAX_BODY_BYTES
        self._under_way += is_work
        try:
            await self._app(scope, _bounded(receive, headers, longest_text), send)
        finally:
            self._under_way -= is_work


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ContrasentError)
    async def ours(request: Request, error: ContrasentError) -> Response:
        if error.status >= 500:
            logger.error("%s: %s", request.url.path, error)
        return _problem_for(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return _problem_for(InputError(explain(error.errors())))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, InputError):
            return _problem_for(error.__cause__)
        if isinstance(error.__cause__, UnicodeDecodeError):
            return _problem_for(InputError("the body is not UTF-8; encode it so"))
        detail = f"{request.method} {request.url.path}: {error.detail}; /docs describes the API"
        return _problem(error.status_code, "bad-request", detail, error.headers)

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> Response:
        detail = f"the {app.title} failed with {type(error).__name__}; its log has the details"
        # The server logs the error and drops the connection, so the caller must not reuse it.
        return _problem(500, ContrasentError.code, detail, {"Connection": "close"})


def require_modest(body: bytes | bytearray, longest_text: int) -> None:
    """Reads JSON's marks alone, up to the first excess. Bad syntax is left to the parser."""
    text = body.decode(json.detect_encoding(body), "surrogatepass")
    within, name, values, keys = [_Open("body", limits.MAX_ITEMS)], "body", 0, 0
    for count, token in enumerate(_TOKEN.finditer(text)):
        start, end = token.span()
        match text[start]:
            case '"' if end - start > longest_text:
                raise InputError(f"{name}: a text is over {longest_text} characters; shorten it")
            case '"' if token.lastindex == 2:
                name, keys = text[start + 1 : min(token.end(1) - 1, start + 50)], keys + 1
            case ",":
                values, inner = values + 1, within[-1]
                inner.items += 1
                if inner.items > inner.most:
                    raise InputError(f"{inner.name}: it has over {inner.most} items; send fewer")
            case "[" | "{" as mark:
                values += 1
                within.append(_Open(name, limits.MAX_ITEMS if mark == "[" else limits.MAX_FIELDS))
                if len(within) > limits.MAX_BODY_DEPTH + 1:
                    excess = f"{limits.MAX_BODY_DEPTH} deep"
                    raise InputError(f"{name}: it is nested over {excess}; flatten it")
            case "]" | "}":
                name = within.pop().name
        if values > limits.MAX_BODY_VALUES or keys > limits.MAX_BODY_KEYS:
            excess = f"{limits.MAX_BODY_VALUES} values or {limits.MAX_BODY_KEYS} keys"
            raise InputError(f"the body has over {excess}; split it")
        if not within or count > _TOKENS_PER_VALUE * (values + 1):
            return  # this is no JSON, and the parser stops here at the latest


@dataclass(slots=True)
class _Open:
    """A list or an object that has not ended yet."""

    name: str
    most: int
    items: int = 1


def _bounded(receive: Receive, headers: Headers, longest_text: int) -> Receive:
    """Refuses by HTTPException, which alone FastAPI lets through while it reads a body."""
    declared, size = int(headers.get("content-length", 0)), 0
    is_json = headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json")
    body = bytearray()
    most = limits.MAX_BODY_BYTES

    async def checked() -> Message:
        nonlocal size
        # A body that declares too much is not even asked for.
        message = await receive() if declared <= most else {}
        size += len(piece := message.get("body", b""))
        if max(declared, size) > most:
            raise HTTPException(413, f"the body is over {most >> 20} MiB, so split it")
        if is_json:
            body.extend(piece)
        if is_json and not message.get("more_body"):
            try:
                if size <= _AT_ONCE_BYTES:
                    require_modest(body, longest_text)
                else:
                    await anyio.to_thread.run_sync(require_modest, body, longest_text)
            except InputError as error:
                raise HTTPException(error.status) from error
            body.clear()
        return message

    return checked


def _problem_for(error: ContrasentError) -> Response:
    return _problem(error.status, error.code, str(error), _HEADERS.get(error.status))


def _problem(status: int, code: str, detail: str, headers: Mapping[str, str] | None) -> Response:
    problem = Problem(
        type=PROBLEM_TYPE_PREFIX + code,
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail.encode(errors="backslashreplace").decode(),
    )
    return JSONResponse(problem.model_dump(), status, headers, PROBLEM_MEDIA_TYPE)
