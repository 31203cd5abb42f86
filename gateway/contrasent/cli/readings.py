"""What the commands of a study ask of models, in bulk and with a show of progress."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from time import monotonic
from typing import TypeVar

import numpy as np

from contrasent.cli.backends import Backend
from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.console import say, warn
from contrasent.cli.progress import Update, show_progress
from contrasent.core.errors import ContrasentError
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.protocols import LEFT_TO_RIGHT, LogProbs, Pooling, States, WordReadout
from contrasent.core.readout_check import require_sound
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import Vocabulary
from contrasent.http.scoring import ModelPrefixes, ModelStatesRequest
from contrasent.schemas.jobs import Progress, seconds_left
from contrasent.schemas.probability_specs import SurprisalSpec
from contrasent.schemas.readouts import ReadoutChoice
from contrasent.schemas.results import SurprisalResult
from contrasent.study.documents import Item

T = TypeVar("T")

_SENTENCES_PER_REQUEST, _PREFIXES_PER_REQUEST = 100, 16


def read_log_probs(
    backend: Backend, model: str, readout: WordReadout, texts: Sequence[str]
) -> dict[str, float]:
    return {text: one.log_prob for text, one in _read(backend, model, readout, texts).items()}


def _read(
    backend: Backend, model: str, readout: WordReadout, texts: Sequence[str]
) -> dict[str, SurprisalResult]:
    """By text, from jobs of the kind `surprisal`."""
    require_sound(backend.info(model), texts, readout)
    say(f"Reading {len(texts)} sentences with {readout.label(model)}")
    found: dict[str, SurprisalResult] = {}
    for start in range(0, len(texts), MAX_SENTENCES):
        some, how = list(texts[start : start + MAX_SENTENCES]), dict(ReadoutChoice.of(readout))
        job = backend.run(
            SurprisalSpec(sentences=some, model=model, as_typed=True, **how),
            Checkpointing(None, None),
        )
        if job.status == "cancelled":
            raise KeyboardInterrupt
        for failure in job.failures:
            raise ContrasentError(f"{model} cannot read {failure.sentence!r}: {failure.error}")
        results = job.of_kind(SurprisalResult)
        warn(*(warning for result in results for warning in result.warnings))
        found |= {result.sentence: result for result in results}
    return found


def read_surprisals(backend: Backend, judge: str, texts: Sequence[str]) -> list[list[float]]:
    """Of each word, and then of the closing punctuation: a full stop if there is none."""
    closed = [sentence.closed().text for sentence in parse_all(texts)]
    found = map(_read(backend, judge, LEFT_TO_RIGHT, closed).__getitem__, closed)
    return [[word.surprisal for word in (*one.words, one.closing) if word] for one in found]


def known_log_probs(items: Sequence[Item]) -> dict[str, dict[str, float]]:
    """By model and text."""
    known: dict[str, dict[str, float]] = {}
    for item in items:
        for model, values in item.log_probs.items():
            known.setdefault(model, {}).update(zip(item.sentences, values, strict=True))
    return known


def completed_log_probs(
    backend: Backend,
    models: Sequence[str],
    readout: WordReadout,
    texts: Sequence[str],
    known: Mapping[str, Mapping[str, float]],
) -> dict[str, Mapping[str, float]]:
    """No model is loaded if all are `known`. One that lacks any reads them all, for one scale."""
    lacking = [model for model in models if not known.get(model, {}).keys() >= set(texts)]
    found = {model: known.get(model, {}) for model in models}
    if lacking:
        backend.prepare(models)
    for model in lacking:
        found[model] = read_log_probs(
            backend, model, readout.suiting(backend.info(model).family), texts
        )
    return found


def read_next_words(
    backend: Backend, model: str, prefixes: Sequence[str], vocabulary: Vocabulary
) -> LogProbs:
    """(prefixes, words)."""
    require_sound(info := backend.info(model), prefixes)
    warn(*info.warnings)
    say(f"Reading {len(prefixes)} prefixes with {model}")
    words = list(vocabulary.words)

    def read(some: list[str]) -> LogProbs:
        found = backend.next_word(
            ModelPrefixes(model=model, prefixes=some, vocabulary=words, as_typed=True)
        )
        warn(*found.warnings)
        return np.array(found.log_probs, dtype=np.float32)

    return np.concatenate(_in_batches(prefixes, _PREFIXES_PER_REQUEST, read, "prefixes"))


def read_states(
    backend: Backend,
    model: str,
    sentences: Sequence[Sentence],
    layers: list[int],
    pooling: Pooling,
) -> tuple[States, list[str]]:
    """(sentences, layers, units), and the model's warnings."""
    warnings: list[str] = []

    def read(texts: list[str]) -> States:
        found = backend.hidden_states(
            ModelStatesRequest(
                model=model, sentences=texts, layers=layers, pooling=pooling, as_typed=True
            )
        )
        warnings.extend(found.warnings)
        return np.array(found.states, dtype=np.float32)

    parts = _in_batches([s.text for s in sentences], _SENTENCES_PER_REQUEST, read, "sentences")
    return np.concatenate(parts), list(dict.fromkeys(warnings))


def _in_batches(
    texts: Sequence[str], size: int, read: Callable[[list[str]], T], noun: str
) -> list[T]:
    parts: list[T] = []

    def updates() -> Iterator[Update]:
        started, total = monotonic(), len(texts)
        for start in range(0, total, size):
            parts.append(read(list(texts[start : start + size])))
            done = min(total, start + size)
            left = seconds_left(done / total, monotonic() - started)
            counts = {"runs": total, "succeeded": done, "failed": 0, "evaluations": 0}
            yield Progress(**counts, fraction=done / total, seconds_left=left), None

    show_progress(updates(), noun)
    return parts
