"""Gathering results and natural sentences into the pool from which a set is chosen."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.protocols import LEFT_TO_RIGHT, WordReadout
from contrasent.schemas.readouts import ReadoutChoice
from contrasent.schemas.results import Results
from contrasent.study.stimuli.candidates import Recipe, harvest_of
from contrasent.study.stimuli.controls import controls_for
from contrasent.study.stimuli.documents import Item, Pool, Source
from contrasent.study.stimuli.items import task_of

# From texts to each one's surprisals: a word's each, and then its closing punctuation's.
Judge = Callable[[Sequence[str]], Sequence[Sequence[float]]]

_TASKS = {"choice": "pairs", "cloze": "sentences for cloze trials", "reading": "whole sentences"}


@dataclass
class PoolBuilder:
    """`judge` names the model whose losses the pool holds."""

    judge: str | None
    warnings: list[str] = field(default_factory=list)
    _items: dict[str, Item] = field(default_factory=dict)
    _naturals: dict[str, dict[str, float]] = field(default_factory=dict)
    _losses: dict[str, float] = field(default_factory=dict)
    _sources: list[Source] = field(default_factory=list)
    _models: list[str] = field(default_factory=list)
    _kinds: dict[tuple[str, WordReadout], str] = field(default_factory=dict)  # with a file of each

    def add_pool(self, pool: Pool, name: str) -> None:
        unjudged = {} if pool.judge == self.judge else {"loss": None}
        self._add(
            [item.model_copy(update=unjudged) for item in pool.candidates], pool.readout, name
        )
        self._sources += pool.sources
        self._models += pool.models

    def add_results(self, found: Results, source: Source, recipe: Recipe) -> None:
        harvest = harvest_of(found, source.file, recipe)
        if not harvest.items:
            raise InputError(
                f"{source.file} offers no item; give the results of a job that has finished and, "
                "for pairs, has run both ways round, unless --against is seed"
            )
        if harvest.useless:
            self.warnings.append(
                f"{harvest.useless} of the {len(found.results)} results in {source.file} make no "
                "item: they are unfinished or too short, or half of a triplet is missing"
            )
        chosen = {f: found.spec[f] for f in ReadoutChoice.model_fields if f in found.spec}
        self._add(harvest.items, ReadoutChoice(**chosen).word_readout, source.file)
        self.add_naturals(harvest.naturals, source)
        self._models += found.spec.get("models") or [found.spec["model"]]
        if found.spec.get("judge") == self.judge:
            self._losses |= harvest.losses

    def add_naturals(self, naturals: Mapping[str, Mapping[str, float]], source: Source) -> None:
        for text, log_probs in naturals.items():
            self._naturals.setdefault(text, {}).update(log_probs)
        self._sources.append(source)

    def pool(self, seed: int, judge: Judge) -> Pool:
        """`judge` is asked only for the losses that no job gave."""
        items = [item for item in self._items.values() if item.group != CONTROL]
        controls = {item.id: item for item in controls_for(items, self._naturals, seed)}
        candidates = list((controls | self._items).values())
        if self.judge is not None and any(item.loss is None for item in candidates):
            with_losses = _with_prefix_losses if items[0].prefix else self._with_losses
            candidates = with_losses(candidates, judge)
        return Pool(
            task=task_of(items[0]),
            models=list(dict.fromkeys(self._models)),
            readout=next((readout for _, readout in self._kinds), LEFT_TO_RIGHT),
            judge=self.judge,
            sources=list({source.hash: source for source in self._sources}.values()),
            candidates=sorted(candidates, key=lambda item: item.id),
        )

    def _add(self, items: Sequence[Item], readout: WordReadout, name: str) -> None:
        for item in items:
            self._kinds.setdefault((_TASKS[task_of(item)], readout), name)
            known = self._items.setdefault(item.id, item)
            seeds = sorted({*known.seeds, *item.seeds})
            self._items[item.id] = known.model_copy(update={"seeds": seeds})
        if len(self._kinds) > 1:
            ((a, _), first), ((b, _), second), *_ = self._kinds.items()
            clash = f"{a}, and {second} {b}" if a != b else f"another readout than {second}"
            raise InputError(f"{first} has {clash}; make a set from each")

    def _with_losses(self, items: Sequence[Item], judge: Judge) -> list[Item]:
        texts = {text for item in items if item.loss is None for text in item.sentences}
        if missing := sorted(texts.difference(self._losses)):
            for text, surprisals in zip(missing, judge(missing), strict=True):
                self._losses[text] = sum(surprisals) / (len(surprisals) - 1)
        return [
            _with_loss(item, (self._losses[text] for text in item.sentences))
            if item.loss is None
            else item
            for item in items
        ]


def _with_prefix_losses(items: Sequence[Item], judge: Judge) -> list[Item]:
    """All are read, since a job's losses, and an earlier set's, may be of whole sentences."""
    texts = sorted({item.sentences[0] for item in items})
    read = dict(zip(texts, judge(texts), strict=True))
    return [_with_loss(i, read[i.sentences[0]][: len(i.shown[0].split())]) for i in items]


def _with_loss(item: Item, values: Iterable[float]) -> Item:
    return item.model_copy(update={"loss": fmean(values)})
