"""Counterbalanced lists of trials, with catch trials among them.

Draws come from hashes, so that a manifest gives the same lists under any version of NumPy.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from contrasent.core.columns import CATCH
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, bare, capitalised, unpunctuated
from contrasent.core.wordlist import usual_case
from contrasent.documents import Row
from contrasent.study.documents import Design, Paradigm, StimulusSet

T = TypeVar("T")

_SHORTEST_CATCH = 5
_SHUFFLES = 50


def lists_of(chosen: StimulusSet, design: Design, catch: Sequence[str]) -> list[list[Row]]:
    """Every second list is the one before it backwards, with each pair's sentences swapped."""
    items, task = [*chosen.items, *chosen.controls], chosen.pool.task
    if (size := len(chosen.items)) < design.parts:
        raise InputError(f"{size} items cannot fill {design.parts} parts; lower `parts`")
    # Dealt out in this order, each part and each side gets its share of each model's favourites.
    items = sorted(shuffled(items, design.seed), key=lambda item: (item.group, item.preferred_by))
    trials = [_trial(task, item.id, item.group, item.sentences, item.prefix) for item in items]
    catches = _catch_trials(task, catch, design, len(trials) // design.parts)
    lists = []
    for number in range(design.list_count // 2):
        own = shuffled(_sides(trials[number % design.parts :: design.parts]), design.seed, number)
        checks = shuffled(_sides(catches), design.seed, number, CATCH)
        count = len(own)
        for n, check in enumerate(checks):
            own.insert(n + round((n + 0.5) * count / len(checks)), check)
        lists += [own, list(map(_mirrored, reversed(own)))]
    return [
        [{"list": number, "trial": n, **trial} for n, trial in enumerate(own, 1)]
        for number, own in enumerate(lists, 1)
    ]


def digest(*key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def shuffled(things: Iterable[T], *key: object) -> list[T]:
    return [thing for _, thing in sorted(enumerate(things), key=lambda e: digest(*key, e[0]))]


def _trial(task: Paradigm, item: str, group: str, texts: Sequence[str], prefix: str | None) -> Row:
    names = ("sentence1", "sentence2") if task == "choice" else ("sentence",)
    row: Row = {"item": item, "group": group, **dict(zip(names, texts, strict=True))}
    if task == "reading":
        return row
    return row | ({"prefix": prefix} if prefix else {}) | {"expected": None}


def _mirrored(trial: Row) -> Row:
    if "sentence1" not in trial:
        return trial
    return trial | {"sentence1": trial["sentence2"], "sentence2": trial["sentence1"]}


def _sides(trials: Sequence[Row]) -> list[Row]:
    return [_mirrored(trial) if n % 2 else trial for n, trial in enumerate(trials)]


def _catch_trials(task: Paradigm, texts: Sequence[str], design: Design, others: int) -> list[Row]:
    if task == "reading":
        if design.catch:
            raise InputError("this set's sentences are only read, so none can catch; drop `catch`")
        return []
    count = min(12, len(texts), max(4, others // 10)) if design.catch is None else design.catch
    if count > len(texts):
        raise InputError(
            f"there are {len(texts)} sentences for {count} catch trials; "
            "lower `catch`, or give more with `catch_file`"
        )
    trials = [_catch(task, n, text, design.seed) for n, text in enumerate(texts, 1)]
    return shuffled(trials, design.seed, CATCH)[:count]


def _catch(task: Paradigm, number: int, text: str, seed: int) -> Row:
    """A sentence against its own words in disorder, or without its last word."""
    sentence, name = Sentence.parse(text), f"{CATCH}{number}"
    if len(set(map(bare, sentence.words))) < _SHORTEST_CATCH:
        raise InputError(f"{text!r} is too short to catch; give {_SHORTEST_CATCH} different words")
    if task == "cloze":
        trial = _trial(task, name, CATCH, [sentence.text], sentence.prefixes()[-2])
        return trial | {"expected": unpunctuated(sentence.words[-1])}
    words = [usual_case(sentence.words[0]), *sentence.words[1:]]
    words = [unpunctuated(word) or word for word in words]
    neighbours = set(pairwise(words))
    orders = (shuffled(words, seed, number, attempt) for attempt in range(_SHUFFLES))
    first, *rest = min(orders, key=lambda order: len(neighbours.intersection(pairwise(order))))
    disorder = Sentence((capitalised(first), *rest), sentence.closing)
    trial = _trial(task, name, CATCH, [sentence.text, disorder.text], None)
    return trial | {"expected": sentence.text}
