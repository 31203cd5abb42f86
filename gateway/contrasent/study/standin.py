"""The judge as a stand-in for people, to foresee which cloze trials will tell models apart.

A divergence says only that two models differ. People often side with neither, and the judge's own
next words show where they will not. The constants were chosen on de Varda et al.'s answers.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import jensenshannon

from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.protocols import LogProbs, normalized
from contrasent.core.vocabulary import Vocabulary, most_frequent
from contrasent.study.readings import read_next_words

Pair = tuple[str, str]

WORDS = 20_000  # they cover 95% of people's answers
_TEMPERATURE = 0.8
_LEAST_REST = 1e-4
_PREFIXES_FITTED = 200
_PREFIXES_AT_ONCE = 1000  # bounds the memory of their distributions


def widened(vocabulary: Vocabulary, models: Sequence[str]) -> Vocabulary:
    """One that the user chose stays, and so does any that a plug-in must know."""
    is_usual = vocabulary == most_frequent() and not any(":" in model for model in models)
    return most_frequent(WORDS) if is_usual else vocabulary


def with_rest(log_probs: LogProbs) -> LogProbs:
    """All the probability outside the vocabulary becomes one more word."""
    rest = np.maximum(1 - np.exp(log_probs).sum(1, keepdims=True), _LEAST_REST)
    return normalized(np.hstack([log_probs, np.log(rest)]))


def calibrated(log_probs: LogProbs, chances: LogProbs) -> LogProbs:
    """At the temperature that best fits these chances, as `analyze` would fit it to people."""
    some = slice(None, None, -(-len(chances) // _PREFIXES_FITTED))

    def loss(temperature: float) -> float:
        return -float((chances[some] * normalized(log_probs[some] / np.float32(temperature))).sum())

    best = minimize_scalar(loss, bounds=(0.5, 4), options={"xatol": 0.01}).x
    return normalized(log_probs / np.float32(best))


def expected_scores(stand_in: LogProbs, models: Sequence[LogProbs]) -> list[Values]:
    """For each model and prefix: its mean log-probability of the stand-in's words."""
    own = with_rest(stand_in)
    plain, chances = np.exp(own), np.exp(normalized(own / np.float32(_TEMPERATURE)))
    fitted = (calibrated(with_rest(model), plain) for model in models)
    return [(chances * model).sum(1, dtype=np.float64) for model in fitted]


def worth_of(
    lab: Lab, models: Sequence[str], judge: str | None, prefixes: Sequence[str], words: Vocabulary
) -> Mapping[Pair, Mapping[str, float]]:
    """Of each prefix to each pair: the lead that the judge expects either to have, or their JSD."""
    if judge in models:
        raise InputError(
            f"the judge, {judge}, is one of the models, and would choose trials that it wins; "
            'name another `judge`, or do without by `judge="none"`'
        )
    found: dict[Pair, dict[str, float]] = {pair: {} for pair in combinations(sorted(models), 2)}
    for start in range(0, len(prefixes), _PREFIXES_AT_ONCE):
        some, names = prefixes[start : start + _PREFIXES_AT_ONCE], [*models, *filter(None, [judge])]
        read = dict(zip(names, read_next_words(lab, names, some, words), strict=True))
        if judge is not None:
            scores = expected_scores(read.pop(judge), list(read.values()))
            own = dict(zip(models, scores, strict=True))
            values = [np.abs(own[a] - own[b]) for a, b in found]
        else:
            own = {name: np.exp(with_rest(one), dtype=np.float64) for name, one in read.items()}
            values = [np.square(jensenshannon(own[a], own[b], axis=1)) for a, b in found]
        for by_prefix, row in zip(found.values(), values, strict=True):
            by_prefix.update(zip(some, np.nan_to_num(row).tolist(), strict=True))
    return found
