"""Counterbalanced lists of trials, with catch trials among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import pairwise
from typing import Any

from contrasent.core.columns import CATCH
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, bare, capitalised, unpunctuated
from contrasent.core.wordlist import usual_case
from contrasent.study.stimuli.chance import shuffled
from contrasent.study.stimuli.documents import Design, StimulusSet, Task

Row = dict[str, Any]

_SHORTEST_CATCH = 5
_SHUFFLES = 50


@dataclass(frozen=True)
class _Trial:
    item: str
    group: str
    sentences: Sequence[str]
    prefix: str | None = None
    expected: str | None = None  # of a catch trial: the right sentence, or the next word

    def mirrored(self) -> "_Trial":
        return replace(self, sentences=self.sentences[::-1])

    def row(self, task: Task) -> Row:
        names = ("sentence1", "sentence2") if task == "choice" else ("sentence",)
        row = {
            "item": self.item,
            "group": self.group,
            **dict(zip(names, self.sentences, strict=True)),
        }
        if task == "reading":
            return row
        return row | ({"prefix": self.prefix} if self.prefix else {}) | {"expected": self.expected}


def default_catch_sentences() -> list[str]:
    """Anyone can guess each one's last word."""
    return files(__package__).joinpath("catch.txt").read_text(encoding="utf-8").splitlines()


def lists_of(chosen: StimulusSet, design: Design, catch: Sequence[str]) -> list[list[Row]]:
    """Every second list is the one before it backwards, with each pair's sentences swapped."""
    items, task = [*chosen.items, *chosen.controls], chosen.pool.task
    if design.parts > len(chosen.items):
        raise InputError(
            f"{len(chosen.items)} items cannot fill {design.parts} parts; lower --parts"
        )
    # Dealt out in this order, each part and each side gets its share of each model's favourites.
    items = sorted(shuffled(items, design.seed), key=lambda item: (item.group, item.preferred_by))
    trials = [_Trial(item.id, item.group, item.sentences, item.prefix) for item in items]
    catches = _catch_trials(task, catch, design, len(trials) // design.parts)
    lists = []
    for number in range(design.list_count // 2):
        own = shuffled(_sides(trials[number % design.parts :: design.parts]), design.seed, number)
        checks = shuffled(_sides(catches), design.seed, number, CATCH)
        count = len(own)
        for n, check in enumerate(checks):
            own.insert(n + round((n + 0.5) * count / len(checks)), check)
        lists += [own, [trial.mirrored() for trial in reversed(own)]]
    return [
        [{"list": number, "trial": n, **trial.row(task)} for n, trial in enumerate(own, 1)]
        for number, own in enumerate(lists, 1)
    ]


def _sides(trials: Sequence[_Trial]) -> list[_Trial]:
    return [trial.mirrored() if n % 2 else trial for n, trial in enumerate(trials)]


def _catch_trials(task: Task, texts: Sequence[str], design: Design, others: int) -> list[_Trial]:
    if task == "reading":
        if design.catch:
            raise InputError("this set's sentences are only read, so none can catch; drop --catch")
        return []
    count = min(12, len(texts), max(4, others // 10)) if design.catch is None else design.catch
    if count > len(texts):
        raise InputError(
            f"there are {len(texts)} sentences for {count} catch trials; "
            "lower --catch, or give more with --catch-file"
        )
    trials = [_catch(task, n, text, design.seed) for n, text in enumerate(texts, 1)]
    return shuffled(trials, design.seed, CATCH)[:count]


def _catch(task: Task, number: int, text: str, seed: int) -> _Trial:
    """A sentence against its own words in disorder, or without its last word."""
    sentence, name = Sentence.parse(text), f"{CATCH}{number}"
    if len(set(map(bare, sentence.words))) < _SHORTEST_CATCH:
        raise InputError(f"{text!r} is too short to catch; give {_SHORTEST_CATCH} different words")
    if task == "cloze":
        last = unpunctuated(sentence.words[-1])
        return _Trial(name, CATCH, [sentence.text], sentence.prefixes()[-2], last)
    words = [usual_case(sentence.words[0]), *sentence.words[1:]]
    words = [unpunctuated(word) or word for word in words]
    neighbours = set(pairwise(words))
    orders = (shuffled(words, seed, number, attempt) for attempt in range(_SHUFFLES))
    first, *rest = min(orders, key=lambda order: len(neighbours.intersection(pairwise(order))))
    disorder = Sentence((capitalised(first), *rest), sentence.closing)
    return _Trial(name, CATCH, [sentence.text, disorder.text], expected=sentence.text)
