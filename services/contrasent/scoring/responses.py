"""What the routes put in a response besides JSON."""

import numpy as np
from fastapi import Response
from numpy.typing import NDArray

from contrasent.http.scoring import FLOAT32, FLOAT32_MEDIA_TYPE, QUEUED_HEADER


def as_float32(values: NDArray[np.float32], response: Response) -> Response:
    content = values.astype(FLOAT32, copy=False).tobytes()
    return Response(content, headers=response.headers, media_type=FLOAT32_MEDIA_TYPE)


def report_queued(response: Response, seconds: float) -> None:
    response.headers[QUEUED_HEADER] = f"{seconds:.6f}"
