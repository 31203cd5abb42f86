"""What each model earns on cloze answers, once it is calibrated, and what any model could earn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contrasent.api.lab import Lab
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.core.wordlist import in_general
from contrasent.io.trials import Trial
from contrasent.study.answers import Cleaned, cleaned
from contrasent.study.readings import read_completions
from contrasent.study.reports import Calibration, Change, OutOfVocabulary
from contrasent.study.significance import FEWEST, Scores, numbered
from contrasent.study.trials import is_control

Numbers = NDArray[np.intp]

TEMPERATURES = tuple(2 ** (step / 16) for step in range(-16, 33))  # from 0.5 to 4
_PLAIN = TEMPERATURES.index(1)
_DISCOUNTS, _PRIORS = (0, 0.25, 0.5, 0.75), (0.5, 2, 8, 32, 128, 512)


@dataclass(frozen=True, eq=False)
class ClozeScores:
    """`words` has what was scored for each of the `trials` given, and `scored` says if it was."""

    scores: Scores
    words: list[str]
    scored: list[bool]
    calibration: list[Calibration]
    changes: list[Change]
    outside: OutOfVocabulary


def score_cloze(trials: Sequence[Trial], models: Sequence[str], lab: Lab) -> ClozeScores:
    """A model earns the log-probability of the word. What one cannot spell counts for none."""
    typed = [(trial.shown[0], trial.answer) for trial in trials]
    clean = cleaned(typed)
    keys = [(prefix, clean[prefix, answer].word) for prefix, answer in typed]
    asked = [key for key in dict.fromkeys(keys) if key[1]]
    read = np.array(list(read_completions(lab, models, asked, TEMPERATURES)) if asked else [])
    places = {key: n for n, key in enumerate(asked) if not np.isnan(read[:, n]).any()}
    scored = [key in places for key in keys]
    inside = [trial for trial, is_scored in zip(trials, scored, strict=True) if is_scored]
    if all(map(is_control, inside)) and not (inside and all(map(is_control, trials))):
        raise InputError("no answer is a word that every model spells; check their column")
    cell = np.array([places[key] for key in keys if key in places])
    prefixes, counts = [trial.shown[0] for trial in inside], _counts(inside)
    item, counted = numbered(prefixes), ~np.array(list(map(is_control, inside)))
    shares = np.array([trial.share or 1 for trial in inside])
    weights = shares / np.bincount(item, shares)[item] if inside[0].share else shares

    values, calibration = [], []
    for model, own in zip(models, read, strict=True):
        held_out, overall = _temperatures(own, cell, item, weights * counted)
        values.append(own[cell, held_out[item]].astype(np.float64))
        gain = np.average(values[-1] - own[cell, _PLAIN], weights=weights * counted + 1e-12)
        calibration.append(Calibration(model=model, temperature=TEMPERATURES[overall], gain=gain))
    subjects = [trial.subject for trial in inside]
    if counts is not None:
        prior = _prior([asked[n][1].lower() for n in cell], counts, cell, item)
        values += _ceiling(counts, cell, item, subjects, prior)
    groups, norms = [trial.group for trial in inside], shares if inside[0].share else None
    scores = Scores(models, np.array(values), subjects, prefixes, groups, False, norms)
    outside = _outside(trials, keys, scored)
    words = [word for _, word in keys]
    return ClozeScores(scores, words, scored, calibration, _changes(typed, clean), outside)


def _temperatures(
    log_probs: Values, cell: Numbers, item: Numbers, weights: Values
) -> tuple[Numbers, int]:
    """Their places: for each item the best on all the others, and the best on all.

    `log_probs` is (cells, temperatures), and the next three have a value for each trial.
    """
    sums = np.array([np.bincount(item, weights * at[cell]) for at in log_probs.T]).T
    if len(set(item[weights > 0])) < FEWEST:  # which can make no winner
        return np.full(len(sums), _PLAIN), _PLAIN
    return (sums.sum(0) - sums).argmax(1), int(sums.sum(0).argmax())


def _counts(trials: Sequence[Trial]) -> Values | None:
    """How many people each row stands for, if that can be told.

    In norms that list every answer, most items have one that a single person gave.
    """
    if trials[0].share is None:
        return np.ones(len(trials))
    by_item = defaultdict(list)
    for trial in trials:
        by_item[trial.shown].append(trial.share or 0)
    one, total = (np.median(list(map(of, by_item.values()))) for of in (min, sum))
    if not (one == 1 or 0.97 <= total <= 1.1 or 97 <= total <= 110):
        return None
    return np.array([max(1.0, round((trial.share or 0) / one)) for trial in trials])


def _prior(words: Sequence[str], counts: Values, cell: Numbers, item: Numbers) -> Values:
    """Each word's chance out of context: half among the other items' answers, half in English."""
    word = numbered(words)
    elsewhere = np.bincount(word, counts)[word] - np.bincount(cell, counts)[cell]
    others = np.maximum(1, counts.sum() - np.bincount(item, counts)[item])
    return np.asarray((elsewhere / others + list(map(in_general, words))) / 2)


def _ceiling(
    counts: Values, cell: Numbers, item: Numbers, subjects: Sequence[str], prior: Values
) -> list[Values]:
    """The word's share of the item's answers, without the subject's and with.

    A word that nobody else gave must have some chance. So the others' counts are discounted and
    mixed with the `prior`, as in a Pitman-Yor process, whose two constants are fitted.
    """
    of_word, of_item = np.bincount(cell, counts)[cell], np.bincount(item, counts)[item]
    own_word: Any = 1
    own_item: Any = 1
    first = np.zeros(len(cell))
    first[np.unique(cell, return_index=True)[1]] = 1
    lost = 1.0 * (of_word == 1)  # the kinds of word that only this subject gave
    if subjects[0]:
        voter, vote = (numbered(list(zip(subjects, of, strict=True))) for of in (item, cell))
        own_word, own_item = np.bincount(vote, counts)[vote], np.bincount(voter, counts)[voter]
        lost = np.bincount(voter, first * (of_word == own_word))[voter]
    if (alone := of_item == own_item).all():
        return []
    kinds, others = np.bincount(item, first)[item] - lost, of_word - own_word

    def lower(discount: float, strength: float) -> Values:
        mass = np.maximum(others - discount, 0) + (strength + discount * kinds) * prior
        return np.asarray(np.log(mass / (of_item - own_item + strength)))

    fits = (lower(*constants) for constants in product(_DISCOUNTS, _PRIORS))
    bounds = max(fits, key=lambda values: values @ counts), np.log(of_word / of_item)
    return [np.where(alone, np.nan, bound) for bound in bounds]


def _outside(
    trials: Sequence[Trial], keys: Sequence[tuple[str, str]], scored: Sequence[bool]
) -> OutOfVocabulary:
    rows = zip(trials, keys, scored, strict=True)
    left = [(word or trial.answer, trial.share or 1) for trial, (_, word), ok in rows if not ok]
    share = sum(size for _, size in left) / sum(trial.share or 1 for trial in trials)
    words = Counter(word for word, _ in left)
    return OutOfVocabulary(answers=len(left), share=share, words=dict(words.most_common()))


def _changes(
    typed: Sequence[tuple[str, str]], clean: dict[tuple[str, str], Cleaned]
) -> list[Change]:
    counts = Counter((key[1], clean[key]) for key in typed if clean[key].rules)
    return [
        Change(typed=answer, word=word, rules=list(rules), answers=count)
        for (answer, (word, rules)), count in counts.most_common()
    ]
