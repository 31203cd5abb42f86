"""A model's scoring services, as one `Scorer`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from httpx import Response

from contrasent.core import errors, protocols
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.protocols import Cue, Layers, LogProbs, ModelInfo, Pooling, States, WordReadout
from contrasent.core.sentence import Gap, Sentences
from contrasent.core.vocabulary import Vocabulary
from contrasent.http import dreaming, scoring
from contrasent.http.background import SUBJECT_HEADER, subject
from contrasent.http.replicas import Replica, Replicas, ranked
from contrasent.options import ReadoutChoice

Fields = dict[str, Any]
_Reader = Callable[[Response], Iterable[Any]]  # gives what was found for each of a request's items

# Prefixes times words: a good batch for a GPU, and well within the timeout on a CPU. Screened, a
# slice's step is one request, up to a vocabulary of some 8,000 words.
_VALUES_PER_REQUEST = 100_000
_SCREENED_VALUES_PER_REQUEST = 4_000_000
_SCREENED = 0.1  # in a large vocabulary, a finer tolerance takes hundreds of reads a prefix
_PREFIXES_PER_REQUEST = 1000
_CUES_PER_REQUEST = 512  # with all the words that they can ask, within a body's bound on values
# Texts that begin alike go to one replica, which has them cached and shares the work on their
# start. With fewer words, every sentence that begins with "The" would.
_ROUTING_WORDS = 3
_UPLOADS = ("vocabulary", "style")  # a body names them by hash too, which mostly suffices


@dataclass(eq=False)
class RemoteScorer:
    """Implements `Scorer`, by replicas of this identity or else of the one that it first finds."""

    replicas: Replicas
    identity: str | None = None
    give_up: Callable[[], bool] = lambda: False

    def __post_init__(self) -> None:
        self._info: ModelInfo | None = None
        self._headers = {SUBJECT_HEADER: subject()}
        self.seconds_served = 0.0  # without the time spent queueing behind other callers

    def info(self) -> ModelInfo:
        if self._info is None:
            self._info = next(one.info for one in self.replicas.usable(self.identity) if one.info)
        return self._info

    def check(self, sentences: Sentences, vocabulary: Vocabulary | None) -> list[list[str]]:
        body: Fields = {"sentences": _texts(sentences), "sentences_only": vocabulary is None}
        if vocabulary is not None:
            body.update(vocabulary_hash=vocabulary.hash, vocabulary=vocabulary.words)
            if not sentences:  # no text would take the vocabulary to a replica
                self._send("/v1/check", body)
        return self._scatter("/v1/check", body, lambda answer: answer.json()["warnings"])

    def next_word(
        self,
        prefixes: Sequence[str],
        vocabulary: Vocabulary,
        tolerance: float = 0,
        normalize: bool = True,
    ) -> LogProbs:
        def read(answer: Response) -> LogProbs:
            if (used := answer.headers.get(scoring.VOCABULARY_HEADER)) != vocabulary.hash:
                raise errors.ModelError(
                    f"the service for {self.info().name} used the vocabulary {used}, not "
                    f"{vocabulary.hash}; run one version of contrasent everywhere"
                )
            return np.frombuffer(answer.content, scoring.FLOAT32).reshape(-1, len(vocabulary))

        values = _SCREENED_VALUES_PER_REQUEST if tolerance >= _SCREENED else _VALUES_PER_REQUEST
        size = min(_PREFIXES_PER_REQUEST, values // len(vocabulary))
        options = {"allow_empty": True, "tolerance": tolerance, "normalize": normalize}
        words = {"vocabulary_hash": vocabulary.hash, "vocabulary": vocabulary.words}
        rows = self._scatter("/v1/next-word", {"prefixes": prefixes} | words | options, read, size)
        return np.array(rows, np.float32).reshape(-1, len(vocabulary))

    def complete(
        self, blanks: Sequence[protocols.Blank], temperatures: Sequence[float]
    ) -> list[protocols.Completions]:
        def read(answer: Response) -> list[protocols.Completions]:
            return scoring.ClozeLogProbs.model_validate_json(answer.content).results

        body = {"blanks": list(map(asdict, blanks)), "temperatures": temperatures}
        keys = [blank.prefix[:20] for blank in blanks]
        return self._scatter("/v1/cloze", body, read, _PREFIXES_PER_REQUEST, keys)

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        body = {"gaps": list(map(asdict, gaps)), "count": count, "masks": masks}
        return scoring.Proposed.model_validate_json(self._send("/v1/propose", body).content).words

    def continuations(self, cues: Sequence[Cue], count: int) -> list[protocols.Continuation]:
        def read(answer: Response) -> list[protocols.Continuation]:
            return scoring.Continuations.model_validate_json(answer.content).results

        body = {"cues": list(map(vars, cues)), "count": count}
        # A run's drafts go to one replica, which has kept what it read of them.
        passages = [cue.passage for cue in cues]
        return self._scatter("/v1/continue", body, read, size=_CUES_PER_REQUEST, keys=passages)

    def fitness(self, sentences: Sentences) -> list[float]:
        body = {"sentences": _texts(sentences)}
        if not sentences:  # asks whether the model can judge at all
            self._send("/v1/fitness", body)
        return self._scatter("/v1/fitness", body, lambda answer: answer.json()["fitness"])

    def word_log_probs(
        self, sentences: Sentences, readout: WordReadout = protocols.LEFT_TO_RIGHT
    ) -> list[list[float]]:
        def read(answer: Response) -> list[list[float]]:
            found = scoring.WordLogProbs.model_validate_json(answer.content)
            return [[*result.log_probs, result.closing_log_prob] for result in found.results]

        options = ReadoutChoice.of(readout).model_dump(exclude_defaults=True)
        body = {"sentences": _texts(sentences), **options}
        return self._scatter("/v1/word-log-probs?warn=false", body, read)

    def read_on(
        self, excerpts: Sequence[protocols.Excerpt], readout: WordReadout
    ) -> list[protocols.Stretch]:
        def read(answer: Response) -> list[protocols.Stretch]:
            return scoring.Stretches.model_validate_json(answer.content).results

        body = {"excerpts": list(map(asdict, excerpts)), "readout": readout.name}
        texts = [excerpt.text for excerpt in excerpts]
        size = 1 if any(text.count(" ") > MAX_SENTENCE_WORDS for text in texts) else 0
        return self._scatter("/v1/read-on", body, read, size, [text[:20] for text in texts])

    def hidden_states(self, sentences: Sentences, layers: Layers, pooling: Pooling) -> States:
        body = {"sentences": _texts(sentences), "layers": layers, "pooling": pooling}
        content = self._send("/v1/hidden-states", body).content
        return np.frombuffer(content, scoring.FLOAT32).reshape(len(sentences), len(layers), -1)

    def dreamer(self) -> dreaming.RemoteDreamer:
        return dreaming.RemoteDreamer(self._send)

    def _send(self, path: str, body: Fields) -> Response:
        """To one replica."""
        (answer,) = self._post(path, [body], str(_without_uploads(body)))
        self.seconds_served += _seconds([answer])
        return answer

    def _scatter(
        self, path: str, body: Fields, read: _Reader, size: int = 0, keys: Sequence[str] = ()
    ) -> list[Any]:
        """An answer for each item of the body's first field, from the replica that owns its key.

        The replicas work at once, each on `size` items a request.
        """
        field, items = next(iter(body.items()))
        usable = self.replicas.usable(self.info().identity())
        if len(usable) == 1:
            keys = [""] * len(items)
        keys = keys or [" ".join(text.split()[:_ROUTING_WORDS]) for text in items]
        owners = {key: ranked(usable, key)[0] for key in set(keys)}
        shares: dict[Replica, list[int]] = defaultdict(list)
        for place, key in enumerate(keys):
            shares[owners[key]].append(place)

        def ask(places: list[int]) -> list[Response]:
            share, step = [items[place] for place in places], size or len(places)
            bodies = [body | {field: share[i : i + step]} for i in range(0, len(share), step)]
            return self._post(path, bodies, keys[places[0]])

        with ThreadPoolExecutor(len(usable)) as pool:
            by_share = list((pool.map if len(shares) > 1 else map)(ask, shares.values()))
        self.seconds_served += max(map(_seconds, by_share), default=0)
        found: dict[int, Any] = {}
        for places, answers in zip(shares.values(), by_share, strict=True):
            found.update(zip(places, (row for one in answers for row in read(one)), strict=True))
        return [found[place] for place in range(len(items))]

    def _post(self, path: str, bodies: Sequence[Fields], key: str) -> list[Response]:
        identity = self.info().identity()

        def post(replica: Replica, body: Fields) -> Response:
            try:
                answer = replica.post(path, _without_uploads(body), self._headers, self.give_up)
            except (errors.UnknownVocabularyError, errors.UnknownStyleError):
                answer = replica.post(path, body, self._headers, self.give_up)
            if answer.headers.get(scoring.MODEL_HEADER) != identity:
                raise errors.UnavailableError(f"{replica.name} restarted with another model")
            return answer

        return self.replicas.ask(lambda one: [post(one, body) for body in bodies], key, identity)


class ServiceClock:
    """Runs only while services work for these scorers. Those asked at once count once."""

    def __init__(self, scorers: Iterable[RemoteScorer]) -> None:
        self._last = {scorer: scorer.seconds_served for scorer in scorers}
        self._now = 0.0

    def __call__(self) -> float:
        self._now += max(scorer.seconds_served - last for scorer, last in self._last.items())
        self._last = {scorer: scorer.seconds_served for scorer in self._last}
        return self._now


def _without_uploads(body: Fields) -> Fields:
    return {name: value for name, value in body.items() if name not in _UPLOADS}


def _texts(sentences: Sentences) -> list[str]:
    return [sentence.text for sentence in sentences]


def _seconds(answers: Sequence[Response]) -> float:
    queued = sum(float(answer.headers.get(scoring.QUEUED_HEADER, 0)) for answer in answers)
    return sum(answer.elapsed.total_seconds() for answer in answers) - queued
