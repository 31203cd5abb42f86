"""What a request must pass before any of its body is read."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from contrasent.core.errors import BusyError, ContrasentError
from contrasent.core.limits import MAX_BODY_BYTES, MAX_REQUESTS, MAX_STYLE_CHARACTERS
from contrasent.http.bodies import bounded
from contrasent.http.logs import SUBJECT_HEADER, adopt_subject
from contrasent.http.origins import require_own_caller
from contrasent.http.problems import problem_for
from contrasent.http.tokens import require_token

# Probes and browsers send no token. Every path but these and a page's files needs it, also one
# that does not exist.
OPEN_PATHS = ("/", "/health", "/ready", "/docs", "/openapi.json")


class Guard:
    """The token or else the caller, room in the queue, and the size of the body."""

    def __init__(self, app: ASGIApp, token: str | None, page_paths: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._open_paths = {*OPEN_PATHS, *page_paths}
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        # These can take minutes. Polls, probes and workers' commits are never turned away.
        is_work = scope["method"] == "POST" and scope["path"].startswith("/v1/")
        try:
            if self._token is None:
                require_own_caller(headers.get)
            elif scope["path"] not in self._open_paths:
                require_token(self._token, headers.get("authorization", ""))
            if is_work and self._under_way >= MAX_REQUESTS:
                raise BusyError(
                    f"the server has {MAX_REQUESTS} requests under way; try again later, "
                    "or add a replica"
                )
        except ContrasentError as error:
            await problem_for(error)(scope, receive, send)
            return
        adopt_subject(headers.get(SUBJECT_HEADER, ""))
        # Only workers send longer texts than a style, which are embeddings.
        longest_text = MAX_STYLE_CHARACTERS if is_work else MAX_BODY_BYTES
        self._under_way += is_work
        try:
            await self._app(scope, bounded(receive, headers, longest_text), send)
        finally:
            self._under_way -= is_work
