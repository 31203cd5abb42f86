"""The scoring service's routes. They are plain functions, so inference runs off the event loop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Annotated, Any

from cachetools import LRUCache
from fastapi import Body, Depends, FastAPI, Header, Query, Response
from numpy.typing import NDArray
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from contrasent.core.errors import InputError, UnavailableError, UnknownVocabularyError
from contrasent.core.protocols import ModelInfo, normalized
from contrasent.core.readout_check import ReadoutCheck
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.http.scoring import (
    FLOAT32,
    FLOAT32_MEDIA_TYPE,
    MODEL_HEADER,
    QUEUED_HEADER,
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
    VocabularyReference,
    WordLogProbs,
    WordLogProbsRequest,
)
from contrasent.http.server import create_api, create_registry
from contrasent.models.checking import check_readout
from contrasent.models.model import LanguageModel
from contrasent.scoring.dream_routes import dream_routes
from contrasent.scoring.merging import Merger, Method

_VOCABULARIES_KEPT = 16
# For guessing a request's pieces. Besides a prefix, the model reads about one trie node for so
# many words of the vocabulary.
_WORDS_PER_NODE, _WORDS_PER_SCREENED_NODE = 60, 600
_SPECIAL_PIECES = 2  # around each text

_SENTENCES = ["The children walked home."]
_OR_FLOAT32: dict[int | str, Any] = {200: {"content": {FLOAT32_MEDIA_TYPE: {}}}}
_Accept = Annotated[str, Header(include_in_schema=False)]


def create_app(model: LanguageModel, token: str | None = None) -> FastAPI:
    info, vocabularies, merger = model.info(), _Vocabularies(), Merger(model.turns)

    async def sign(response: Response) -> None:
        response.headers[MODEL_HEADER] = info.identity()

    @contextmanager
    def turn(response: Response) -> Iterator[None]:
        asked = time.monotonic()
        with model.turns.take():
            response.headers[QUEUED_HEADER] = f"{time.monotonic() - asked:.6f}"
            yield

    def merged(response: Response, pieces: int, method: Method, *arguments: Any) -> Any:
        answers, queued = merger.ask(pieces, method, *arguments)
        response.headers[QUEUED_HEADER] = f"{queued:.6f}"
        return answers

    def require_ready() -> None:
        if model.turns.broken.is_set():
            raise UnavailableError("the device has failed, and the service is about to stop")

    app = create_api(
        "contrasent scoring service",
        "Reads one model. `/v1/info` says which, and how.",
        token,
        require_ready,
        create_registry(partial(_metrics, model, merger)),
        dependencies=[Depends(sign)],
    )

    prefix = _example(prefixes=["She is also"], vocabulary_size=10)
    text = _example(sentences=_SENTENCES)
    states = _example(sentences=_SENTENCES, layers=[1], pooling="last")
    text_and_words = _example(sentences=_SENTENCES, vocabulary_size=10)
    gap = _example(gaps=[{"left": "The", "right": "walked home."}])
    cue = _example(cues=[{"passage": "It rained.\n", "beginning": "We"}])

    @app.get("/v1/info")
    async def describe() -> ModelInfo:
        """Which weights are served, and how they are read."""
        return info

    @app.post("/v1/next-word", response_model=Distributions, responses=_OR_FLOAT32)
    def next_word(
        request: Annotated[NextWordRequest, prefix], response: Response, accept: _Accept = ""
    ) -> Distributions | Response:
        """Log-probabilities of the next word, over the shared vocabulary.

        The body is a (prefixes, words) matrix of little-endian float32, row by row. For JSON, send
        `Accept: application/json`.
        """
        vocabulary = vocabularies.named_in(request)
        request.require_room(vocabulary)
        response.headers[VOCABULARY_HEADER] = vocabulary.hash
        prefixes, tolerance = request.prefixes, request.tolerance
        if "application/json" in accept:
            return Distributions.read(model, prefixes, vocabulary, tolerance, request.normalize)
        nodes = len(vocabulary) // (_WORDS_PER_SCREENED_NODE if tolerance else _WORDS_PER_NODE)
        pieces = sum(len(one.split()) + _SPECIAL_PIECES + nodes for one in prefixes)
        matrix = merged(response, pieces, model.next_word, prefixes, vocabulary, tolerance, False)
        return _as_float32(normalized(matrix) if request.normalize else matrix, response)

    @app.post("/v1/hidden-states", response_model=HiddenStates, responses=_OR_FLOAT32)
    def hidden_states(
        request: Annotated[StatesRequest, states], response: Response, accept: _Accept = ""
    ) -> HiddenStates | Response:
        """A vector for each sentence and layer: (sentences, layers, units), as float32 or JSON."""
        if "application/json" in accept:
            return HiddenStates.read(model, request)
        with turn(response):
            found = model.hidden_states(request.parsed(), request.layers, request.pooling)
        return _as_float32(found, response)

    @app.post("/v1/readout-check")
    def readout_check(request: Annotated[ReadoutCheckRequest, text]) -> ReadoutCheck:
        """The next-word loss beside that of word frequency, and under each candidate tail."""
        return check_readout(model, request.sentences)

    @app.post("/v1/word-log-probs")
    def word_log_probs(
        request: Annotated[WordLogProbsRequest, text],
        response: Response,
        warn: Annotated[
            bool, Query(description="If false, `warnings` is left empty, which saves time.")
        ] = True,
    ) -> WordLogProbs:
        """Each word's log-probability, by default after the words before it.

        For a causal model that includes the probability that the word ends there.
        """
        sentences, readout, pieces = request.parsed(), request.word_readout, 0
        for words in map(len, sentences):
            rows = readout.rounds * words if readout.looks_ahead else 1
            pieces += rows * (words + _SPECIAL_PIECES)
        log_probs = merged(response, pieces, model.word_log_probs, sentences, readout)
        checked = model.check(sentences, None) if warn else [[] for _ in sentences]
        return WordLogProbs(results=list(map(_scored, sentences, log_probs, checked)))

    @app.post("/v1/check")
    def check(request: Annotated[CheckRequest, text_and_words]) -> Checked:
        """Refuse what the model could not score, and warn of words that it cannot spell."""
        vocabulary = None if request.sentences_only else vocabularies.named_in(request)
        return Checked(warnings=model.check(request.parsed(), vocabulary))

    @app.post("/v1/propose", include_in_schema=info.family == "masked")
    def propose(request: Annotated[ProposeRequest, gap], response: Response) -> Proposed:
        """The likeliest whole words for each gap. Only masked models propose."""
        # The gateway sends no gaps to learn whether the model proposes, and must not be held up.
        with turn(response) if request.gaps else nullcontext():
            return Proposed(words=model.propose(request.gaps, request.count, request.masks))

    @app.post("/v1/continue", include_in_schema=info.family == "causal")
    def continue_(request: Annotated[ContinueRequest, cue], response: Response) -> Continuations:
        """The likeliest next words of sentences that follow a passage. Only causal models say."""
        pieces = len(request.cues)  # as a rule, one piece of each is new
        found = merged(response, pieces, model.continuations, request.cues, request.count)
        return Continuations(results=found)

    @app.post("/v1/fitness", include_in_schema=info.family == "causal")
    def fitness(request: Annotated[Sentences, text], response: Response) -> Verdicts:
        """Whether each sentence is fit to show a participant. Only causal models judge."""
        sentences = request.parsed()
        pieces = sum(len(sentence) + _SPECIAL_PIECES for sentence in sentences)
        return Verdicts(fitness=merged(response, pieces, model.fitness, sentences))

    app.include_router(dream_routes(model))
    return app


class _Vocabularies:
    """Those that callers have sent, which later requests name by hash."""

    def __init__(self) -> None:
        self._kept = LRUCache[str, Vocabulary](_VOCABULARIES_KEPT)
        self._lock = threading.Lock()

    def named_in(self, request: VocabularyReference) -> Vocabulary:
        vocabulary, wanted = request.shared_vocabulary, request.vocabulary_hash
        with self._lock:
            if wanted is None or wanted == vocabulary.hash:
                self._kept[vocabulary.hash] = vocabulary
                return vocabulary
            if request.vocabulary is not None or request.vocabulary_size is not None:
                raise InputError(
                    f"the vocabulary's hash is {vocabulary.hash}, not {wanted!r}; "
                    "check its words and their order"
                )
            if wanted not in self._kept:
                raise UnknownVocabularyError(
                    f"this service does not hold the vocabulary {wanted!r}; "
                    "send the request again with its words in `vocabulary`"
                )
            return self._kept[wanted]


def _example(**body: Any) -> Any:
    return Body(openapi_examples={"example": {"value": body}})


def _as_float32(values: NDArray[Any], response: Response) -> Response:
    content = values.astype(FLOAT32, copy=False).tobytes()
    return Response(content, headers=response.headers, media_type=FLOAT32_MEDIA_TYPE)


def _scored(sentence: Sentence, log_probs: list[float], warnings: list[str]) -> SentenceLogProbs:
    return SentenceLogProbs(
        words=list(sentence.words),
        log_probs=log_probs[:-1],
        closing=sentence.closing.strip(),
        closing_log_prob=log_probs[-1],
        log_prob=sum(log_probs),
        warnings=warnings,
    )


def _metrics(model: LanguageModel, merger: Merger) -> Iterator[Metric]:
    prefixes = CounterMetricFamily(
        "contrasent_prefixes", "The prefixes that were asked for.", labels=["cache"]
    )
    prefixes.add_metric(["hit"], model.cache.hits)
    prefixes.add_metric(["miss"], model.cache.misses)
    yield prefixes
    yield GaugeMetricFamily(
        "contrasent_unanswered_requests", "Those that wait for the model.", merger.unanswered
    )
