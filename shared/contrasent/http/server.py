"""The frame of both APIs, with its guard, probes and metrics, and the server that runs one."""

import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from types import FrameType
from typing import Any

import anyio.to_thread
import prometheus_client as prometheus
import uvicorn
from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from prometheus_client import CollectorRegistry, Metric
from prometheus_client.registry import Collector
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from contrasent.core import VERSION
from contrasent.core.limits import MAX_REQUESTS
from contrasent.http.access import listen
from contrasent.http.connection import IDLE_CONNECTION_SECONDS
from contrasent.http.docs import docs_routes
from contrasent.http.guard import OPEN_PATHS, Guard, answer_with_problems
from contrasent.jobs.status import Health
from contrasent.schema import PROBLEM_MEDIA_TYPE, Problem

_BUCKETS = (0.005, 0.02, 0.1, 0.5, 2, 10, 60, 300)
_SPARE_THREADS = 40  # for the requests that are never turned away
_GRACE_SECONDS = 3


def create_api(
    title: str,
    description: str,
    token: str | None,
    require_ready: Callable[[], None],
    measure: Callable[[], Iterable[Metric]],
    page: Sequence[Route] = (),
    **options: Any,
) -> FastAPI:
    """`require_ready` raises UnavailableError, whose message anyone may read.

    `measure` gives the metrics that are read only when they are asked for.
    The routes of a `page` need no token. Without one, `/` leads to `/docs`.
    """

    class Measured(Collector):
        def collect(self) -> Iterable[Metric]:
            return measure()

    registry = CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    registry.register(Measured())
    problem = {
        "description": "An error. `detail` names the cause and the remedy.",
        "content": {PROBLEM_MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    app = (FastAPI if token is None else _AskingForToken)(
        title=title,
        description=description,
        version=VERSION,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": problem, "5XX": problem},
        **options,
    )
    answer_with_problems(app)
    app.add_middleware(Guard, token, [route.path for route in page])
    app.add_middleware(_Timer, registry)

    @app.get("/health")
    async def health() -> Health:
        """Liveness. It answers however busy the server is."""
        return Health()

    @app.get("/ready")
    def ready() -> Health:
        """Readiness: 503 while something that this server needs is down."""
        require_ready()
        return Health()

    @app.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        """For Prometheus."""
        text = prometheus.generate_latest(registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    app.router.routes += [*docs_routes(), *(page or [Route("/", _to_docs)])]
    return app


def example(**fields: Any) -> Any:
    """Annotates a request's body with what /docs offers to send."""
    return Body(openapi_examples={"example": {"value": fields}})


def serve(app: FastAPI, bound: socket.socket, until: Sequence[threading.Event] = ()) -> None:
    """Serve until SIGINT or SIGTERM, or until one of the events is set."""
    listen(bound)
    Server(app, until).run([bound])


class Server(uvicorn.Server):
    """SIGINT and SIGTERM let the requests under way finish, and are then no failure."""

    def __init__(self, app: FastAPI, until: Sequence[threading.Event] = ()) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            proxy_headers=False,  # a joining service is taken to be where it calls from
            timeout_keep_alive=2 * IDLE_CONNECTION_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._until = until
        app.state.is_stopping = lambda: self.should_exit

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens = MAX_REQUESTS + _SPARE_THREADS
        await super().startup(sockets)

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or any(event.is_set() for event in self._until)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True


async def _to_docs(_: Request) -> RedirectResponse:
    return RedirectResponse("docs")


class _AskingForToken(FastAPI):
    """Its OpenAPI document tells of the token, so that /docs has a field for it."""

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path in document["paths"].keys() - set(OPEN_PATHS):
            for operation in document["paths"][path].values():
                operation["security"] = [{"token": []}]
        return document


class _Timer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = prometheus.Histogram(
            "contrasent_request_seconds",
            "The time to answer a request.",
            ("handler", "status"),
            registry=registry,
            buckets=_BUCKETS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, started = 500, time.perf_counter()

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noted)
        finally:
            if scope["type"] == "http":
                handler = getattr(scope.get("endpoint"), "__name__", "none")
                self._seconds.labels(handler, status).observe(time.perf_counter() - started)
