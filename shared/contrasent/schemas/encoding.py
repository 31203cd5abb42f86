"""The document that `encode --json` prints."""

from typing import Literal

from contrasent.core import VERSION
from contrasent.core.protocols import ModelInfo, Pooling
from contrasent.schema import Input, Output
from contrasent.schemas.aimed_specs import Numbers


class LayerChoice(Input):
    layer: Numbers | None = None
    """The block, counted from 1, or several to choose among, as in 2,4,8-12. By default, all."""


class ResponseFit(Output):
    name: str
    r: float
    """Between the measured responses and those predicted for held-out sentences."""


class LayerFit(Output):
    layer: int
    responses: list[ResponseFit]


class Encoding(Output):
    format: Literal[1] = 1
    model: ModelInfo
    layer: int
    """Of the saved map, which is fitted on all the sentences."""
    pooling: Pooling
    sentences: int
    """Distinct ones: the responses to a sentence's copies are averaged."""
    folds: int
    seed: int
    responses: list[ResponseFit]
    """Each fold chooses its layer and its penalties without its held-out sentences."""
    layers: list[LayerFit]
    """Each layer by itself. The best of these is an overestimate."""
    hash: str
    """Of the map's file."""
    version: str = VERSION
    warnings: list[str]
