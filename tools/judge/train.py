"""Trains the default judge's head on the model-labelled sentences beside this script.

`labelled.tsv` has a grade for each: 2 is fit, 1 borderline and 0 unfit. Those with a seed were
written by the search, and the others by a model, as natural or broken sentences. The grades are
Claude's, given by `rubric.txt`. It prints the AUC on seeds that were left out of the fit.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import save
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from contrasent.core.protocols import DEFAULT_JUDGE, ModelSettings, States
from contrasent.core.sentence import Sentence
from contrasent.models.judge import HEAD_FILE, PROBE, Head, Judge
from contrasent.models.loading import load_models
from contrasent.search.fluency import passage_about

# A little past the middle, where the states tell most. Later blocks need not run at all.
LAYER = 13
WORTH = np.array([0, 0.3, 1])  # by grade


class Row(NamedTuple):
    seed: str
    grade: int
    sentence: Sentence


def labelled() -> list[Row]:
    with Path(__file__).with_name("labelled.tsv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [Row(seed, int(grade), Sentence.parse(text)) for seed, grade, text in rows]


def verdict(features: States, worth: Any) -> States:
    """Each sentence counts as fit by its worth, and as unfit by the rest."""
    twice = np.tile((features - features.mean(0)) / features.std(0), (2, 1))
    model = LogisticRegression(C=0.001, max_iter=200)
    model.fit(twice, np.repeat([1, 0], len(worth)), np.r_[worth, 1 - worth])
    return _unscaled(model, features)


def prospect(judge: Judge, rows: list[Row], layer: int) -> States:
    """A beginning is worth as much as the best sentence that it led to."""
    by_seed, states = defaultdict(list), {}
    worth: dict[tuple[str, str], float] = defaultdict(float)
    for row in rows:
        if row.seed:
            by_seed[row.seed].append(row)
    for seed, own in by_seed.items():
        prefixes = [(prefix, row.grade) for row in own for prefix in row.sentence.prefixes()[1:]]
        (opening,) = judge.speller.starts([passage_about(Sentence.parse(seed))])
        texts = judge.speller.starts([prefix for prefix, _ in prefixes])
        read = judge.reader.states(opening, texts, [layer])
        for (prefix, grade), found in zip(prefixes, read, strict=True):
            states[seed, prefix] = found[0, -1].cpu().numpy()
            worth[seed, prefix] = max(worth[seed, prefix], WORTH[grade])
    features = np.array(list(states.values()))
    scaled = (features - features.mean(0)) / features.std(0)
    return _unscaled(Ridge(1e4).fit(scaled, [worth[key] for key in states]), features)


def held_out_auc(features: States, rows: list[Row]) -> float:
    """Of the search's sentences: the fit against all others."""
    grades, found = np.array([row.grade for row in rows]), np.zeros(len(rows))
    groups = [row.seed or row.sentence.words[0] for row in rows]
    for train, test in GroupKFold(4).split(features, groups=groups):
        head = Head((), verdict(features[train], WORTH[grades[train]]))
        found[test] = head.fitness(features[test])
    searched = np.array([bool(row.seed) for row in rows])
    return float(roc_auc_score(grades[searched] == 2, found[searched]))


def _unscaled(model: Any, features: States) -> States:
    weights = model.coef_.ravel() / features.std(0)
    return np.append(weights, model.intercept_ - weights @ features.mean(0)).astype(np.float32)


def train(judge: Judge) -> None:
    rows, layers = labelled(), (LAYER,)
    features = judge.features([row.sentence for row in rows], layers)
    print(f"AUC on held-out seeds: {held_out_auc(features, rows):.3f}")
    head = {
        "layers": np.array(layers),
        "verdict": verdict(features, WORTH[[row.grade for row in rows]]),
        "prospect": prospect(judge, rows, LAYER),
        "probe": judge.features([PROBE], layers),
    }
    Path(str(HEAD_FILE)).write_bytes(save(head))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    (loaded,) = load_models([ModelSettings(DEFAULT_JUDGE, given.device)])
    train(loaded.judge())
