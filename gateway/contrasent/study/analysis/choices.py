"""Forced choices: a model is right where it prefers the sentence that the subject chose."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from contrasent.core.materials import Values
from contrasent.io.trials import Trial
from contrasent.study.analysis.scores import Scores, numbered

_TIE = 1e-9


def agreement(preferences: ArrayLike, choices: ArrayLike) -> Values:
    """Of their signs. No preference earns a half, as a guess would."""
    product = np.multiply(preferences, choices)
    return np.where(np.abs(product) < _TIE, 0.5, product > 0)


def score_choices(trials: Sequence[Trial], preferences: Mapping[str, Sequence[float]]) -> Scores:
    """`preferences` has each model's log-probability of the first sentence less the second's."""
    choices = np.array([1 if trial.answer == "1" else -1 for trial in trials])
    items = [tuple(sorted(trial.shown)) for trial in trials]
    subjects = [trial.subject for trial in trials]
    sides = np.array([1 if t.shown == item else -1 for t, item in zip(trials, items, strict=True)])

    # A subject who saw an item twice still has one vote.
    item, voter = numbered(items), numbered(list(zip(subjects, items, strict=True)))
    repeats = np.bincount(voter)[voter]
    votes = choices * sides / repeats
    majority, own = np.bincount(item, votes)[item], np.bincount(voter, votes)[voter]
    alone = np.bincount(item)[item] == repeats
    lower = np.where(alone, np.nan, agreement(majority - own, votes))
    ceiling = [] if alone.all() else [lower, agreement(majority, votes)]

    rows = [*(agreement(values, choices) for values in preferences.values()), *ceiling]
    return Scores(list(preferences), np.array(rows), subjects, items, [t.group for t in trials])
