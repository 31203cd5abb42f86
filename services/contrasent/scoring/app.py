"""The scoring service's routes. They are plain functions, so inference runs off the event loop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from cachetools import LRUCache
from fastapi import APIRouter, Depends, FastAPI, Header, Query, Response
from numpy.typing import NDArray
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from contrasent.core import errors
from contrasent.core.dreaming import Neuron, Style, Target
from contrasent.core.limits import STYLES_KEPT
from contrasent.core.protocols import ModelInfo, ReadoutCheck, normalized
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.http import dreaming, scoring
from contrasent.http.server import create_api, example
from contrasent.models.checking import check_readout
from contrasent.models.model import LanguageModel
from contrasent.scoring.merging import Merger, Method

_VOCABULARIES_KEPT = 16
# For guessing a request's pieces. Besides a prefix, the model reads about one trie node for so
# many words of the vocabulary.
_WORDS_PER_NODE, _WORDS_PER_SCREENED_NODE = 60, 600
_SPECIAL_PIECES = 2  # around each text

_OR_FLOAT32: dict[int | str, Any] = {200: {"content": {scoring.FLOAT32_MEDIA_TYPE: {}}}}
_Accept = Annotated[str, Header(include_in_schema=False)]
_Warn = Annotated[bool, Query(description="If false, `warnings` is left empty, which saves time.")]


_TEXT = {"sentences": ["The children walked home."]}
_PREFIX = "She is also"
_GAP = {"left": "The", "right": "walked home."}
_CUE = {"passage": "It rained.\n", "beginning": "We"}
_Prefixes = Annotated[scoring.NextWordRequest, example(prefixes=[_PREFIX], vocabulary_size=10)]
_BLANK = {"prefix": _PREFIX, "words": ["a", "known"]}
_Blanks = Annotated[scoring.ClozeRequest, example(blanks=[_BLANK])]
_States = Annotated[scoring.StatesRequest, example(**_TEXT, layers=[1], pooling="last")]
_Sample = Annotated[scoring.ReadoutCheckRequest, example(**_TEXT)]
_ToScore = Annotated[scoring.WordLogProbsRequest, example(**_TEXT)]
_Excerpts = Annotated[scoring.ReadOnRequest, example(excerpts=[{"text": _PREFIX, "start": 1}])]
_ToCheck = Annotated[scoring.CheckRequest, example(**_TEXT, vocabulary_size=10)]
_ToJudge = Annotated[scoring.Sentences, example(**_TEXT)]
_Gaps = Annotated[scoring.ProposeRequest, example(gaps=[_GAP])]
_Cues = Annotated[scoring.ContinueRequest, example(cues=[_CUE])]


def create_app(model: LanguageModel, token: str | None = None) -> FastAPI:
    info, kept, merger = model.info(), _Kept(), Merger(model.turns)

    async def sign(response: Response) -> None:
        response.headers[scoring.MODEL_HEADER] = info.identity()

    def merged(response: Response, pieces: int, method: Method, *arguments: Any) -> Any:
        answers, queued = merger.ask(pieces, method, *arguments)
        response.headers[scoring.QUEUED_HEADER] = f"{queued:.6f}"
        return answers

    def require_ready() -> None:
        if model.turns.broken.is_set():
            raise errors.UnavailableError("the device has failed, and the service is about to stop")

    app = create_api(
        "contrasent scoring service",
        "Reads one model. `/v1/info` says which, and how.",
        token,
        require_ready,
        partial(_metrics, model, merger),
        dependencies=[Depends(sign)],
    )

    @app.get("/v1/info")
    async def describe() -> ModelInfo:
        """Which weights are served, and how they are read."""
        return info

    @app.post("/v1/next-word", response_model=scoring.Distributions, responses=_OR_FLOAT32)
    def next_word(
        request: _Prefixes, response: Response, accept: _Accept = ""
    ) -> scoring.Distributions | Response:
        """Log-probabilities of the next word, over the shared vocabulary.

        The body is a (prefixes, words) matrix of little-endian float32, row by row. For JSON, send
        `Accept: application/json`.
        """
        vocabulary = kept.vocabulary_in(request)
        request.require_room(vocabulary)
        response.headers[scoring.VOCABULARY_HEADER] = vocabulary.hash
        prefixes, tolerance = request.prefixes, request.tolerance
        if "application/json" in accept:
            found = scoring.Distributions.read(model, prefixes, vocabulary, tolerance)
            absolute = {"log_probs": found.absolute_log_probs}
            return found if request.normalize else found.model_copy(update=absolute)
        nodes = len(vocabulary) // (_WORDS_PER_SCREENED_NODE if tolerance else _WORDS_PER_NODE)
        pieces = sum(len(one.split()) + _SPECIAL_PIECES + nodes for one in prefixes)
        matrix = merged(response, pieces, model.next_word, prefixes, vocabulary, tolerance, False)
        return _as_float32(normalized(matrix) if request.normalize else matrix, response)

    @app.post("/v1/cloze")
    def cloze(request: _Blanks, response: Response) -> scoring.ClozeLogProbs:
        """The log-probabilities of whole words after prefixes, given that a word comes next."""
        with _turn(model, response):
            return scoring.ClozeLogProbs.read(model, request)

    @app.post("/v1/hidden-states", response_model=scoring.HiddenStates, responses=_OR_FLOAT32)
    def hidden_states(
        request: _States, response: Response, accept: _Accept = ""
    ) -> scoring.HiddenStates | Response:
        """A vector for each sentence and layer: (sentences, layers, units), as float32 or JSON."""
        if "application/json" in accept:
            return scoring.HiddenStates.read(model, request)
        with _turn(model, response):
            found = model.hidden_states(request.parsed(), request.layers, request.pooling)
        return _as_float32(found, response)

    @app.post("/v1/readout-check")
    def readout_check(request: _Sample) -> ReadoutCheck:
        """The next-word loss beside that of word frequency, and under each candidate tail."""
        return check_readout(model, request.sentences)

    @app.post("/v1/word-log-probs")
    def word_log_probs(
        request: _ToScore, response: Response, warn: _Warn = True
    ) -> scoring.WordLogProbs:
        """Each word's log-probability, by default after the words before it.

        For a causal model that includes the probability that the word ends there.
        """
        sentences, readout, pieces = request.parsed(), request.word_readout, 0
        for words in map(len, sentences):
            rows = readout.rounds * words if readout.looks_ahead else 1
            pieces += rows * (words + _SPECIAL_PIECES)
        log_probs = merged(response, pieces, model.word_log_probs, sentences, readout)
        checked = model.check(sentences, None) if warn else [[] for _ in sentences]
        return scoring.WordLogProbs(results=list(map(_scored, sentences, log_probs, checked)))

    @app.post("/v1/read-on")
    def read_on(request: _Excerpts, response: Response) -> scoring.Stretches:
        """The same for texts of any length, from left to right, and one window at a time."""
        excerpts, readout = request.excerpts, request.word_readout
        pieces = sum(len(excerpt.text.split()) + _SPECIAL_PIECES for excerpt in excerpts)
        return scoring.Stretches(results=merged(response, pieces, model.read_on, excerpts, readout))

    @app.post("/v1/check")
    def check(request: _ToCheck) -> scoring.Checked:
        """Refuse what the model could not score, and warn of words that it cannot spell."""
        vocabulary = None if request.sentences_only else kept.vocabulary_in(request)
        return scoring.Checked(warnings=model.check(request.parsed(), vocabulary))

    @app.post("/v1/propose", include_in_schema=info.family == "masked")
    def propose(request: _Gaps, response: Response) -> scoring.Proposed:
        """The likeliest whole words for each gap. Only masked models propose."""
        # The gateway sends no gaps to learn whether the model proposes, and must not be held up.
        with _turn(model, response) if request.gaps else nullcontext():
            return scoring.Proposed(words=model.propose(request.gaps, request.count, request.masks))

    @app.post("/v1/continue", include_in_schema=info.family == "causal")
    def continue_(request: _Cues, response: Response) -> scoring.Continuations:
        """The likeliest next words of sentences that follow a passage. Only causal models say."""
        pieces = len(request.cues)  # as a rule, one piece of each is new
        found = merged(response, pieces, model.continuations, request.cues, request.count)
        return scoring.Continuations(results=found)

    @app.post("/v1/fitness", include_in_schema=info.family == "causal")
    def fitness(request: _ToJudge, response: Response) -> scoring.Verdicts:
        """Whether each sentence is fit to show a participant. Only causal models judge."""
        sentences = request.parsed()
        pieces = sum(len(sentence) + _SPECIAL_PIECES for sentence in sentences)
        return scoring.Verdicts(fitness=merged(response, pieces, model.fitness, sentences))

    app.include_router(_dream_routes(model, kept))
    return app


class _Kept:
    """The vocabularies and styles that callers have sent, which later requests name by hash."""

    def __init__(self) -> None:
        self._vocabularies = LRUCache[str, Vocabulary](_VOCABULARIES_KEPT)
        self._styles = LRUCache[str, Style](STYLES_KEPT)
        self._lock = threading.Lock()

    def vocabulary_in(self, request: scoring.VocabularyReference) -> Vocabulary:
        vocabulary, wanted = request.shared_vocabulary, request.vocabulary_hash
        with self._lock:
            if wanted is None or wanted == vocabulary.hash:
                self._vocabularies[vocabulary.hash] = vocabulary
                return vocabulary
            if request.vocabulary is not None or request.vocabulary_size is not None:
                raise errors.InputError(
                    f"the vocabulary's hash is {vocabulary.hash}, not {wanted!r}; "
                    "check its words and their order"
                )
            if wanted not in self._vocabularies:
                raise errors.UnknownVocabularyError(
                    f"this service does not hold the vocabulary {wanted!r}; "
                    "send the request again with its words in `vocabulary`"
                )
            return self._vocabularies[wanted]

    def target_in(self, request: dreaming.Question) -> Target:
        target, wanted = request.targets[0], request.style_hash
        if isinstance(target, Neuron):
            return target
        with self._lock:
            if request.style is not None:
                style = Style(request.style)
                self._styles[style.hash] = style
            if wanted not in self._styles:
                raise errors.UnknownStyleError(
                    f"this service does not hold the style {wanted[:64]!r}; "
                    "send its text in `style`"
                )
            return replace(target, style=self._styles[wanted])


def _dream_routes(model: LanguageModel, kept: _Kept) -> APIRouter:
    router = APIRouter(prefix=dreaming.PATH, include_in_schema=False)

    @router.post("/check")
    def check_targets(request: dreaming.Question) -> None:
        """It reads no style, so the service need not hold one."""
        model.dreamer().check(request.targets, request.texts, request.decodes)

    @router.post("/measure")
    def measure(request: dreaming.Question, response: Response) -> list[list[float]]:
        target = kept.target_in(request)
        with _turn(model, response, target):
            return model.dreamer().measure(target, request.texts)

    @router.post("/promise")
    def promise(request: dreaming.Question, response: Response) -> list[list[float]]:
        target = kept.target_in(request)
        with _turn(model, response, target):
            return model.dreamer().promise(target, request.offers)

    @router.post("/ascend")
    def ascend(request: dreaming.Ascent) -> dict[str, Any]:
        waypoint = model.dreamer().ascend(kept.target_in(request), request.stride())
        return vars(waypoint) | {"embeddings": dreaming.Matrix.of(waypoint.embeddings)}

    return router


@contextmanager
def _turn(model: LanguageModel, response: Response, target: Target | None = None) -> Iterator[None]:
    """Reading a target's style counts as queueing, since a cache may or may not hold it."""
    asked = time.monotonic()
    if target is not None:
        model.dreamer().prepare(target)
    with model.turns.take():
        response.headers[scoring.QUEUED_HEADER] = f"{time.monotonic() - asked:.6f}"
        yield


def _as_float32(values: NDArray[Any], response: Response) -> Response:
    content = values.astype(scoring.FLOAT32, copy=False).tobytes()
    return Response(content, headers=response.headers, media_type=scoring.FLOAT32_MEDIA_TYPE)


def _scored(sentence: Sentence, found: list[float], doubts: list[str]) -> scoring.SentenceLogProbs:
    return scoring.SentenceLogProbs(
        words=list(sentence.words),
        log_probs=found[:-1],
        closing=sentence.closing.strip(),
        closing_log_prob=found[-1],
        log_prob=sum(found),
        warnings=doubts,
    )


def _metrics(model: LanguageModel, merger: Merger) -> Iterator[Metric]:
    prefixes = CounterMetricFamily("contrasent_prefixes", "Prefixes asked for.", labels=["cache"])
    prefixes.add_metric(["hit"], model.cache.hits)
    prefixes.add_metric(["miss"], model.cache.misses)
    yield prefixes
    yield GaugeMetricFamily("contrasent_unanswered_requests", "Those waiting.", merger.unanswered)
