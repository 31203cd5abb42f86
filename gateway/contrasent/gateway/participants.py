"""The participants' port. It takes no token, so it offers experiments and nothing else."""

import logging
import re
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar

import anyio.to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import Field
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contrasent.core.errors import BusyError, ConflictError, StartupError, UnavailableError
from contrasent.gateway import GatewaySettings
from contrasent.gateway.file_routes import HEADERS, MEDIA_TYPES
from contrasent.gateway.store.sittings import SittingStore
from contrasent.http import access
from contrasent.http.guard import answer_with_problems
from contrasent.http.server import Server
from contrasent.schema import Input
from contrasent.study.hosted import PARAMETERS
from contrasent.study.lists import shown_of

logger = logging.getLogger(__name__)
T = TypeVar("T")

MAX_BODY_BYTES = 4096
MAX_UNDER_WAY = 1000
REQUESTS = 100, 10  # of one participant, in so many seconds
NEWCOMERS = 300, 60  # to one experiment
_THREADS = 4  # so that the lab's requests and the workers' commits never wait behind a crowd
_BODY_SECONDS = 20
_PATH = re.compile(r"/[0-9a-f]{32}(/[\w.-]*)?", re.ASCII)
_NOTHING = PlainTextResponse("There is no study at this address. Check the link.", 404)
_SLOWER = "Too much at once. This will go on in a moment."

Line = Annotated[str, Field(max_length=100, pattern=r"^ *[^\x00-\x20\x7f][^\x00-\x1f\x7f]*$")]


class Caller(Input):
    subject: str = Field(max_length=100, pattern=r"^[\w!-&(-~][^\x00-\x1f\x7f]*$")
    """Its first character is one that a table's reader keeps."""
    key: str = Field(pattern="^[A-Za-z0-9_-]{16,128}$")
    """A secret of theirs. Without it, nobody answers under their id."""


class Joining(Caller):
    parameters: dict[Literal[*PARAMETERS], Line] = Field({})  # type: ignore[valid-type]
    resume: bool = False
    """Only go on. One whom the lab has removed gets 404, and must consent anew."""


class Answer(Caller):
    trial: int = Field(ge=1)
    answer: Line
    rt: int = Field(ge=0, le=86_400_000)


def create_app(store: SittingStore) -> FastAPI:
    app = FastAPI(title="study's server", openapi_url=None, redirect_slashes=False)
    answer_with_problems(app)
    app.add_middleware(_Gate)
    for status in (404, 405):
        app.add_exception_handler(status, lambda request, error: _NOTHING)
    threads, requests, newcomers = (
        anyio.CapacityLimiter(_THREADS),
        _Quota(*REQUESTS),
        _Quota(*NEWCOMERS),
    )
    page = {
        file.name: Response(file.read_bytes(), media_type=MEDIA_TYPES[PurePath(file.name).suffix])
        for file in (files("contrasent.study") / "page").iterdir()
    }

    async def stored(call: Callable[..., T], *arguments: Any) -> T:
        try:
            return await anyio.to_thread.run_sync(call, *arguments, limiter=threads)
        except UnavailableError as error:  # its own words may name hosts and users
            if not isinstance(error, BusyError):
                logger.error("%s", error)
            raise type(error)("Nothing can be saved just now. This will try again.") from error

    @app.get("/{id}/study")
    async def study(id: str) -> dict[str, Any]:
        """What comes before the trials."""
        found = await stored(store.opening, id)
        return {**found.opening, "open": found.open}

    @app.post("/{id}/join")
    async def join(id: str, given: Joining) -> dict[str, Any]:
        """Begin, or go on."""
        requests.take((id, given.subject, given.key))
        who = given.subject.strip(), given.key
        admit = None if given.resume else partial(newcomers.take, id)
        found = await stored(store.join, id, *who, given.parameters, admit)
        trials = [shown_of(row, found.task) for row in found.unanswered]
        return {"trials": trials, "total": found.total, "completion_url": found.completion_url}

    @app.post("/{id}/answer")
    async def answer(id: str, given: Answer) -> dict[str, str | None]:
        """It answers only once the answer is on the disk."""
        requests.take((id, given.subject, given.key))
        who, trial = (given.subject.strip(), given.key), (given.trial, given.answer, given.rt)
        return {"completion_url": await stored(store.answer, id, *who, *trial)}

    @app.get("/{id}")
    async def without_slash(id: str, request: Request) -> Response:
        query = request.scope["query_string"].decode("latin-1")
        exists = await stored(store.exists, id)
        return RedirectResponse(f"{id}/?{query}".rstrip("?")) if exists else _NOTHING

    @app.get("/{id}/{name:path}")
    async def page_file(id: str, name: str) -> Response:
        is_offered = not name.endswith(".html") and await stored(store.exists, id)
        return page.get(name or "hosted.html", _NOTHING) if is_offered else _NOTHING

    return app


