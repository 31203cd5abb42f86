"""From jobs' results and natural sentences to the pool of items from which a set is chosen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np
from pydantic import Field

from contrasent.api.inputs import ListLayout
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError, refuse_unused
from contrasent.core.files import file_hash
from contrasent.core.limits import MAX_SENTENCE_WORDS, NEAR_TIE, SHORTEST_CLOZE
from contrasent.core.protocols import LEFT_TO_RIGHT, WordReadout
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import thin
from contrasent.io.cells import STOP
from contrasent.io.lists import Listing
from contrasent.options import ReadoutChoice
from contrasent.schema import Input
from contrasent.study.documents import Item, Pool, Source
from contrasent.study.lists import digest, shuffled
from contrasent.study.readings import read_surprisals, vocabulary_of
from contrasent.tasks.compare import ComparedResult
from contrasent.tasks.corpus import sift
from contrasent.tasks.dream import DreamResult
from contrasent.tasks.natural_pairs import NaturalPair
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.score import ScoreResult
from contrasent.tasks.synthesize import SynthesisResult
from contrasent.tasks.task import Results

Offer = tuple[Item, list[str]]  # with the cuts that a stand-in may choose among

_NOUNS = {"choice": "pairs", "cloze": "sentences for cloze trials", "reading": "whole sentences"}
_VERSUS = " vs "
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


class Recipe(Saving, ListLayout, Sifting):
    veto_file: Path | None = None
    """More vetoes: an id or a sentence a line."""


class PoolBuilder:
    """`judge` names the model whose losses the pool holds."""

    def __init__(self, judge: str | None) -> None:
        self.judge = judge
        self.warnings: list[str] = []
        self._items: dict[str, Item] = {}
        self._naturals: dict[str, dict[str, float]] = defaultdict(dict)  # log-probabilities
        self._losses: dict[str, float] = {}
        self._sources: list[Source] = []
        self._models: list[str] = []
        self._kinds: dict[tuple[str, WordReadout], str] = {}  # with a file of each
        self._cuts: dict[str, list[str]] = {}  # by id: the prefixes among which to choose
        self._stand_in: str | None = None
        self._earlier: set[str] = set()  # the ids that an earlier set had

    def add_pool(self, pool: Pool) -> None:
        unjudged = {} if pool.judge == self.judge else {"loss": None}
        items = [item.model_copy(update=unjudged) for item in pool.candidates]
        self._add(items, pool.readout, "the earlier set")
        self._sources += pool.sources
        self._stand_in, self._earlier = pool.stand_in, {item.id for item in items}
        self._models += pool.models

    def add_results(self, found: Results, source: Source, recipe: Sifting) -> None:
        spec, name = found.spec, source.file
        if spec["kind"] == "surprisal":
            raise InputError(f"{name} holds surprisals, which rank nothing; give other results")
        offers = list(items_of(found, recipe))
        self._cuts |= {item.id: cuts for item, cuts in offers if cuts}
        if not (items := [item for item, _ in offers]):
            raise InputError(
                f"{name} offers no item; give the results of a job that has finished and, "
                'for pairs, has run both ways round, unless you give `against="seed"`'
            )
        used = len(items)
        if runs := found.of_kind(PairResult):
            texts = {text for item in items for text in item.sentences}
            used = sum(bool(run.score) and run.sentence in texts for run in runs)
        if useless := len(found.results) - used:
            self.warnings.append(
                f"{useless} of the {len(found.results)} results in {name} make no item: they are "
                "unfinished or too short, or half of a triplet is missing"
            )
        readout = {field: spec[field] for field in ReadoutChoice.model_fields if field in spec}
        self._add(items, ReadoutChoice(**readout).word_readout, name)
        self._sources.append(source)
        self._models += _models_of(spec)
        for run in found.of_kind(SynthesisResult):
            known = run.log_probs if isinstance(run, PairResult) else {}
            self._naturals[_text(run.seed_sentence)] |= {m: both.seed for m, both in known.items()}
            if spec.get("judge") == self.judge:
                losses = {run.seed_sentence: run.initial_loss, run.sentence: run.loss}
                self._losses |= {_text(t): loss for t, loss in losses.items() if loss is not None}

    def add_naturals(self, corpus: Listing, name: str) -> None:
        places, summary = sift(corpus.texts, 1, MAX_SENTENCE_WORDS)
        for reject in summary.first_unusable[:1]:
            reason = f"{corpus.origins[reject.index]}: {reject.reason}"
            self.warnings.append(
                f"{summary.unusable} left out as unusable, the first being {reason}"
            )
        texts = [_text(corpus.texts[place]) for place in places]
        self._naturals |= {text: {} for text in texts if text not in self._naturals}
        self._sources.append(Source(file=name, hash=file_hash("\n".join(texts).encode())))

    def pool(self, seed: int, lab: Lab) -> Pool:
        """The judge is asked only for the losses that no job gave."""
        self._choose_cuts(lab)
        items = [item for item in self._items.values() if item.group != CONTROL]
        task = items[0].paradigm
        if task == "choice":
            controls = _control_pairs(self._naturals, seed)
        else:
            controls = _control_sentences(self._naturals, items, seed)
        candidates = list(({item.id: item for item in controls} | self._items).values())
        if self.judge is not None and any(item.loss is None for item in candidates):
            judged = zip(candidates, self._judged(candidates, self.judge, lab), strict=True)
            candidates = [item.model_copy(update={"loss": loss}) for item, loss in judged]
        return Pool(
            task=task,
            models=list(dict.fromkeys(self._models)),
            readout=next((readout for _, readout in self._kinds), LEFT_TO_RIGHT),
            judge=self.judge,
            stand_in=self._stand_in,
            sources=list({source.hash: source for source in self._sources}.values()),
            candidates=sorted(candidates, key=lambda item: item.id),
        )

    def _choose_cuts(self, lab: Lab) -> None:
        """Each pair of models gets a group, and in it each sentence with its best cut for them.

        An earlier set's items keep their ids and cuts, and are measured again beside the new.
        """
        if not self._cuts:
            return
        is_read, self._stand_in = bool(self.judge or self._stand_in), self.judge
        cohorts = defaultdict(list)
        for item in self._items.values():
            if item.prefix and _VERSUS in item.group and ": " not in item.group:
                cohorts[tuple(item.group.split(_VERSUS))].append(item)
        for models, items in cohorts.items():
            if is_read or len(models) > 2:
                self._measure(items, models, lab)

    def _measure(self, items: Sequence[Item], models: Sequence[str], lab: Lab) -> None:
        from contrasent.study.standin import widened, worth_of  # SciPy is slow to import

        prefixes = {cut for item in items for cut in (*item.shown, *self._cuts.get(item.id, ()))}
        words = widened(vocabulary_of(self._sources), models)
        worth = worth_of(lab, models, self.judge, sorted(prefixes), words)
        for item in items:
            del self._items[item.id]
            if item.id in self._earlier:
                value, pair = max((values[item.shown[0]], pair) for pair, values in worth.items())
                changes = {"group": _rivalry(pair), "controversy": value}
                self._items[item.id] = item.model_copy(update=changes)
        for (pair, values), item in product(worth.items(), items):
            if cuts := self._cuts.get(item.id):
                prefix = _best({cut: values[cut] for cut in cuts})
                about = {"prefix": prefix, "seeds": item.seeds}
                made = _item(_rivalry(pair), item.sentences, values[prefix], **about)
                self._add([made], LEFT_TO_RIGHT, "")

    def _add(self, items: Sequence[Item], readout: WordReadout, name: str) -> None:
        for item in items:
            self._kinds.setdefault((_NOUNS[item.paradigm], readout), name)
            known = self._items.get(item.id, item)
            seeds = sorted({*known.seeds, *item.seeds})
            self._items[item.id] = known.model_copy(update={"seeds": seeds})
        if len(self._kinds) > 1:
            ((a, _), first), ((b, _), second), *_ = self._kinds.items()
            clash = f"{a}, and {second} {b}" if a != b else f"another readout than {second}"
            raise InputError(f"{first} has {clash}; make a set from each")

    def _judged(self, items: Sequence[Item], judge: str, lab: Lab) -> list[float]:
        if any(item.prefix for item in items):
            # All are read, since a job's losses, and an earlier set's, may be of whole sentences.
            read = read_surprisals(lab, judge, {item.sentences[0] for item in items})
            return [fmean(read[item.sentences[0]][: len(item.shown[0].split())]) for item in items]
        texts = {text for item in items if item.loss is None for text in item.sentences}
        losses = self._losses
        if missing := texts.difference(losses):
            for text, surprisals in read_surprisals(lab, judge, missing).items():
                losses[text] = sum(surprisals) / (len(surprisals) - 1)
        return [fmean(losses[t] for t in i.sentences) if i.loss is None else i.loss for i in items]


def items_of(found: Results, recipe: Sifting) -> Iterator[Offer]:
    """Those that a job's results offer."""
    if found.spec["kind"] == "pairs":
        yield from (
            (item, []) for item in _synthetic_pairs(found.of_kind(PairResult), recipe.against)
        )
        return
    for pair in found.of_kind(NaturalPair):
        about = {"preferred_by": pair.models, "log_probs": pair.log_probs}
        yield _item(f"{_rivalry(pair.models)}: natural", pair.sentences, pair.score, **about), []
    for result in found.of_kind(ScoreResult):
        if offer := _single(result, found.spec, recipe):
            yield offer


