"""The items that a job's results offer, and the controls that natural sentences make."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.limits import NEAR_TIE, SHORTEST_CLOZE
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import thin
from contrasent.io.cells import STOP
from contrasent.schema import Input
from contrasent.study.documents import Item
from contrasent.study.labels import columns_of
from contrasent.study.lists import digest, shuffled
from contrasent.tasks.compare import ComparedResult
from contrasent.tasks.dream import DreamResult
from contrasent.tasks.natural_pairs import NaturalPair
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.score import ScoreResult
from contrasent.tasks.synthesize import SynthesisResult
from contrasent.tasks.task import Results

Offer = tuple[Item, list[str]]  # with the cuts that a stand-in may choose among

NATURAL = ": natural"  # ends the name of a group of natural pairs
_PARTNERS = 3  # or cuts, for each natural sentence, which gives the solver room to match controls


class Sifting(Input):
    """The options of `select` that a set does not hand on, and that name no file."""

    veto: list[str] = Field([])
    """Never choose these items, by id."""
    afresh: bool = False
    """Do not keep the earlier set's items."""
    against: Literal["synthetic", "seed"] | None = None
    """What a sentence from `pairs` is shown beside. By default the other new one of its triplet,
    if the job ran both ways round."""
    min_prefix: int = Field(SHORTEST_CLOZE, ge=1)
    """Cut a cloze trial after this word or later."""
    judge: str | None = None
    """The model whose loss is fluency, and that stands in for people in cloze trials, or none. By
    default the jobs', or the lab's."""

    def refuse_idle(self, jobs: Sequence[Results]) -> None:
        """Those that would have no effect. An earlier set's items are made already."""
        if not any(found.of_kind(PairResult) for found in jobs):
            refuse_unused("without results of `pairs`", against=self.against)
        if not any(result.positions for found in jobs for result in found.of_kind(ScoreResult)):
            reason, is_set = "without results that have positions", self.model_fields_set
            refuse_unused(reason, min_prefix="min_prefix" in is_set)


def items_of(found: Results, recipe: Sifting) -> Iterator[Offer]:
    """Those that a job's results offer."""
    if found.spec["kind"] == "pairs":
        yield from (
            (item, []) for item in _synthetic_pairs(found.of_kind(PairResult), recipe.against)
        )
        return
    for pair in found.of_kind(NaturalPair):
        about: dict[str, Any] = {"preferred_by": pair.models, "log_probs": pair.log_probs}
        rows = [{name: two[n] for name, two in (pair.columns or {}).items()} for n in (0, 1)]
        about |= {"columns": columns_of(rows), "edited": bool(pair.edited_from)}
        yield item_of(rivalry(pair.models) + NATURAL, pair.sentences, pair.score, **about), []
    for result in found.of_kind(ScoreResult):
        if offer := _single(result, found.spec, recipe):
            yield offer


def is_undone(item: Item) -> bool:
    """An edit has cost the pair its contrast."""
    is_open = item.edited and bool(item.preferred_by)
    return is_open and _margin(item.preferred_by, item.log_probs) <= 0


def seed_beside(item: Item) -> str | None:
    """Its second sentence, if the first was written from that."""
    is_beside = item.preferred_by and item.group == _contest(item.preferred_by)
    return item.sentences[1] if is_beside else None


def cuts_of(sentence: Sentence, fewest: int) -> dict[int, str]:
    """The prefixes that ask for a next word, by their length. After the last, a stop is due."""
    prefixes = enumerate(sentence.prefixes()[:-1], 1)
    return {n: prefix for n, prefix in prefixes if n >= fewest and not STOP.search(prefix)}


def _synthetic_pairs(results: Sequence[PairResult], against: str | None) -> Iterator[Item]:
    """A triplet's two new sentences, or each with its seed."""
    runs = {(r.index, r.accept, r.reject): r for r in results}
    both_ways = any((index, reject, accept) in runs for index, accept, reject in runs)
    # An edited sentence may lose its drop from the seed, and keep its contrast in a triplet.
    good = {
        k: run for k, run in runs.items() if run.log_probs and (run.score > 0 or run.edited_from)
    }
    for (index, accept, reject), run in good.items():
        models, own = [accept, reject], run.log_probs.items()
        if against == "seed" or not (against or both_ways):
            known = {model: [both.synthetic, both.seed] for model, both in own}
            about = {"preferred_by": models, "log_probs": known, **_marks(run, run)}
            yield item_of(_contest(models), [run.sentence, run.seed_sentence], run.score, **about)
        elif accept < reject and (other := good.get((index, reject, accept))):
            known = {m: [both.synthetic, other.log_probs[m].synthetic] for m, both in own}
            about = {"preferred_by": models, "log_probs": known, "seeds": [run.seed_sentence]}
            texts, margin = [run.sentence, other.sentence], _margin(models, known)
            yield item_of(rivalry(models), texts, margin, **about, **_marks(run, other))


