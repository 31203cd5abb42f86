"""What a study asks of a lab's models, in bulk and with a show of progress."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from time import monotonic
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from contrasent import api
from contrasent.api.lab import Lab
from contrasent.api.progress import Update, show_progress
from contrasent.core import protocols
from contrasent.core.errors import ContrasentError, say, warn
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.protocols import Blank, LogProbs, ModelInfo, Pooling, States, WordReadout
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.core.wordlist import words_by_frequency
from contrasent.documents import Document
from contrasent.http import scoring
from contrasent.jobs.status import Progress, seconds_left
from contrasent.options import ReadoutChoice, VocabularyChoice
from contrasent.study.documents import Pool, Source
from contrasent.tasks.surprisal import SurprisalResult, SurprisalSpec
from contrasent.worker.checkpoints import Checkpointing

T = TypeVar("T")
ByText = dict[str, float]  # log-probabilities

_SENTENCES_PER_REQUEST, _PREFIXES_PER_REQUEST = 100, 16
_ROUGH = 0.9  # a tolerance that reads little, and unlike 1 keeps a model in float32
_own_lab = cache(api.local)  # so that its models stay loaded from call to call


def lab_for(lab: Lab | None, *given: object) -> Lab:
    """The one that was named, or else the first that made one of a call's arguments."""
    inputs = (one for own in given for one in (own if isinstance(own, list | tuple) else [own]))
    makers = (one._origin.lab for one in inputs if isinstance(one, Document))
    return lab or next(filter(None, makers), None) or _own_lab()


def vocabulary_of(sources: Sequence[Source]) -> Vocabulary:
    """That of the first job."""
    spec = next((source.spec for source in sources if source.spec), {})
    return VocabularyChoice(
        **{f: spec.get(f) for f in VocabularyChoice.model_fields}
    ).shared_vocabulary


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
    known = _known_log_probs(models, texts, pool)
    if known.keys() != set(models):
        lab.prepare(models)
    for model in (model for model in models if model not in known):
        readout = (pool.readout if pool else WordReadout()).suiting(lab.info(model).family)
        known[model] = read_log_probs(lab, model, readout, texts)
    return {model: known[model] for model in models}


def readers_of(
    lab: Lab, models: Sequence[str], texts: Sequence[str], pool: Pool | None
) -> list[ModelInfo]:
    """The models behind `completed_log_probs`, as far as the pool's jobs recorded them."""
    known = _known_log_probs(models, texts, pool)
    records = filter(None, (source.provenance for source in (pool.sources if pool else ())))
    stored = (info for record in records for info in record.all_models() if info.name in known)
    return [*dict.fromkeys(stored), *(lab.info(model) for model in models if model not in known)]


def _known_log_probs(
    models: Sequence[str], texts: Sequence[str], pool: Pool | None
) -> dict[str, ByText]:
    """Of the models for which the pool has all the texts."""
    known: dict[str, ByText] = {model: {} for model in models}
    for item in pool.candidates if pool else ():
        for model in known.keys() & item.log_probs.keys():
            known[model].update(zip(item.sentences, item.log_probs[model], strict=True))
    return {model: own for model, own in known.items() if own.keys() >= set(texts)}


def read_completions(
    lab: Lab, models: Sequence[str], asked: Sequence[tuple[str, str]], temperatures: Sequence[float]
) -> Iterator[LogProbs]:
    """For each model: (prefixes with a word, temperatures). NaN where it cannot spell the word."""
    words = defaultdict(list)
    for prefix, word in asked:
        words[prefix].append(word)
    blanks = [Blank(prefix, tuple(words[prefix])) for prefix in sorted(words)]  # alike together
    places = {key: n for n, key in enumerate((b.prefix, word) for b in blanks for word in b.words)}
    unknown = [np.nan] * len(temperatures)

    def read(some: list[Blank]) -> list[list[float]]:
        request = scoring.ModelClozeRequest(model=model, blanks=some, temperatures=[*temperatures])
        warn(*(found := lab.ask(request, scoring.ClozeLogProbs)).warnings)
        answers = zip(some, found.results, strict=True)
        return [own.log_probs.get(word, unknown) for blank, own in answers for word in blank.words]

    for model in _sound(lab, models, list(words)):  # noqa: B007
        found = _in_batches(blanks, 2 * _PREFIXES_PER_REQUEST, read, "prefixes")
        yield found[[places[key] for key in asked]]


def read_next_words(
    lab: Lab, models: Sequence[str], prefixes: Sequence[str], vocabulary: Vocabulary
) -> Iterator[LogProbs]:
    """For each model, (prefixes, words), among all that it can write. They only guide a choice,
    so most words' later pieces come from the table of screening."""
    is_usual = len(vocabulary) <= len(words_by_frequency()) and vocabulary == most_frequent(
        len(vocabulary)
    )
    words = {"vocabulary_size": len(vocabulary)} if is_usual else {"vocabulary": vocabulary.words}

    def read(some: list[str]) -> list[list[float]]:
        fields = {"model": model, "prefixes": some, "as_typed": True, "tolerance": _ROUGH, **words}
        found = lab.ask(scoring.ModelPrefixes.model_validate(fields), scoring.Distributions)
        warn(*found.warnings)
        return found.absolute_log_probs

    for model in _sound(lab, models, prefixes):  # noqa: B007
        yield _in_batches(prefixes, _PREFIXES_PER_REQUEST, read, "prefixes")


def _sound(lab: Lab, models: Sequence[str], prefixes: Sequence[str]) -> Iterator[str]:
    """The models, each announced. One that is misread is refused before any begins."""
    lab.prepare(models)
    for info in map(lab.info, models):
        protocols.require_sound(info, list(prefixes))
        warn(*info.warnings)
    for model in models:
        say(f"Reading {len(prefixes)} prefixes with {model}")
        yield model


def read_states(
    lab: Lab, model: str, sentences: Sequence[Sentence], layers: list[int], pooling: Pooling
) -> tuple[States, list[str]]:
    """(sentences, layers, units), and the model's warnings."""
    warnings: list[str] = []

    def read(texts: list[str]) -> list[list[list[float]]]:
        request = scoring.ModelStatesRequest(
            model=model, sentences=texts, layers=layers, pooling=pooling, as_typed=True
        )
        warnings.extend((found := lab.ask(request, scoring.HiddenStates)).warnings)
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
    texts: Sequence[T], size: int, read: Callable[[list[T]], object], noun: str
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