def cuts_of(sentence: Sentence, fewest: int) -> dict[int, str]:
    """The prefixes that ask for a next word, by their length. After the last, a stop is due."""
    prefixes = enumerate(sentence.prefixes()[:-1], 1)
    return {n: prefix for n, prefix in prefixes if n >= fewest and not STOP.search(prefix)}


def _synthetic_pairs(results: Sequence[PairResult], against: str | None) -> Iterator[Item]:
    """A triplet's two new sentences, or each with its seed."""
    runs = {(r.index, r.accept, r.reject): r for r in results}
    both_ways = any((index, reject, accept) in runs for index, accept, reject in runs)
    good = {key: run for key, run in runs.items() if run.log_probs and run.score > 0}
    for (index, accept, reject), run in good.items():
        models, own = [accept, reject], run.log_probs.items()
        if against == "seed" or not (against or both_ways):
            known = {model: [both.synthetic, both.seed] for model, both in own}
            # People tend to choose the seed, so each direction must have its share.
            group, texts = f"{accept} accepts, {reject} rejects", [run.sentence, run.seed_sentence]
            yield _item(group, texts, run.score, preferred_by=models, log_probs=known)
        elif accept < reject and (other := good.get((index, reject, accept))):
            known = {m: [both.synthetic, other.log_probs[m].synthetic] for m, both in own}
            margin = min(known[accept][0] - known[accept][1], known[reject][1] - known[reject][0])
            about = {"preferred_by": models, "log_probs": known, "seeds": [run.seed_sentence]}
            yield _item(_rivalry(models), [run.sentence, other.sentence], margin, **about)


