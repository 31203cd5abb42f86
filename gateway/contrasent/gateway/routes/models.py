"""The served models, and what one can be asked at once, without a job."""

from typing import Annotated

from fastapi import APIRouter

from contrasent.core.readout_check import ReadoutCheck
from contrasent.gateway.deployment import Deployment
from contrasent.gateway.examples import model_example
from contrasent.http.scoring import (
    Distributions,
    HiddenStates,
    ModelPrefixes,
    ModelReadoutCheckRequest,
    ModelStatesRequest,
)
from contrasent.schemas.jobs import ModelList


def model_routes(deployment: Deployment) -> APIRouter:
    router = APIRouter()
    sentences = ["The children walked home."]
    prefixes = model_example(deployment, prefixes=["She is also"], vocabulary_size=10)
    states = model_example(deployment, sentences=sentences, layers=[1], pooling="last")
    text = model_example(deployment, sentences=sentences)

    @router.get("/models")
    def list_models() -> ModelList:
        """The models that jobs may name."""
        return deployment.models()

    @router.post("/next-word")
    def next_word(request: Annotated[ModelPrefixes, prefixes]) -> Distributions:
        """Each word's probability after each prefix, and its share of the vocabulary's."""
        return deployment.forward(request.model, "/v1/next-word", request, Distributions)

    @router.post("/hidden-states")
    def hidden_states(request: Annotated[ModelStatesRequest, states]) -> HiddenStates:
        """One model's vector for each sentence and layer."""
        return deployment.forward(request.model, "/v1/hidden-states", request, HiddenStates)

    @router.post("/readout-check")
    def readout_check(request: Annotated[ModelReadoutCheckRequest, text]) -> ReadoutCheck:
        """One model's next-word loss beside that of word frequency, and under each tail."""
        return deployment.forward(request.model, "/v1/readout-check", request, ReadoutCheck)

    return router