def _contest(models: Sequence[str]) -> str:
    """People tend to choose the seed, so each direction is a group, and has its share."""
    return "{} accepts, {} rejects".format(*models)


def _margin(models: Sequence[str], log_probs: Mapping[str, Sequence[float]]) -> float:
    """The smaller of the first model's preference for the first sentence, and the other's."""
    first, second = (log_probs[model] for model in models)
    return min(first[0] - first[1], second[1] - second[0])


def _marks(*results: ScoreResult) -> dict[str, Any]:
    """An item's fields that tell of the user's part in it, from a result for each sentence."""
    columns = columns_of([result.columns or {} for result in results])
    return {"columns": columns, "edited": any(result.edited_from for result in results)}


def _single(result: ScoreResult, spec: dict[str, Any], recipe: Sifting) -> Offer | None:
    """Each objective, or neuron, has its own scale, and so its own group."""
    setting = result.setting if isinstance(result, ComparedResult | DreamResult) else None
    own = next((s for s in spec.get("settings") or () if s["label"] == setting), spec)
    targets = [own.get("objective"), own.get("response"), setting if "model" in spec else None]
    target = " ".join(part for part in targets if part not in (None, "jsd", "cloze"))
    group = rivalry(models_of(spec)) + (f": {target}" if target else "")
    try:
        sentence = Sentence.parse(result.sentence)
    except InputError:  # a gradient method can end on punctuation alone
        return None
    seeds = [result.seed_sentence] if isinstance(result, SynthesisResult) else []
    about = {"seeds": seeds, **_marks(result)}
    if not result.positions:
        return item_of(group, [result.sentence], result.score, **about), []
    allowed = cuts_of(sentence, recipe.min_prefix)
    if own.get("objective") == "cloze":  # the others may not ask for a word
        usable = {result.peak.position} if result.peak else set()
    else:
        coverage = np.transpose(result.coverage)  # none is known of an early release's results
        barred = set(np.flatnonzero(thin(coverage, coverage))) if result.coverage else set()
        usable = set(range(len(sentence))) - barred
    if not (cuts := {allowed[n]: result.positions[n - 1] for n in allowed if n - 1 in usable}):
        return None
    prefix = best_cut(cuts)
    item = item_of(group, [result.sentence], cuts[prefix], prefix=prefix, **about)
    return item, [] if target else list(cuts)


def best_cut(cuts: Mapping[str, float]) -> str:
    return next(cut for cut in cuts if cuts[cut] >= max(cuts.values()) - NEAR_TIE)


def control_pairs(
    naturals: Mapping[str, Mapping[str, float]], seed: int, kind_of: Callable[[str], Hashable]
) -> Iterator[Item]:
    """The two sentences of each have one length, and of some, one kind as well."""
    by_length, by_kind = defaultdict(list), defaultdict(list)
    for text in shuffled(sorted(naturals), seed):
        by_length[length := len(Sentence.parse(text))].append(text)
        by_kind[length, kind_of(text)].append(text)
    for alike in dict.fromkeys(map(tuple, (*by_length.values(), *by_kind.values()))):
        for place, first in enumerate(alike):
            for second in alike[place + 1 : place + 1 + _PARTNERS]:
                a, b = naturals[first], naturals[second]
                known = {model: [a[model], b[model]] for model in a if model in b}
                yield item_of(CONTROL, [first, second], None, log_probs=known)


def control_sentences(texts: Iterable[str], items: Sequence[Item], seed: int) -> Iterator[Item]:
    """They are cut where some item is, if the items are cut."""
    lengths = {len(item.prefix.split()) for item in items if item.prefix}
    for text in texts:
        cuts = cuts_of(Sentence.parse(text), min(lengths, default=1))
        drawn = shuffled([cuts[length] for length in cuts if length in lengths], seed, text)
        prefixes = (drawn or list(cuts.values()))[:_PARTNERS] if lengths else [None]
        yield from (item_of(CONTROL, [text], None, prefix=prefix) for prefix in prefixes)


def item_of(group: str, texts: Sequence[str], controversy: float | None, **fields: Any) -> Item:
    sentences = list(map(text_of, texts))
    # With a letter in front, no spreadsheet reads it as a number.
    name = "i" + digest(group, sorted(sentences), fields.get("prefix"))[:8]
    return Item(id=name, group=group, sentences=sentences, controversy=controversy, **fields)


def models_of(spec: dict[str, Any]) -> list[str]:
    return list(spec.get("models") or [spec["model"]])


def rivalry(models: Sequence[str]) -> str:
    return " vs ".join(sorted(models))


def text_of(text: str) -> str:
    return Sentence.parse(text).text
