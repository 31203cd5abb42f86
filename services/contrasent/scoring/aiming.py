"""The routes behind `dream`, `restyle` and `excite`. Private to one version of contrasent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Response

from contrasent.core.dreaming import Aim, Style
from contrasent.http.dreaming import (
    ASCEND_PATH,
    CHECK_PATH,
    MEASURE_PATH,
    PROMISE_PATH,
    AimCheck,
    AimRequest,
    AscendRequest,
    MeasureRequest,
    PromiseRequest,
    Reached,
    Rows,
    aim_of,
)
from contrasent.models.model import LanguageModel
from contrasent.schemas.jobs import Health
from contrasent.scoring.responses import report_queued
from contrasent.scoring.uploads import Uploads


def aim_routes(model: LanguageModel, uploads: Uploads) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @contextmanager
    def turn_for(request: AimRequest, response: Response) -> Iterator[Aim]:
        """Reading a style is no part of a run's time, since a cache may or may not hold it."""
        asked, aim = time.monotonic(), uploads.aim_in(request)
        model.dreamer().prepare(aim)
        with model.turns.take():
            report_queued(response, time.monotonic() - asked)
            yield aim

    @router.post(CHECK_PATH)
    def check_aims(request: AimCheck) -> Health:
        aims = [aim_of(message, lambda _: Style("")) for message in request.aims]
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
        return Reached.of(model.dreamer().ascend(uploads.aim_in(request), request.stride()))

    return router
