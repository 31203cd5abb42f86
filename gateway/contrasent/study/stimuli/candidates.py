"""The items that a job's results offer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import thin
from contrasent.schemas.results import (
    ComparedResult,
    DreamResult,
    NaturalPair,
    PairResult,
    Results,
    ScoreResult,
    SynthesisResult,
)
from contrasent.search.state import NEAR_TIE
from contrasent.study.stimuli.cuts import MIN_PREFIX, cuts_of
from contrasent.study.stimuli.documents import Item
from contrasent.study.stimuli.items import new_item


@dataclass
class Harvest:
    """`naturals` has each natural sentence's known log-probabilities, and `losses` are by text."""

    items: list[Item] = field(default_factory=list)
    naturals: dict[str, dict[str, float]] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)
    useless: int = 0  # results that are in no item


@dataclass(frozen=True)
class Recipe:
    """How results become items. By default a pair is against the seed if its job ran one way."""

    against: Literal["synthetic", "seed"] | None = None
    min_prefix: int = MIN_PREFIX
    rank_by_cut: bool = False


def harvest_of(found: Results, name: str, recipe: Recipe) -> Harvest:
    if found.spec["kind"] == "surprisal":
        raise InputError(f"{name} holds surprisals, which rank nothing; give another job's results")
    harvest = Harvest()
    for search in found.of_kind(SynthesisResult):
        known = search.log_probs if isinstance(search, PairResult) else {}
        harvest.naturals.setdefault(_text(search.seed_sentence), {}).update(
            {model: both.seed for model, both in known.items()}
        )
        losses = {search.seed_sentence: search.initial_loss, search.sentence: search.loss}
        harvest.losses |= {_text(text): loss for text, loss in losses.items() if loss is not None}
    if found.spec["kind"] == "pairs":
        runs = found.of_kind(PairResult)
        harvest.items = list(_synthetic_pairs(runs, recipe.against))
        used = {text for item in harvest.items for text in item.sentences}
        harvest.useless = sum(not (run.score and run.sentence in used) for run in runs)
        return harvest
    harvest.items = [
        _pair(
            f"{_rivalry(pair.models)}: natural",
            pair.sentences,
            pair.models,
            pair.score,
            pair.log_probs,
        )
        for pair in found.of_kind(NaturalPair)
    ]
    singles = (_single(result, found.spec, recipe) for result in found.of_kind(ScoreResult))
    harvest.items += filter(None, singles)
    harvest.useless = len(found.results) - len(harvest.items)
    return harvest


def _synthetic_pairs(results: Sequence[PairResult], against: str | None) -> Iterator[Item]:
    """A triplet's two new sentences, or each with its seed."""
    runs = {(r.index, r.accept, r.reject): r for r in results}
    both_ways = any((index, reject, accept) in runs for index, accept, reject in runs)
    good = {key: run for key, run in runs.items() if run.log_probs and run.score > 0}
    for (index, accept, reject), run in good.items():
        if against == "seed" or not (against or both_ways):
            known = {m: [both.synthetic, both.seed] for m, both in run.log_probs.items()}
            # People tend to choose the seed, so each direction must have its share.
            group = f"{accept} accepts, {reject} rejects"
            yield _pair(
                group, (run.sentence, run.seed_sentence), (accept, reject), run.score, known
            )
        elif accept < reject and (other := good.get((index, reject, accept))):
            known = {
                m: [v.synthetic, other.log_probs[m].synthetic] for m, v in run.log_probs.items()
            }
            margin = min(known[accept][0] - known[accept][1], known[reject][1] - known[reject][0])
            yield _pair(
                _rivalry([accept, reject]),
                (run.sentence, other.sentence),
                (accept, reject),
                margin,
                known,
                seeds=[run.seed_sentence],
            )


def _pair(
    group: str,
    sentences: Sequence[str],
    models: Sequence[str],
    controversy: float,
    log_probs: Mapping[str, Sequence[float]],
    seeds: Sequence[str] = (),
) -> Item:
    return new_item(
        group,
        list(map(_text, sentences)),
        preferred_by=models,
        controversy=controversy,
        log_probs=log_probs,
        seeds=seeds,
    )


def _single(result: ScoreResult, spec: dict[str, Any], recipe: Recipe) -> Item | None:
    """Each objective, or neuron, has its own scale, and so its own group."""
    setting = result.setting if isinstance(result, ComparedResult | DreamResult) else None
    own = next((s for s in spec.get("settings") or () if s["label"] == setting), spec)
    aims = [own.get("objective"), own.get("response"), setting if "model" in spec else None]
    aim = " ".join(part for part in aims if part not in (None, "jsd"))
    group = _rivalry(spec.get("models") or [spec["model"]]) + (f": {aim}" if aim else "")
    try:
        sentence = Sentence.parse(result.sentence)
    except InputError:  # a gradient method can end on punctuation alone
        return None
    prefix, score = None, result.score
    if result.positions:
        coverage = np.transpose(result.coverage)  # none is known of an early release's results
        barred = set(np.flatnonzero(thin(coverage, coverage))) if result.coverage else set()
        allowed = cuts_of(sentence, recipe.min_prefix)
        cuts = [(result.positions[n - 1], allowed[n]) for n in allowed if n - 1 not in barred]
        if not cuts:
            return None
        peak, prefix = next(cut for cut in cuts if cut[0] >= max(cuts)[0] - NEAR_TIE)
        score = peak if recipe.rank_by_cut else score
    seeds = [result.seed_sentence] if isinstance(result, SynthesisResult) else []
    return new_item(group, [sentence.text], prefix=prefix, controversy=score, seeds=seeds)


def _rivalry(models: Sequence[str]) -> str:
    return " vs ".join(sorted(models))


def _text(text: str) -> str:
    return Sentence.parse(text).text
