"""Fitting a response map by ridge regression, and testing it by nested cross-validation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from contrasent.core.errors import InputError
from contrasent.core.files import ResponseMap, Values, fingerprint
from contrasent.core.limits import NEAR_TIE
from contrasent.core.protocols import ModelInfo, Pooling, States
from contrasent.io.lists import Responses
from contrasent.study.reports import LayerFit, ResponseFit

_PENALTIES = np.logspace(-1, 7, 17)
_FEWEST_SENTENCES = 10


class Fit(NamedTuple):
    map: ResponseMap
    responses: list[ResponseFit]
    layers: list[LayerFit]


def distinct_sentences(measured: Responses, folds: int) -> Responses:
    """With the responses to copies averaged: a copy in another fold would not be held out."""
    rows = defaultdict(list)
    for row, sentence in enumerate(measured.sentences):
        rows[sentence].append(row)
    if len(rows) < max(folds, _FEWEST_SENTENCES):
        raise InputError(
            f"the table has {len(rows)} distinct sentences; a map needs at least "
            f"{_FEWEST_SENTENCES}, and one for each fold, and hundreds to be of use"
        )
    values = np.array([measured.values[copies].mean(0) for copies in rows.values()])
    return replace(measured, sentences=list(rows), values=values, subjects=())


def require_usable_unit(measured: Responses) -> None:
    for name, spread in zip(measured.names, measured.values.std(0), strict=True):
        if spread < 100 * NEAR_TIE:
            raise InputError(
                f"the response {name!r} has an SD of {spread:.2g}, and a search takes scores "
                f"within {NEAR_TIE:g} for equal; give it in a smaller unit, or as z-scores"
            )


def fit_map(
    model: ModelInfo,
    layers: Sequence[int],
    pooling: Pooling,
    states: States,
    measured: Responses,
    folds: int,
    seed: int,
) -> Fit:
    """`states` is (sentences, layers, units)."""
    values, names = measured.values, tuple(measured.names)

    def fit_layers(rows: Sequence[int] | slice) -> tuple[list[ResponseMap], int]:
        """Each layer's map, and the place of the one with the least leave-one-out error."""
        maps, errors = [], []
        for place, layer in enumerate(layers):
            *tensors, error = _ridge(states[rows, place], values[rows])
            about = (model.name, model.revision, model.family, layer, pooling, names)
            centre, weights, means = (tensor.astype(np.float32) for tensor in tensors)
            maps.append(ResponseMap(*about, centre, weights, means))
            errors.append(error.mean())
        return maps, int(np.argmin(errors))

    def correlations(predicted: Values) -> list[ResponseFit]:
        """Pearson's r of each response, and 0 where either side is constant."""
        a, b = predicted - predicted.mean(0), values - values.mean(0)
        lengths = np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0)
        found = (a * b).sum(0) / np.where(lengths > 0, lengths, np.inf)
        return [ResponseFit(name=name, r=r) for name, r in zip(names, found.tolist(), strict=True)]

    by_layer = np.empty((len(layers), *values.shape))
    by_choice = np.empty(values.shape)
    for fitted, held_out in KFold(folds, shuffle=True, random_state=seed).split(values):
        maps, best = fit_layers(fitted)
        for place, found in enumerate(maps):
            by_layer[place, held_out] = found.predict(states[held_out, place])
        by_choice[held_out] = by_layer[best, held_out]

    maps, best = fit_layers(slice(None))
    fits = zip(layers, map(correlations, by_layer), strict=True)
    fitted_on = tuple(sorted(map(fingerprint, measured.sentences)))
    saved = replace(maps[best], fitted_on=fitted_on, start=model.start)
    return Fit(saved, correlations(by_choice), [LayerFit(layer=n, responses=r) for n, r in fits])


def _ridge(states: States, values: Values) -> tuple[Values, Values, Values, Values]:
    """The centre, weights and means of a map, and each response's leave-one-out error.

    Units and responses are standardised, and each response has its own penalty.
    """
    units, responses = StandardScaler(), StandardScaler()
    ridge = RidgeCV(_PENALTIES, alpha_per_target=True).fit(
        units.fit_transform(states.astype(np.float64)), responses.fit_transform(values)
    )
    weights = np.atleast_2d(ridge.coef_).T * responses.scale_ / units.scale_[:, None]
    return units.mean_, weights, responses.mean_, -np.atleast_1d(ridge.best_score_)