class Port:
    """It listens only while an experiment is open, or someone was lately at one."""

    def __init__(self, store: SittingStore, settings: GatewaySettings) -> None:
        self._store, self._url = store, settings.participants_url
        self._host = settings.participants_host or access.LOOPBACK
        self._number = settings.participants_port or access.free_port()
        self._serving: ExitStack | None = None
        self._lock = threading.RLock()
        self.trouble: str | None = None

    def link(self, experiment_id: str, gateways_host: str) -> str:
        host = gateways_host if self._host in access.EVERY_ADDRESS else self._host
        return f"{(self._url or access.url_of((host, self._number))).rstrip('/')}/{experiment_id}/"

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Around the opening of an experiment, which is refused if the port cannot be had."""
        with self._lock:
            self._listen()
            if self.trouble:
                raise ConflictError(self.trouble)
            yield

    def one_round(self) -> float:
        with self._lock, suppress(UnavailableError):
            (self._listen if self._store.is_attended() else self.close)()
        return 1

    def close(self) -> None:
        with self._lock:
            if self._serving is not None:
                self._serving.close()
            self._serving = self.trouble = None

    def _listen(self) -> None:
        if self._serving is not None:
            return
        with ExitStack() as stack:
            try:
                access.listen(bound := stack.enter_context(access.bind(self._host, self._number)))
            except StartupError as error:
                self.trouble = f"participants cannot be served: {error} as `participants_port`"
                return
            over = threading.Event()
            server = Server(create_app(self._store), [over])
            thread = threading.Thread(target=server.run, args=([bound],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(over.set)
            self._serving, self.trouble = stack.pop_all(), None
        logger.info("serving participants on %s, port %d", self._host, self._number)


class _Quota:
    """So many for each name in each stretch of time."""

    def __init__(self, most: int, seconds: float) -> None:
        self._most, self._seconds = most, seconds
        self._counts: Counter[Hashable] = Counter()
        self._ends = 0.0

    def take(self, name: Hashable) -> None:
        if (now := time.monotonic()) > self._ends:
            self._counts, self._ends = Counter(), now + self._seconds
        self._counts[name] += 1
        if self._counts[name] > self._most:
            raise BusyError(_SLOWER)


class _Gate:
    """Bounds on the path, the body and the crowd, and the headers of every answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        def headed(message: Message) -> Awaitable[None]:
            if "headers" in message:
                message = {**message, "headers": list(message["headers"])}
                MutableHeaders(scope=message).update(HEADERS)
            return send(message)

        app = self._app if _PATH.fullmatch(scope["path"]) else _NOTHING
        if self._under_way >= MAX_UNDER_WAY:
            app = PlainTextResponse(_SLOWER, 429, {"Retry-After": "10"})
        self._under_way += 1
        try:
            await app(scope, _bounded(receive), headed)
        finally:
            self._under_way -= 1


def _bounded(receive: Receive) -> Receive:
    size, deadline = 0, time.monotonic() + _BODY_SECONDS

    async def checked() -> Message:
        nonlocal size
        with anyio.move_on_after(deadline - time.monotonic()):
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, "this is too long for an answer")
            return message
        raise HTTPException(408, "the request came too slowly")

    return checked
