"""A model's scoring services, as its `Dreamer`."""

from collections.abc import Sequence

from contrasent.core.dreaming import Aim, Offer, Restyling, Stride, Waypoint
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
    message_for,
)
from contrasent.http.service_calls import ServiceCalls


class RemoteDreamer:
    def __init__(self, calls: ServiceCalls) -> None:
        self._calls = calls

    def check(self, aims: Sequence[Aim], texts: Sequence[str], decodes: bool) -> None:
        self._calls.send(CHECK_PATH, AimCheck.of(aims, texts, decodes).model_dump(mode="json"))

    def prepare(self, aim: Aim) -> None:
        """Each service prepares when it is first asked, and reports that time as queueing."""

    def measure(self, aim: Aim, texts: Sequence[str]) -> list[list[float]]:
        request = MeasureRequest(aim=message_for(aim), texts=texts)
        return Rows.model_validate_json(self._ask(MEASURE_PATH, aim, request)).rows

    def promise(self, aim: Aim, offers: Sequence[Offer]) -> list[list[float]]:
        request = PromiseRequest(aim=message_for(aim), offers=offers)
        return Rows.model_validate_json(self._ask(PROMISE_PATH, aim, request)).rows

    def ascend(self, aim: Aim, stride: Stride) -> Waypoint:
        content = self._ask(ASCEND_PATH, aim, AscendRequest.of(aim, stride))
        return Reached.model_validate_json(content).waypoint()

    def _ask(self, path: str, aim: Aim, request: AimRequest) -> bytes:
        style = {"style": aim.style.text} if isinstance(aim, Restyling) else {}
        return self._calls.send(path, request.model_dump(mode="json"), style)
