"""From what people did to scores: which trials count, and what each model earns on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contrasent.core.columns import CATCH, CONTROL
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.sentence import Sentence
from contrasent.io.ratings import RIGHT
from contrasent.io.tables import listed
from contrasent.io.text import File, Layout
from contrasent.io.trials import Columns, Trial, read_trials
from contrasent.study.answers import first_word
from contrasent.study.documents import Manifest
from contrasent.study.findings import Exclusion
from contrasent.study.roles import Roles
from contrasent.study.significance import Scores, numbered

_STATUSES = ("", "finished", "unfinished", "excluded")
_TIE = 1e-9
_FEWEST_SENTENCES = 5


def trials_in(
    files: Sequence[File], columns: Columns, layout: Layout, manifest: Manifest | None
) -> tuple[list[Trial], Roles, list[str]]:
    """With what the set knows of them, and warnings."""
    items = manifest.set.pool.candidates if manifest else []
    shown = {text for item in items for text in (*item.sentences, item.prefix) if text}
    read = {file: read_trials(file, columns, layout, shown) for file in files}
    trials = [trial for own, _ in read.values() for trial in own]
    for file, (own, _) in read.items():
        a, b = trials[0], own[0]
        if len({(one.is_choice, one.is_rating, frozenset(one.log_probs)) for one in (a, b)}) > 1:
            raise InputError(f"{files[0]} and {file} differ in task or models; analyse each apart")
        if len(files) > 1 and b.share:
            raise InputError(f"{file} holds norms, whose shares add to no others; give it alone")
    warnings = [warning for _, own in read.values() for warning in own]
    in_files = Counter(name for own, _ in read.values() for name in {t.subject for t in own})
    for name, count in in_files.items():
        if count > 1:
            warnings.append(f"subject {name} is in {count} files, which count as one person's")
    if count := sum(trial.answer == "None" for trial in trials):
        warnings.append(
            f"'None' was taken as a word ({count} times); if it is no answer, empty its cells"
        )
    if others := sorted({trial.status for trial in trials}.difference(_STATUSES)):
        warnings.append(
            f"only a subject_status of unfinished or excluded leaves anyone out, and not "
            f"{listed(others)}"
        )
    roles = Roles(manifest, singly=trials[0].is_rating)
    return roles.assigned(trials) if manifest else trials, roles, warnings


def attended(trials: Sequence[Trial], min_catch: float) -> tuple[list[Trial], dict[str, Any]]:
    """The trials that count, and the fields of a document that account for the others."""
    by_lab = dict.fromkeys(trial.subject for trial in trials if trial.status == "excluded")
    gone = dict.fromkeys(t.subject for t in trials if t.status in ("unfinished", "excluded"))
    if not (trials := [trial for trial in trials if trial.subject not in gone]):
        raise InputError(
            f"nobody has finished: by their subject_status, {len(gone) - len(by_lab)} are "
            f"unfinished and {len(by_lab)} excluded; wait for more answers"
        )
    right = defaultdict(list)
    for trial in trials:
        if trial.group == CATCH and trial.share is None:
            right[trial.subject].append(_is_right(trial))
    failed = {subject: fmean(own) for subject, own in right.items() if fmean(own) < min_catch}
    rest = [trial for trial in trials if trial.group != CATCH and trial.subject not in failed]
    if not (answered := [trial for trial in rest if trial.answer]):
        check = "check which values choose each sentence, or " * trials[0].is_choice
        raise InputError(
            f"all {len(failed)} subjects failed the catch trials; {check}lower `min_catch`"
            if failed and not rest
            else "no trial has an answer; check which column holds them"
        )
    return answered, {
        "hosted": all(trial.status == "finished" for trial in trials),
        "catch_trials": max(map(len, right.values()), default=0),
        "excluded": [Exclusion(subject=name, catch_accuracy=own) for name, own in failed.items()],
        "unfinished": [name for name in gone if name not in by_lab],
        "excluded_by_lab": list(by_lab),
        "unanswered": len(rest) - len(answered),
    }


def _is_right(trial: Trial) -> bool:
    if not trial.expected:
        raise InputError(
            f"{trial.shown[0][:60]!r} is a catch trial; give its answer in a column "
            "'expected', or the export's manifest.json as `set`"
        )
    if trial.is_rating:
        least, most = RIGHT[trial.expected]
        return least <= float(trial.answer or 0) <= most
    given, wanted = ((first_word(a) or a).casefold() for a in (trial.answer, trial.expected))
    return given == wanted


def is_control(trial: Trial) -> bool:
    return trial.group == CONTROL


def agreement(preferences: ArrayLike, choices: ArrayLike) -> Values:
    """Of their signs. No preference earns a half, as a guess would."""
    product = np.multiply(preferences, choices)
    return np.where(np.abs(product) < _TIE, 0.5, product > 0)


def score_choices(trials: Sequence[Trial], preferences: Mapping[str, Sequence[float]]) -> Scores:
    """A model is right where it prefers the sentence that the subject chose.

    `preferences` has each model's log-probability of the first sentence less the second's.
    """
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


def score_responses(
    subjects: Sequence[str],
    sentences: Sequence[Sentence],
    measured: Values,
    predicted: Mapping[str, Mapping[Sentence, Values]],
) -> Scores:
    """A model earns the correlation between its map's predictions and the brain's responses.

    `measured` is (rows, responses). A subject's rows for one sentence are averaged.
    """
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
