"""The frame of both APIs: /health, a limit on bodies, and every error in the form of RFC 9457."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contrasent.core.errors import ContrasentError, InputError
from contrasent.core.limits import MAX_BODY_BYTES
from contrasent.core.version import VERSION
from contrasent.schemas.base import PROBLEM_MEDIA_TYPE, PROBLEM_TYPE_PREFIX, Problem, explain
from contrasent.schemas.jobs import Health


def create_api(title: str, description: str, **options: Any) -> FastAPI:
    problem = {
        "description": "An error. `detail` names the cause and the remedy.",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    app = FastAPI(
        title=title,
        description=description,
        version=VERSION,
        responses={"4XX": problem, "5XX": problem},
        **options,
    )
    app.add_middleware(_BodyLimit)

    @app.exception_handler(ContrasentError)
    async def ours(_: Request, error: ContrasentError) -> JSONResponse:
        return _problem(error.status, error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return _problem(InputError.status, InputError.code, explain(error.errors()))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        if isinstance(error.__cause__, UnicodeDecodeError):
            return _problem(
                InputError.status, InputError.code, "the body is not UTF-8; encode it so"
            )
        detail = f"{request.method} {request.url.path}: {error.detail}; /docs describes the API"
        return _problem(error.status_code, "bad-request", detail, error.headers)

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> JSONResponse:
        detail = f"the {title} failed with {type(error).__name__}; its log has the details"
        # The server logs the error and drops the connection, so the caller must not reuse it.
        return _problem(500, ContrasentError.code, detail, {"Connection": "close"})

    @app.get("/health")
    async def health() -> Health:
        """Answers once the server is ready, however busy it is."""
        return Health()

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    return app


def _problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    problem = Problem(
        type=PROBLEM_TYPE_PREFIX + code,
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail.encode(errors="backslashreplace").decode(),
    )
    return JSONResponse(problem.model_dump(), status, headers, PROBLEM_MEDIA_TYPE)


class _BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(
                    413, f"the body is over {MAX_BODY_BYTES >> 20} MiB, so split it"
                )
            return message

        await self._app(scope, counted, send)