def _single(result: ScoreResult, spec: dict[str, Any], recipe: Sifting) -> Offer | None:
    """Each objective, or neuron, has its own scale, and so its own group."""
    setting = result.setting if isinstance(result, ComparedResult | DreamResult) else None
    own = next((s for s in spec.get("settings") or () if s["label"] == setting), spec)
    targets = [own.get("objective"), own.get("response"), setting if "model" in spec else None]
    target = " ".join(part for part in targets if part not in (None, "jsd", "cloze"))
    group = _rivalry(_models_of(spec)) + (f": {target}" if target else "")
    try:
        sentence = Sentence.parse(result.sentence)
    except InputError:  # a gradient method can end on punctuation alone
        return None
    seeds = [result.seed_sentence] if isinstance(result, SynthesisResult) else []
    if not result.positions:
        return _item(group, [result.sentence], result.score, seeds=seeds), []
    allowed = cuts_of(sentence, recipe.min_prefix)
    if own.get("objective") == "cloze":  # the others may not ask for a word
        usable = {result.peak.position} if result.peak else set()
    else:
        coverage = np.transpose(result.coverage)  # none is known of an early release's results
        barred = set(np.flatnonzero(thin(coverage, coverage))) if result.coverage else set()
        usable = set(range(len(sentence))) - barred
    if not (cuts := {allowed[n]: result.positions[n - 1] for n in allowed if n - 1 in usable}):
        return None
    prefix = _best(cuts)
    item = _item(group, [result.sentence], cuts[prefix], prefix=prefix, seeds=seeds)
    return item, [] if target else list(cuts)


def _best(cuts: Mapping[str, float]) -> str:
    return next(cut for cut in cuts if cuts[cut] >= max(cuts.values()) - NEAR_TIE)


def _control_pairs(naturals: Mapping[str, Mapping[str, float]], seed: int) -> Iterator[Item]:
    """The two sentences of each have one length."""
    by_length = defaultdict(list)
    for text in shuffled(sorted(naturals), seed):
        by_length[len(Sentence.parse(text))].append(text)
    for alike in by_length.values():
        for place, first in enumerate(alike):
            for second in alike[place + 1 : place + 1 + _PARTNERS]:
                a, b = naturals[first], naturals[second]
                known = {model: [a[model], b[model]] for model in a if model in b}
                yield _item(CONTROL, [first, second], None, log_probs=known)


def _control_sentences(texts: Iterable[str], items: Sequence[Item], seed: int) -> Iterator[Item]:
    """They are cut where some item is, if the items are cut."""
    lengths = {len(item.prefix.split()) for item in items if item.prefix}
    for text in texts:
        cuts = cuts_of(Sentence.parse(text), min(lengths, default=1))
        drawn = shuffled([cuts[length] for length in cuts if length in lengths], seed, text)
        prefixes = (drawn or list(cuts.values()))[:_PARTNERS] if lengths else [None]
        yield from (_item(CONTROL, [text], None, prefix=prefix) for prefix in prefixes)


def _item(group: str, texts: Sequence[str], controversy: float | None, **fields: Any) -> Item:
    sentences = list(map(_text, texts))
    # With a letter in front, no spreadsheet reads it as a number.
    name = "i" + digest(group, sorted(sentences), fields.get("prefix"))[:8]
    return Item(id=name, group=group, sentences=sentences, controversy=controversy, **fields)


def _models_of(spec: dict[str, Any]) -> list[str]:
    return list(spec.get("models") or [spec["model"]])


def _rivalry(models: Sequence[str]) -> str:
    return _VERSUS.join(sorted(models))


def _text(text: str) -> str:
    return Sentence.parse(text).text
