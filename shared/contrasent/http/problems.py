"""Every error of an API, in the form of RFC 9457."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from contrasent.core.errors import ContrasentError, InputError
from contrasent.schema import PROBLEM_MEDIA_TYPE, PROBLEM_TYPE_PREFIX, Problem, explain

logger = logging.getLogger(__name__)

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}}


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ContrasentError)
    async def ours(request: Request, error: ContrasentError) -> JSONResponse:
        if error.status >= 500:
            logger.error("%s: %s", request.url.path, error)
        return problem_for(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem_for(InputError(explain(error.errors())))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        if isinstance(error.__cause__, InputError):
            return problem_for(error.__cause__)
        if isinstance(error.__cause__, UnicodeDecodeError):
            return problem_for(InputError("the body is not UTF-8; encode it so"))
        detail = f"{request.method} {request.url.path}: {error.detail}; /docs describes the API"
        return _problem(error.status_code, "bad-request", detail, error.headers)

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> JSONResponse:
        detail = f"the {app.title} failed with {type(error).__name__}; its log has the details"
        # The server logs the error and drops the connection, so the caller must not reuse it.
        return _problem(500, ContrasentError.code, detail, {"Connection": "close"})


def problem_for(error: ContrasentError) -> JSONResponse:
    return _problem(error.status, error.code, str(error), _HEADERS.get(error.status))


def _problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None
) -> JSONResponse:
    problem = Problem(
        type=PROBLEM_TYPE_PREFIX + code,
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail.encode(errors="backslashreplace").decode(),
    )
    return JSONResponse(problem.model_dump(), status, headers, PROBLEM_MEDIA_TYPE)
