"""Brain responses: a model earns the correlation between its map's predictions and the data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.materials import Values
from contrasent.core.sentence import Sentence
from contrasent.study.analysis.scores import Scores, numbered

_FEWEST_SENTENCES = 5


def score_responses(
    subjects: Sequence[str],
    sentences: Sequence[Sentence],
    measured: Values,
    predicted: Mapping[str, Mapping[Sentence, Values]],
) -> Scores:
    """`measured` is (rows, responses). A subject's rows for one sentence are averaged."""
    rows = defaultdict(list)
    for row, key in enumerate(zip(subjects, sentences, strict=True)):
        rows[key].append(row)
    subjects, sentences = [subject for subject, _ in rows], [sentence for _, sentence in rows]
    data = np.array([measured[own].mean(0) for own in rows.values()])
    places = {name: np.flatnonzero(np.array(subjects) == name) for name in dict.fromkeys(subjects)}
    for name, own in places.items():
        if len(own) < _FEWEST_SENTENCES:
            raise InputError(
                f"{f'subject {name}' if name else 'the table'} has {len(own)} held-out sentences, "
                f"and a correlation needs {_FEWEST_SENTENCES}; give more"
            )
        data[own] = _standardised(data[own])

    predictions = [np.array([own[s] for s in sentences]) for own in predicted.values()]
    item = numbered(sentences)
    counts, sums = np.bincount(item)[item, None], np.zeros((item.max() + 1, data.shape[1]))
    np.add.at(sums, item, data)
    ceiling = [(sums[item] - data) / np.maximum(1, counts - 1), sums[item] / counts]
    values = np.full((len(predictions) + 2, len(data)), np.nan)
    for own in places.values():
        values[:-2, own] = [_shares(data[own], one[own]) for one in predictions]
        if len(shared := own[counts[own, 0] > 1]) >= _FEWEST_SENTENCES:
            values[-2:, shared] = [_shares(data[shared], one[shared]) for one in ceiling]
    return Scores(list(predicted), values, subjects, sentences, [""] * len(data))


def _standardised(values: Values) -> Values:
    spread = values.std(0)
    return np.asarray((values - values.mean(0)) / np.where(spread > 0, spread, np.inf))


def _shares(x: Values, y: Values) -> Values:
    """For each sentence, the jackknife's pseudo-value of Pearson's r, over the responses.

    Their mean is r, and they vary as much as r would with other sentences, so they serve as
    trials do.
    """
    x, y, others = _standardised(x), _standardised(y), len(x) - 1
    # Over the other sentences, each about their own mean
    xy, xx, yy = ((a * b).sum(0) - a * b * len(x) / others for a, b in ((x, y), (x, x), (y, y)))
    without = xy / np.sqrt(np.where(xx * yy > 1e-9, xx * yy, np.inf))
    return np.asarray(((x * y).mean(0) + others * (without.mean(0) - without)).mean(1))
