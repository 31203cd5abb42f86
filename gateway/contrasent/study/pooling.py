"""From jobs' results and natural sentences to the pool of items from which a set is chosen."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from statistics import fmean

from contrasent.api.inputs import ListLayout
from contrasent.api.lab import Lab
from contrasent.api.saving import Saving
from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.files import file_hash
from contrasent.core.limits import MAX_SENTENCE_WORDS
from contrasent.core.protocols import LEFT_TO_RIGHT, WordReadout
from contrasent.io.lists import Listing
from contrasent.options import ReadoutChoice
from contrasent.study.documents import Item, Pool, Source
from contrasent.study.labels import Labels
from contrasent.study.offers import (
    Sifting,
    best_cut,
    control_pairs,
    control_sentences,
    is_undone,
    item_of,
    items_of,
    models_of,
    rivalry,
    seed_beside,
    text_of,
)
from contrasent.study.readings import read_surprisals, vocabulary_of
from contrasent.tasks.corpus import sift
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.synthesize import SynthesisResult
from contrasent.tasks.task import Results

_NOUNS = {"choice": "pairs", "cloze": "sentences for cloze trials", "reading": "whole sentences"}
_UNPAIRED = "they, or the other halves of their triplets, are unfinished or still the seed"


class Recipe(Saving, ListLayout, Sifting):
    veto_file: Path | None = None
    """More vetoes: an id or a sentence a line."""


class PoolBuilder:
    """`judge` names the model whose losses the pool holds."""

    def __init__(self, judge: str | None) -> None:
        self.judge = judge
        self.warnings: list[str] = []
        self.left_out: list[str] = []  # the warnings of results that make no item
        self.labels = Labels()
        self._items: dict[str, Item] = {}
        self._naturals: dict[str, dict[str, float]] = defaultdict(dict)  # log-probabilities
        self._losses: dict[str, float] = {}
        self._sources: list[Source] = []
        self._models: list[str] = []
        self._kinds: dict[tuple[str, WordReadout], str] = {}  # with a file of each
        self._cuts: dict[str, list[str]] = {}  # by id: the prefixes among which to choose
        self._stand_in: str | None = None
        self._earlier: set[str] = set()  # the ids that an earlier set had
        self._stale: set[str] = set()  # of those, the ones that no results have offered again
        self._written: set[str] = set()  # the sentences that results now have by hand
        self._replaced: set[str] = set()  # and those that they had before

    def add_pool(self, pool: Pool) -> None:
        unjudged = {} if pool.judge == self.judge else {"loss": None}
        items = [item.model_copy(update=unjudged) for item in pool.candidates]
        self.labels.recall(pool)
        self._add(items, pool.readout, "the earlier set")
        self._sources += pool.sources
        self._stand_in, self._earlier = pool.stand_in, {item.id for item in items}
        self._stale = set(self._earlier)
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
            used = sum(bool(run.score or run.edited_from) and run.sentence in texts for run in runs)
        if useless := len(found.results) - used:
            why = _UNPAIRED if runs else "they are too short, or have no place for a cut"
            self._leave_out(
                f"{useless} of the {len(found.results)} results in {name} make no item: {why}"
            )
        if undone := list(filter(is_undone, items)):
            self._leave_out(
                f"{len(undone)} edited pairs in {name} make no item, since the models no longer "
                f"rank their sentences oppositely; the first has {undone[0].sentences[0]!r}"
            )
        readout = {field: spec[field] for field in ReadoutChoice.model_fields if field in spec}
        items = [self.labels.respelt(item) for item in items if not is_undone(item)]
        self._add(items, ReadoutChoice(**readout).word_readout, name)
        self._sources.append(source.model_copy(update={"edits": self._edits_in(found)}))
        self._models += models_of(spec)
        for run in found.of_kind(SynthesisResult):
            self.labels.note(run.seed_sentence, run.columns or {})
            known = run.log_probs if isinstance(run, PairResult) else {}
            self._naturals[text_of(run.seed_sentence)] |= {
                m: both.seed for m, both in known.items()
            }
            if spec.get("judge") == self.judge:
                losses = {run.seed_sentence: run.initial_loss, run.sentence: run.loss}
                self._losses |= {text_of(t): loss for t, loss in losses.items() if loss is not None}

    def add_naturals(self, corpus: Listing, name: str) -> None:
        places, summary = sift(corpus.texts, 1, MAX_SENTENCE_WORDS)
        for reject in summary.first_unusable[:1]:
            reason = f"{corpus.origins[reject.index]}: {reject.reason}"
            self.warnings.append(
                f"{summary.unusable} left out as unusable, the first being {reason}"
            )
        for place, text in enumerate(corpus.texts if corpus.columns else ()):
            self.labels.note(text, {name: own[place] for name, own in corpus.columns.items()})
        texts = [text_of(corpus.texts[place]) for place in places]
        self._naturals |= {text: {} for text in texts if text not in self._naturals}
        self._sources.append(Source(file=name, hash=file_hash("\n".join(texts).encode())))

    def pool(self, seed: int, lab: Lab, matched: Sequence[str] = ()) -> Pool:
        """The judge is asked only for the losses that no job gave.

        Some pairs of controls are drawn so that their two sentences agree in the `matched` columns.
        """
        self._drop_replaced()
        self._choose_cuts(lab)
        if not (items := [item for item in self._items.values() if item.group != CONTROL]):
            raise InputError(f"no item is left: {self.warnings[-1]}; undo an edit, or add results")
        task = items[0].paradigm
        if task == "choice":
            controls = control_pairs(self._naturals, seed, self.labels.kinds(matched))
        else:
            controls = control_sentences(self._naturals, items, seed)
        candidates = list(({item.id: item for item in controls} | self._items).values())
        candidates = [self.labels.filled(item, _seed_of(item)) for item in candidates]
        self.warnings += self.labels.warnings()
        if self.judge is not None and any(item.loss is None for item in candidates):
            judged = zip(candidates, self._judged(candidates, self.judge, lab), strict=True)
            candidates = [item.model_copy(update={"loss": loss}) for item, loss in judged]
        return Pool(
            task=task,
            models=list(dict.fromkeys(self._models)),
            readout=next((readout for _, readout in self._kinds), LEFT_TO_RIGHT),
            judge=self.judge,
            stand_in=self._stand_in,
            sources=[*{one.hash: one for one in self._sources[::-1]}.values()][::-1],  # latest last
            candidates=sorted(candidates, key=lambda item: item.id),
        )

    def _leave_out(self, warning: str) -> None:
        self.warnings.append(warning)
        self.left_out.append(warning)

    def _edits_in(self, found: Results) -> list[str] | None:
        """It notes what they replace: the job's own sentences, and its edits in an earlier set."""
        changes = [
            (text_of(old), text_of(new))
            for result in found.results
            for old, new in zip(result.edited_from or (), result.texts(), strict=False)
            if old != new
        ]
        earlier = (source.edits or () for source in self._sources if source.spec == found.spec)
        self._replaced.update((old for old, _ in changes), *earlier)
        self._written.update(new for _, new in changes)
        return sorted({new for _, new in changes}) or None

    def _drop_replaced(self) -> None:
        """From other jobs' results too, since a job that is run again writes the same."""
        replaced = self._replaced - self._written
        gone = [
            name
            for name, item in self._items.items()
            if item.group != CONTROL
            and replaced.intersection(item.sentences[: 1 if seed_beside(item) else None])
        ]
        for name in gone:
            del self._items[name]
        if gone:
            self.warnings.append(f"{len(gone)} candidates left, since an edit replaced their text")

    def _choose_cuts(self, lab: Lab) -> None:
        """Each pair of models gets a group, and in it each sentence with its best cut for them.

        An earlier set's items keep their ids and cuts, and are measured again beside the new.
        """
        if not self._cuts:
            return
        is_read, self._stand_in = bool(self.judge or self._stand_in), self.judge
        jobs = [sorted(models_of(source.spec)) for source in self._sources if source.spec]
        # A group with an objective of its own has a longer name.
        named = {
            rivalry(c): c for own in jobs for c in (tuple(own), *combinations(own, 2)) if c[1:]
        }
        cohorts = defaultdict(list)
        for item in self._items.values():
            if item.prefix and item.group in named:
                cohorts[named[item.group]].append(item)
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
                changes = {"group": rivalry(pair), "controversy": value}
                self._items[item.id] = item.model_copy(update=changes)
        for (pair, values), item in product(worth.items(), items):
            if cuts := self._cuts.get(item.id):
                prefix = best_cut({cut: values[cut] for cut in cuts})
                about = {field: getattr(item, field) for field in ("seeds", "columns", "edited")}
                made = item_of(
                    rivalry(pair), item.sentences, values[prefix], prefix=prefix, **about
                )
                self._add([made], LEFT_TO_RIGHT, "")

    def _add(self, items: Sequence[Item], readout: WordReadout, name: str) -> None:
        for item in items:
            self._kinds.setdefault((_NOUNS[item.paradigm], readout), name)
            known = self._items.get(item.id, item)
            changes = {
                "seeds": sorted({*known.seeds, *item.seeds}),
                "columns": self.labels.merged(known, item, item.id in self._stale),
                "edited": known.edited or item.edited,
            }
            self._items[item.id] = known.model_copy(update=changes)
            self._stale.discard(item.id)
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


def _seed_of(item: Item) -> str | None:
    return next(iter(item.seeds), None) or seed_beside(item)
