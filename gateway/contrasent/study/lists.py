"""An experiment's counterbalanced lists of trials, and what a participant may see of them.

Draws come from hashes, so that a manifest gives the same lists under any version of NumPy.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self, TypeVar

from contrasent.core.columns import CATCH, Cell, labelled
from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, bare, capitalised, unpunctuated
from contrasent.core.wordlist import usual_case
from contrasent.documents import Row
from contrasent.study.design import SHOWN, Design, Task
from contrasent.study.documents import Item, Manifest, StimulusSet
from contrasent.study.wording import INSTRUCTIONS, practice_of

T = TypeVar("T")

_SHORTEST_CATCH = 5
_SHUFFLES = 50


@dataclass(frozen=True)
class _Trial:
    """`expected` and each column have a value a sentence. Of a pair, the first is rated."""

    item: str
    group: str
    sentences: Sequence[str]
    prefix: str | None = None
    expected: Sequence[str | None] = (None,)
    columns: Mapping[str, Sequence[Cell]] = field(default_factory=dict)

    def mirrored(self) -> Self:
        sentences, expected = self.sentences[::-1], self.expected[::-1]
        columns = {name: cells[::-1] for name, cells in self.columns.items()}
        return replace(self, sentences=sentences, expected=expected, columns=columns)

    def row(self, task: Task, names: Sequence[str]) -> Row:
        texts = SHOWN[task] if task == "choice" else ("sentence",)
        row: Row = {"item": self.item, "group": self.group}
        row |= zip(texts, self.sentences, strict=False)
        row |= {"prefix": self.prefix} if task == "cloze" else {}
        row |= {} if task == "reading" else {"expected": self.expected[0]}
        return row | labelled({n: cells[: len(texts)] for n, cells in self.columns.items()}, names)


def lists_of(chosen: StimulusSet, design: Design, catch: Sequence[str]) -> list[list[Row]]:
    """Every second list is the one before it backwards, with each pair's sentences swapped."""
    items = [*chosen.items, *chosen.controls]
    task: Task = "rating" if design.rating else chosen.pool.task
    if (size := len(chosen.items)) < design.parts:
        raise InputError(f"{size} items cannot fill {design.parts} parts; lower `parts`")
    # Dealt out in this order, each part and each side gets its share of each model's favourites.
    items = sorted(shuffled(items, design.seed), key=lambda item: (item.group, item.preferred_by))
    trials = [_trial(task, item) for item in items]
    catches = _catch_trials(task, catch, design, len(trials) // design.parts)
    lists = []
    for number in range(design.list_count // 2):
        own = shuffled(_sides(trials[number % design.parts :: design.parts]), design.seed, number)
        checks = shuffled(_sides(catches), design.seed, number, CATCH)
        count = len(own)
        for n, check in enumerate(checks):
            own.insert(n + round((n + 0.5) * count / len(checks)), check)
        lists += [own, [trial.mirrored() for trial in reversed(own)]]
    names = chosen.column_names()
    return [
        [{"list": number, "trial": n, **trial.row(task, names)} for n, trial in enumerate(own, 1)]
        for number, own in enumerate(lists, 1)
    ]


def shown_of(row: Row, task: Task) -> Row:
    """Nothing in it tells a model's preference, a catch trial or the rest of a cloze sentence."""
    return {name: row[name] for name in ("trial", *SHOWN[task])}


def study_of(manifest: Manifest) -> dict[str, Any]:
    """What a participant sees before the trials."""
    task, wording = manifest.task, manifest.wording
    if task == "reading":
        raise InputError("this set's sentences have no prefix to cut at; ask for their `rating`")
    return {
        "task": task,
        "consent": wording.consent.strip(),
        "instructions": wording.instructions.strip() or INSTRUCTIONS[task],
        "practice": practice_of(wording.practice, task),
    }


def digest(*key: object) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()


def shuffled(things: Iterable[T], *key: object) -> list[T]:
    return [thing for _, thing in sorted(enumerate(things), key=lambda e: digest(*key, e[0]))]


def _trial(task: Task, item: Item) -> _Trial:
    trial = _Trial(item.id, item.group, item.sentences, item.prefix, columns=item.columns or {})
    # With one model's favourite always first, taking turns gives each list half of them.
    is_turned = task == "rating" and item.preferred_by != sorted(item.preferred_by)
    return trial.mirrored() if is_turned else trial


def _sides(trials: Sequence[_Trial]) -> list[_Trial]:
    return [trial.mirrored() if n % 2 else trial for n, trial in enumerate(trials)]


def _catch_trials(task: Task, texts: Sequence[str], design: Design, others: int) -> list[_Trial]:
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


def _catch(task: Task, number: int, text: str, seed: int) -> _Trial:
    """A sentence against its own words in disorder, or without its last word."""
    sentence, name = Sentence.parse(text), f"{CATCH}{number}"
    if len(set(map(bare, sentence.words))) < _SHORTEST_CATCH:
        raise InputError(f"{text!r} is too short to catch; give {_SHORTEST_CATCH} different words")
    if task == "cloze":
        last = unpunctuated(sentence.words[-1])
        return _Trial(name, CATCH, [sentence.text], sentence.prefixes()[-2], [last])
    words = [usual_case(sentence.words[0]), *sentence.words[1:]]
    words = [unpunctuated(word) or word for word in words]
    neighbours = set(pairwise(words))
    orders = (shuffled(words, seed, number, attempt) for attempt in range(_SHUFFLES))
    first, *rest = min(orders, key=lambda order: len(neighbours.intersection(pairwise(order))))
    disorder = Sentence((capitalised(first), *rest), sentence.closing)
    expected = ["high", "low"] if task == "rating" else [sentence.text]
    return _Trial(name, CATCH, [sentence.text, disorder.text], expected=expected)
