"""Results, sets and tables for the tests of a study."""

import csv
import functools

import numpy as np

from contrasent.core.protocols import LEFT_TO_RIGHT
from contrasent.core.wordlist import words_by_frequency
from contrasent.study.documents import Item, Pool, SelectionSettings
from contrasent.study.selection import select
from tests.support.fakes import in_process, pairs_for

LOOSE = {"length_tolerance": 99, "frequency_tolerance": 99, "fluency_tolerance": 99}


def sentence(number, length=6):
    """No two share a word."""
    words = [word for word in words_by_frequency()[300:6000] if word.islower()]
    return " ".join(words[12 * number : 12 * number + length]).capitalize() + "."


def item(number, group="a vs b", controversy=1.0, length=6, **fields):
    fields = {"sentences": [sentence(number, length)], "loss": 4.0, **fields}
    controversy = None if group == "control" else controversy
    return Item(id=f"i{number}", group=group, controversy=controversy, **fields)


def pair(number, group="a vs b", **fields):
    sentences = [sentence(2 * number), sentence(2 * number + 1)]
    return item(number, group, **{"sentences": sentences, **fields})


def pool_of(items, task="reading"):
    about = {"models": ["a", "b"], "readout": LEFT_TO_RIGHT, "judge": "j", "sources": []}
    return Pool(task=task, candidates=items, **about)


def chosen(items, count, task="reading", vetoed=(), kept=(), **settings):
    settings = SelectionSettings(items=count, **{"controls": 0, **LOOSE, **settings})
    return select(pool_of(items, task), settings, vetoed, kept)


def whole_set(items, task):
    controls = sum(one.group == "control" for one in items)
    return chosen(items, len(items) - controls, task, controls=controls, balance=False)


@functools.cache
def triplets():
    """Of three hash models."""
    seeds = [sentence(n, 6 + n % 2) for n in range(10)]
    return in_process(pairs_for(*seeds, models=["a", "b", "c"], max_evaluations=60))


def saved(document, path):
    path.write_text(document.model_dump_json())
    return path


def table(path, header, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *np.array(rows, dtype=object).tolist()])
    return path
