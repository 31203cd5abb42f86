"""What workers ask of a service for `dream`, `restyle` and `excite`. Private to one version."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field

from contrasent.core.dreaming import Embeddings, Offer, Restyling, Stride, Style, Target, Waypoint
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCES, MAX_STRIDE, MAX_STYLE_CHARACTERS
from contrasent.http.scoring import FLOAT32
from contrasent.schema import Input, Output

PATH = "/internal/targets"  # and then the name of a `Dreamer`'s method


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


class Question(Input):
    """What `check`, `measure` and `promise` are given."""

    targets: list[Target] = Field(min_length=1)
    """Only `check` takes several. Their style is blank, and `style_hash` names it."""
    style_hash: str = ""
    style: str | None = Field(None, max_length=MAX_STYLE_CHARACTERS)
    """Its text, if the service has said that it lacks it."""
    texts: list[str] = Field([], max_length=MAX_SENTENCES)
    offers: list[Offer] = Field([], max_length=MAX_SENTENCES)
    decodes: bool = False


class Ascent(Question):
    text: str
    steps: int = Field(ge=0, le=MAX_STRIDE)
    rate: float
    normalize: bool
    noise: int | None = Field(None, ge=0)
    embeddings: Matrix | None = None

    def stride(self) -> Stride:
        values = None if self.embeddings is None else self.embeddings.values()
        return Stride(self.text, self.steps, self.rate, self.normalize, self.noise, values)


class RemoteDreamer:
    def __init__(self, send: Callable[[str, dict[str, Any]], Any]) -> None:
        self._send = send

    def check(self, targets: Sequence[Target], texts: Sequence[str], decodes: bool) -> None:
        self._ask("check", targets, texts=texts, decodes=decodes)

    def prepare(self, target: Target) -> None:
        """Each service prepares when it is first asked, and reports that time as queueing."""

    def measure(self, target: Target, texts: Sequence[str]) -> list[list[float]]:
        return list(self._ask("measure", [target], texts=texts))

    def promise(self, target: Target, offers: Sequence[Offer]) -> list[list[float]]:
        return list(self._ask("promise", [target], offers=offers))

    def ascend(self, target: Target, stride: Stride) -> Waypoint:
        packed = None if stride.embeddings is None else Matrix.of(stride.embeddings)
        found = self._ask("ascend", [target], **vars(stride) | {"embeddings": packed})
        embeddings = Matrix(**found["embeddings"]).values()
        return Waypoint(embeddings, found["text"], tuple(found["terms"]), found["drift"])

    def _ask(self, method: str, targets: Sequence[Target], **arguments: Any) -> Any:
        blank = [replace(t, style=Style("")) if isinstance(t, Restyling) else t for t in targets]
        schema = Ascent if method == "ascend" else Question
        body = schema(targets=blank, **arguments).model_dump(mode="json")
        if isinstance(targets[0], Restyling):
            body.update(style_hash=targets[0].style.hash, style=targets[0].style.text)
        return self._send(f"{PATH}/{method}", body).json()
