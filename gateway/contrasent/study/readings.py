"""What a study asks of a lab's models, in bulk and with a show of progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from contrasent import api
from contrasent.api.inputs import VocabularyInput
from contrasent.api.lab import Lab
from contrasent.api.progress import Update, show_progress
from contrasent.core import protocols
from contrasent.core.errors import ContrasentError, say, warn
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.protocols import LogProbs, Pooling, States, WordReadout
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary
from contrasent.documents import Document
from contrasent.http.scoring import Distributions, HiddenStates, ModelPrefixes, ModelStatesRequest
from contrasent.jobs.status import Progress, seconds_left
from contrasent.options import ReadoutChoice, VocabularyChoice
from contrasent.study.documents import Pool
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec
from contrasent.worker.checkpoints import Checkpointing

ByText = dict[str, float]  # log-probabilities

_SENTENCES_PER_REQUEST, _PREFIXES_PER_REQUEST = 100, 16
_own_lab = cache(api.local)  # so that its models stay loaded from call to call


def lab_for(lab: Lab | None, given: object = None) -> Lab:
    inputs = given if isinstance(given, list | tuple) else [given]
    makers = (one._origin.lab for one in inputs if isinstance(one, Document))
    return lab or next(filter(None, makers), None) or _own_lab()


def vocabulary_for(given: VocabularyInput, pool: Pool | None) -> Vocabulary:
    """By default that of the set's first job, over which its sentences are controversial."""
    specs = [source.spec for source in pool.sources if source.spec] if pool else []
    inherited = {f: specs[0].get(f) for f in VocabularyChoice.model_fields} if specs else {}
    return VocabularyChoice(**(given.chosen() or inherited)).shared_vocabulary


def read_log_probs(lab: Lab, model: str, readout: WordReadout, texts: Sequence[str]) -> ByText:
    return {text: one.log_prob for text, one in _read(lab, model, readout, texts).items()}


def read_surprisals(lab: Lab, judge: str, texts: Iterable[str]) -> dict[str, list[float]]:
    """Of each word, and then of the closing punctuation: a full stop if there is none."""
    closed = {text: Sentence.parse(text).closed().text for text in sorted(texts)}
    found = _read(lab, judge, protocols.LEFT_TO_RIGHT, list(closed.values()))
    return {t: [word.surprisal for word in found[closed[t]].with_closing()] for t in closed}


def completed_log_probs(
    lab: Lab, models: Sequence[str], texts: Sequence[str], pool: Pool | None
) -> dict[str, ByText]:
    """No model is loaded if the pool has all. One that lacks any reads them all, for one scale."""
    known: dict[str, ByText] = {model: {} for model in models}
    for item in pool.candidates if pool else ():
        for model in known.keys() & item.log_probs.keys():
            known[model].update(zip(item.sentences, item.log_probs[model], strict=True))
    if lacking := [model for model in models if not known[model].keys() >= set(texts)]:
        lab.prepare(models)
    for model in lacking:
        readout = (pool.readout if pool else WordReadout()).suiting(lab.info(model).family)
        known[model] = read_log_probs(lab, model, readout, texts)
    return known


def read_next_words(
    lab: Lab, models: Sequence[str], prefixes: Sequence[str], vocabulary: Vocabulary
) -> Iterator[LogProbs]:
    """For each model: (prefixes, words)."""

    def read(some: list[str]) -> list[list[float]]:
        words = list(vocabulary.words)
        request = ModelPrefixes(model=model, prefixes=some, vocabulary=words, as_typed=True)
        warn(*(found := lab.ask(request, Distributions)).warnings)
        return found.log_probs

    lab.prepare(models)
    for model in models:
        protocols.require_sound(info := lab.info(model), list(prefixes))
        warn(*info.warnings)
        say(f"Reading {len(prefixes)} prefixes with {model}")
        yield _in_batches(prefixes, _PREFIXES_PER_REQUEST, read, "prefixes")


def read_states(
    lab: Lab, model: str, sentences: Sequence[Sentence], layers: list[int], pooling: Pooling
) -> tuple[States, list[str]]:
    """(sentences, layers, units), and the model's warnings."""
    warnings: list[str] = []

    def read(texts: list[str]) -> list[list[list[float]]]:
        request = ModelStatesRequest(
            model=model, sentences=texts, layers=layers, pooling=pooling, as_typed=True
        )
        warnings.extend((found := lab.ask(request, HiddenStates)).warnings)
        return found.states

    states = _in_batches([s.text for s in sentences], _SENTENCES_PER_REQUEST, read, "sentences")
    return states, list(dict.fromkeys(warnings))


def _read(
    lab: Lab, model: str, readout: WordReadout, texts: Sequence[str]
) -> dict[str, SurprisalResult]:
    """By text, from jobs of the kind `surprisal`."""
    protocols.require_sound(lab.info(model), list(texts), readout)
    say(f"Reading {len(texts)} sentences with {readout.label(model)}")
    found: dict[str, SurprisalResult] = {}
    how = {"model": model, "as_typed": True, **dict(ReadoutChoice.of(readout))}
    for start in range(0, len(texts), MAX_SENTENCES):
        spec = SurprisalSpec(sentences=list(texts[start : start + MAX_SENTENCES]), **how)
        job = lab.execute(spec, Checkpointing())
        if job.status == "cancelled":
            raise ContrasentError(f"the job that read with {model} was cancelled; try again")
        for failure in job.failures:
            raise ContrasentError(f"{model} cannot read {failure.sentence!r}: {failure.error}")
        results = job.of_kind(SurprisalResult)
        warn(*(warning for result in results for warning in result.warnings))
        found |= {result.sentence: result for result in results}
    return found


def _in_batches(
    texts: Sequence[str], size: int, read: Callable[[list[str]], object], noun: str
) -> NDArray[np.float32]:
    parts = []

    def updates() -> Iterator[Update]:
        started, total = monotonic(), len(texts)
        for start in range(0, total, size):
            parts.append(np.array(read(list(texts[start : start + size])), np.float32))
            done = min(total, start + size)
            left = seconds_left(done / total, monotonic() - started)
            counts = {"runs": total, "succeeded": done, "failed": 0, "evaluations": 0}
            yield Progress(**counts, fraction=done / total, seconds_left=left), None

    show_progress(updates(), noun)
    return np.concatenate(parts)
