"""The routes behind `dream`, `restyle` and `excite`. Private to one version of contrasent."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cachetools import LRUCache
from fastapi import APIRouter, Response

from contrasent.core.dreaming import Aim, Neuron, Restyling, Style
from contrasent.core.errors import UnknownStyleError
from contrasent.core.limits import STYLES_KEPT
from contrasent.http.dreaming import (
    ASCEND_PATH,
    CHECK_PATH,
    MEASURE_PATH,
    PROMISE_PATH,
    AimCheck,
    AimMessage,
    AimRequest,
    AscendRequest,
    MeasureRequest,
    PromiseRequest,
    Reached,
    Rows,
)
from contrasent.http.scoring import QUEUED_HEADER
from contrasent.models.model import LanguageModel
from contrasent.schemas.jobs import Health


def dream_routes(model: LanguageModel) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    styles, lock = LRUCache[str, Style](STYLES_KEPT), threading.Lock()

    def kept_style(hash: str) -> Style:
        if hash not in styles:
            raise UnknownStyleError(
                f"this service does not hold the style {hash[:64]!r}; send its text in `style`"
            )
        return styles[hash]

    def aim_in(request: AimRequest) -> Aim:
        with lock:
            if request.style is not None:
                style = Style(request.style)
                styles[style.hash] = style
            return _aim_of(request.aim, kept_style)

    @contextmanager
    def turn_for(request: AimRequest, response: Response) -> Iterator[Aim]:
        """Reading a style is no part of a run's time, since a cache may or may not hold it."""
        asked, aim = time.monotonic(), aim_in(request)
        model.dreamer().prepare(aim)
        with model.turns.take():
            response.headers[QUEUED_HEADER] = f"{time.monotonic() - asked:.6f}"
            yield aim

    @router.post(CHECK_PATH)
    def check_aims(request: AimCheck) -> Health:
        aims = [_aim_of(message, lambda _: Style("")) for message in request.aims]
        model.dreamer().check(aims, request.texts, request.decodes)
        return Health()

    @router.post(MEASURE_PATH)
    def measure(request: MeasureRequest, response: Response) -> Rows:
        with turn_for(request, response) as aim:
            return Rows(rows=model.dreamer().measure(aim, request.texts))

    @router.post(PROMISE_PATH)
    def promise(request: PromiseRequest, response: Response) -> Rows:
        with turn_for(request, response) as aim:
            return Rows(rows=model.dreamer().promise(aim, request.offers))

    @router.post(ASCEND_PATH)
    def ascend(request: AscendRequest) -> Reached:
        return Reached.of(model.dreamer().ascend(aim_in(request), request.stride()))

    return router


def _aim_of(message: AimMessage, find_style: Callable[[str], Style]) -> Aim:
    if isinstance(message, Neuron):
        return message
    fields = dict(message)
    return Restyling(style=find_style(fields.pop("style_hash")), **fields)
