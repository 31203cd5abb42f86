"""Scoring a sentence that was edited by hand, exactly as its job scored its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from contrasent.api.lab import Lab
from contrasent.core.errors import ConflictError, InputError
from contrasent.core.sentence import Sentence
from contrasent.core.typography import tidied
from contrasent.jobs.upgrades import upgraded
from contrasent.options import ReadoutChoice
from contrasent.options.search import Measure
from contrasent.schema import validated
from contrasent.study.readings import read_log_probs
from contrasent.tasks.dream import DreamResult, NeuronSite
from contrasent.tasks.natural_pairs import NaturalPair
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.results import Provenance, Result, StoredSpec
from contrasent.tasks.synthesize import SynthesisResult
from contrasent.tasks.task import task_of
from contrasent.worker.checkpoints import Checkpointing

Fields = dict[str, Any]
_SCORED = {"score", "positions", "coverage", "peak", "log_prob", "words", "closing", "warnings"}


def versions_of(result: Result, spec: StoredSpec, typed: Sequence[str]) -> list[str]:
    """What was typed, as the job would read it."""
    if spec["kind"] == "restyle":
        raise InputError("a style's score is relative to its seed; submit your version as a seed")
    if len(typed) != (count := len(result.texts())):
        raise InputError(f"this result has {count} `sentences`; give as many")
    most, as_typed = task_of(spec["kind"]).spec.most_words(spec), upgraded({**spec})["as_typed"]
    return [Sentence.parse(t if as_typed else tidied(t), "your version", most).text for t in typed]


def rescored(
    result: Result, texts: Sequence[str], spec: StoredSpec, made: Provenance | None, lab: Lab
) -> Fields:
    """The fields of the result that change with its sentences."""
    for then in made.models if made else ():
        if (now := lab.info(then.name).identity()) != then.identity():
            raise ConflictError(
                f"the job read {then.name} with {then.identity()}, and it is now served with "
                f"{now}, so the scores would not compare; serve it as before"
            )
    if isinstance(result, NaturalPair):
        fields = _of_natural_pair(result, texts, _log_probs(texts, spec, lab))
    elif isinstance(result, PairResult):
        fields = _of_pair(result, texts[0], _log_probs([result.seed_sentence, *texts], spec, lab))
    else:
        fields = _of_sentence(result, texts[0], spec, lab)
    if isinstance(result, SynthesisResult):
        fields |= {"loss": None, "fitness": None}  # `select` has the judge read it
    if isinstance(result, DreamResult):
        fields |= {"activation": fields["score"], "embedding_activation": None}
    fields |= {"sentences": texts} if isinstance(result, NaturalPair) else {"sentence": texts[0]}
    return dict(to_jsonable_python(fields))


def _of_sentence(result: Result, text: str, spec: StoredSpec, lab: Lab) -> Fields:
    if spec["kind"] == "surprisal":
        job = _picked(spec, "kind", "model", "bits", *ReadoutChoice.model_fields)
    elif spec["kind"] in ("dream", "excite"):
        job = {"kind": "excite"} | _picked(spec, "model", "layer", "unit", *NeuronSite.model_fields)
        job |= _picked(dict(result), "layer", "unit") | {"min_words": 1}
    else:
        job = {"kind": "score", "tolerance": dict(result)["error_bound"]}
        job |= _measure(spec, getattr(result, "setting", None))
    job |= {"sentences": [text], "as_typed": True}
    found = lab.execute(validated(task_of(job["kind"]).spec, job), Checkpointing())
    if found.status != "succeeded" or not found.results:
        rejects = found.corpus.first_unusable if found.corpus else []
        causes = [*(one.error for one in found.failures), *(one.reason for one in rejects)]
        raise InputError(f"your version cannot be scored: {(causes or ['shorten it'])[0]}")
    return _picked(dict(found.results[0]), *_SCORED)


def _measure(spec: StoredSpec, setting: str | None) -> Fields:
    """In a comparison, each setting has its own objective, and only some may read the maps."""
    own = next((one for one in spec.get("settings") or () if one["label"] == setting), spec)
    measure = _picked(own, "objective", "response")
    measure["options"] = _picked(own.get("options") or {}, own.get("objective", ""))
    maps = ["maps"] if Measure(**measure).may_read("maps") else []
    return measure | _picked(spec, "models", "weights", "vocabulary", "vocabulary_size", *maps)


def _log_probs(texts: Sequence[str], spec: StoredSpec, lab: Lab) -> dict[str, list[float]]:
    readout = ReadoutChoice(**_picked(spec, *ReadoutChoice.model_fields)).word_readout
    found = {}
    for model in spec["models"]:
        own = read_log_probs(lab, model, readout.suiting(lab.info(model).family), texts)
        found[model] = [own[text] for text in texts]
    return found


def _of_pair(result: PairResult, text: str, log_probs: Mapping[str, Sequence[float]]) -> Fields:
    """Whether it still makes an item depends on what it is shown beside, which `select` tells."""
    lost, drop = (log_probs[m][0] - log_probs[m][1] for m in (result.accept, result.reject))
    doubts = [f"{result.accept} finds it {lost:.1f} nats less likely than the seed"] * (lost > 0)
    doubts += [f"{result.reject} finds it no less likely than the seed"] * (drop <= 0)
    doubts += _unequal("it and the seed", [text, result.seed_sentence])
    both = {model: {"seed": seed, "synthetic": new} for model, (seed, new) in log_probs.items()}
    return {"score": drop, "log_probs": both, "warnings": doubts}


def _of_natural_pair(
    result: NaturalPair, texts: Sequence[str], log_probs: Mapping[str, Sequence[float]]
) -> Fields:
    first, second = (log_probs[model] for model in result.models)
    margin = min(first[0] - first[1], second[1] - second[0])
    undone = "the models no longer rank them oppositely, so `select` makes no item of them"
    doubts = [undone] * (margin <= 0) + _unequal("the two", texts)
    return {"score": margin, "log_probs": log_probs, "warnings": doubts}


def _unequal(both: str, texts: Sequence[str]) -> list[str]:
    lengths = {len(Sentence.parse(text)) for text in texts}
    return [f"{both} differ in length, and models prefer shorter sentences"] * (len(lengths) > 1)


def _picked(source: Mapping[str, Any], *fields: str) -> Fields:
    return {field: source[field] for field in fields if field in source}
