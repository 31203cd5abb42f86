"""The scoring service's routes. They are plain functions, so inference runs off the event loop."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Header, Query, Response

from contrasent.core.errors import UnavailableError
from contrasent.core.protocols import ModelInfo, normalized
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http.scoring import (
    FLOAT32_MEDIA_TYPE,
    MODEL_HEADER,
    VOCABULARY_HEADER,
    Checked,
    CheckRequest,
    Continuations,
    ContinueRequest,
    Distributions,
    HiddenStates,
    NextWordRequest,
    Proposed,
    ProposeRequest,
    ReadoutCheckRequest,
    SentenceLogProbs,
    Sentences,
    StatesRequest,
    Verdicts,
    WordLogProbs,
    WordLogProbsRequest,
)
from contrasent.http.server import create_api
from contrasent.models.checking import check_readout
from contrasent.models.model import LanguageModel
from contrasent.scoring.aiming import aim_routes
from contrasent.scoring.merged_model import MergedModel
from contrasent.scoring.metrics import service_metrics
from contrasent.scoring.responses import as_float32, report_queued
from contrasent.scoring.uploads import Uploads

_SENTENCES = {"sentences": ["The children walked home."]}


def _example(body: dict[str, Any]) -> Any:
    return Body(openapi_examples={"example": {"value": body}})


def create_app(model: LanguageModel, token: str | None = None) -> FastAPI:
    info = model.info()
    uploads = Uploads()
    merged = MergedModel(model)

    async def sign(response: Response) -> None:
        response.headers[MODEL_HEADER] = info.identity()

    @contextmanager
    def turn(response: Response) -> Iterator[None]:
        with model.turns.take() as waited:
            report_queued(response, waited)
            yield

    def require_ready() -> None:
        if model.turns.broken.is_set():
            raise UnavailableError("the device has failed, and the service is about to stop")

    app = create_api(
        "contrasent scoring service",
        "Reads one model. `/v1/info` says which, and how.",
        token,
        require_ready,
        service_metrics(model, merged),
        dependencies=[Depends(sign)],
    )

    @app.get("/v1/info")
    async def describe() -> ModelInfo:
        """Which weights are served, and how they are read."""
        return info

    @app.post(
        "/v1/next-word",
        response_model=Distributions,
        responses={200: {"content": {FLOAT32_MEDIA_TYPE: {}}}},
    )
    def next_word(
        request: Annotated[
            NextWordRequest, _example({"prefixes": ["She is also"], "vocabulary_size": 10})
        ],
        response: Response,
        accept: Annotated[str, Header(include_in_schema=False)] = "",
    ) -> Distributions | Response:
        """Log-probabilities of the next word, over the shared vocabulary.

        The body is a (prefixes, words) matrix of little-endian float32, row by row. For JSON, send
        `Accept: application/json`.
        """
        vocabulary = uploads.vocabulary_in(request)
        request.require_room(vocabulary)
        response.headers[VOCABULARY_HEADER] = vocabulary.hash
        if "application/json" in accept:
            return Distributions.read(
                model, request.prefixes, vocabulary, request.tolerance, request.normalize
            )
        matrix, queued = merged.next_word(request.prefixes, vocabulary, request.tolerance)
        report_queued(response, queued)
        return as_float32(normalized(matrix) if request.normalize else matrix, response)

    @app.post(
        "/v1/hidden-states",
        response_model=HiddenStates,
        responses={200: {"content": {FLOAT32_MEDIA_TYPE: {}}}},
    )
    def hidden_states(
        request: Annotated[
            StatesRequest, _example({**_SENTENCES, "layers": [1], "pooling": "last"})
        ],
        response: Response,
        accept: Annotated[str, Header(include_in_schema=False)] = "",
    ) -> HiddenStates | Response:
        """A vector for each sentence and layer: (sentences, layers, units), as float32 or JSON."""
        if "application/json" in accept:
            return HiddenStates.read(model, request)
        with turn(response):
            states = model.hidden_states(request.parsed(), request.layers, request.pooling)
        return as_float32(states, response)

    @app.post("/v1/readout-check")
    def readout_check(
        request: Annotated[ReadoutCheckRequest, _example(_SENTENCES)],
    ) -> ReadoutCheck:
        """The next-word loss beside that of word frequency, and under each candidate tail."""
        return check_readout(model, request.sentences)

    @app.post("/v1/word-log-probs")
    def word_log_probs(
        request: Annotated[WordLogProbsRequest, _example(_SENTENCES)],
        response: Response,
        warn: Annotated[
            bool, Query(description="If false, `warnings` is left empty, which saves time.")
        ] = True,
    ) -> WordLogProbs:
        """Each word's log-probability, by default after the words before it.

        For a causal model that includes the probability that the word ends there.
        """
        sentences = request.parsed()
        log_probs, queued = merged.word_log_probs(sentences, request.word_readout)
        report_queued(response, queued)
        checked = model.check(sentences, None) if warn else [[] for _ in sentences]
        found = zip(sentences, log_probs, checked, strict=True)
        return WordLogProbs(
            results=[
                SentenceLogProbs(
                    words=list(sentence.words),
                    log_probs=values[:-1],
                    closing=sentence.closing.strip(),
                    closing_log_prob=values[-1],
                    log_prob=sum(values),
                    warnings=warnings,
                )
                for sentence, values, warnings in found
            ]
        )

    @app.post("/v1/check")
    def check(
        request: Annotated[CheckRequest, _example({**_SENTENCES, "vocabulary_size": 10})],
    ) -> Checked:
        """Refuse what the model could not score, and warn of words that it cannot spell."""
        vocabulary = None if request.sentences_only else uploads.vocabulary_in(request)
        return Checked(warnings=model.check(request.parsed(), vocabulary))

    @app.post("/v1/propose", include_in_schema=info.family == "masked")
    def propose(
        request: Annotated[
            ProposeRequest, _example({"gaps": [{"left": "The", "right": "walked home."}]})
        ],
        response: Response,
    ) -> Proposed:
        """The likeliest whole words for each gap. Only masked models propose."""
        # The gateway sends no gaps to learn whether the model proposes, and must not be held up.
        with turn(response) if request.gaps else nullcontext():
            return Proposed(words=model.propose(request.gaps, request.count, request.masks))

    @app.post("/v1/continue", include_in_schema=info.family == "causal")
    def continue_(
        request: Annotated[
            ContinueRequest, _example({"cues": [{"passage": "It rained.\n", "beginning": "We"}]})
        ],
        response: Response,
    ) -> Continuations:
        """The likeliest next words of sentences that follow a passage. Only causal models say."""
        found, queued = merged.continuations(request.cues, request.count)
        report_queued(response, queued)
        return Continuations(results=list(found))

    @app.post("/v1/fitness", include_in_schema=info.family == "causal")
    def fitness(
        request: Annotated[Sentences, _example(_SENTENCES)], response: Response
    ) -> Verdicts:
        """Whether each sentence is fit to show a participant. Only causal models judge."""
        values, queued = merged.fitness(request.parsed())
        report_queued(response, queued)
        return Verdicts(fitness=list(values))

    app.include_router(aim_routes(model, uploads))
    return app
