"""What workers ask of a service for `dream`, `restyle` and `excite`. Private to one version."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from contrasent.core.dreaming import Embeddings, Neuron, Offer, Stride, Target, Waypoint
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCES, MAX_STRIDE, MAX_STYLE_CHARACTERS
from contrasent.http.scoring import FLOAT32
from contrasent.schema import Input, Output

CHECK_PATH, MEASURE_PATH, PROMISE_PATH, ASCEND_PATH = (
    f"/internal/targets/{name}" for name in ("check", "measure", "promise", "ascend")
)


class Matrix(Output):
    """Exact to the bit, so that a run goes on as if it had never left the process."""

    rows: int = Field(ge=1)
    float32: str
    """Base64 of the little-endian values, row by row."""

    @classmethod
    def of(cls, values: Embeddings) -> Self:
        return cls(rows=len(values), float32=b64encode(values.astype(FLOAT32).tobytes()).decode())

    def values(self) -> Embeddings:
        try:
            return np.frombuffer(b64decode(self.float32), FLOAT32).reshape(self.rows, -1)
        except ValueError as error:
            raise InputError("the embeddings are damaged; submit the job again") from error


class RestylingMessage(Input):
    content: str
    style_hash: str
    layers: tuple[int, ...] | None
    content_weight: float
    style_weight: float


TargetMessage = Neuron | RestylingMessage


def message_for(target: Target) -> TargetMessage:
    if isinstance(target, Neuron):
        return target
    fields = dict(vars(target))
    return RestylingMessage(style_hash=fields.pop("style").hash, **fields)


Texts = Annotated[Sequence[str], Field(max_length=MAX_SENTENCES)]


class TargetCheck(Input):
    """It reads no style, so the service need not hold one."""

    targets: list[TargetMessage] = Field(min_length=1)
    texts: Texts
    decodes: bool

    @classmethod
    def of(cls, targets: Sequence[Target], texts: Sequence[str], decodes: bool) -> Self:
        return cls(targets=list(map(message_for, targets)), texts=texts, decodes=decodes)


class TargetRequest(Input):
    target: TargetMessage
    style: str | None = Field(None, max_length=MAX_STYLE_CHARACTERS)
    """The text of the target's style, if the service has said that it lacks it."""


class MeasureRequest(TargetRequest):
    texts: Texts


class PromiseRequest(TargetRequest):
    offers: Sequence[Offer] = Field(max_length=MAX_SENTENCES)


class AscendRequest(TargetRequest):
    text: str
    steps: int = Field(ge=0, le=MAX_STRIDE)
    rate: float
    normalize: bool
    noise: int | None = Field(ge=0)
    embeddings: Matrix | None

    @classmethod
    def of(cls, target: Target, stride: Stride) -> Self:
        packed = None if stride.embeddings is None else Matrix.of(stride.embeddings)
        return cls(target=message_for(target), **vars(stride) | {"embeddings": packed})

    def stride(self) -> Stride:
        values = None if self.embeddings is None else self.embeddings.values()
        return Stride(self.text, self.steps, self.rate, self.normalize, self.noise, values)


class Rows(Output):
    rows: list[list[float]]


class Reached(Output):
    embeddings: Matrix
    text: str
    terms: tuple[float, ...]
    drift: float

    @classmethod
    def of(cls, waypoint: Waypoint) -> Self:
        return cls(**vars(waypoint) | {"embeddings": Matrix.of(waypoint.embeddings)})

    def waypoint(self) -> Waypoint:
        return Waypoint(self.embeddings.values(), self.text, self.terms, self.drift)
