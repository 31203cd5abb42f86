"""From scores to intervals, tests and a winner. It is the same for every kind of response."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any

import numpy as np

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.study import reports, significance
from contrasent.study.reports import Analysis, AnalysisSettings, Interval, Metric, SubjectScores
from contrasent.study.roles import Roles, Shown
from contrasent.study.significance import DECIMALS, FEWEST, Leads, Scores, corrected


def analyse(every: Scores, measure: Metric, settings: AnalysisSettings, **fields: Any) -> Analysis:
    """Controls have their own row among the groups, and no part in the rest."""
    scores = every.among([group != CONTROL for group in every.groups])
    counts = Counter(every.subjects)
    # Somebody who gave up early may have met nothing else.
    fewest = significance.enough(list(counts.values()))
    stayed = {name for name, count in counts.items() if count >= fewest}
    if idle := sorted(stayed.difference(scores.subjects)):
        raise InputError(
            f"subject {idle[0]} answered only controls; if the group is of people and not of "
            "items, rename that column, or name another with `group_column`"
        )
    scores = _best_first(scores)
    names, count = scores.models, len(scores.models)
    means = scores.means()
    resampled = scores.resampled(settings.resamples, np.random.default_rng(settings.seed))

    leads = scores.leads(*significance.pairs_of(count).tolist())
    are_norms = scores.shares is not None
    comparisons = list(_comparisons(names, leads, are_norms))
    wins = bool(significance.winners(leads.mean, leads.p, settings.alpha, count)[0])
    over_items = bool(significance.winners(leads.mean, leads.p_items, settings.alpha, count)[0])
    level = [one.models[1] for one in comparisons[: count - 1] if one.q >= settings.alpha]
    verdict = f"{names[0]} wins." if wins else _no_winner(scores, level, over_items)

    rows = count if np.isnan(means[count:]).any() else len(means)  # with a ceiling, if known
    intervals = list(map(interval_of, means[:rows], resampled[:rows]))
    ceiling, against = None, [None] * count
    if rows > count:
        ceiling = reports.Ceiling(lower=intervals[count], upper=intervals[count + 1])
        shared = scores.among((~np.isnan(scores.values[count])).tolist())
        against = corrected(shared.leads(range(count), [count] * count).p).tolist()
        if (against[0] or 0) < settings.alpha and means[0] < ceiling.lower.value:
            verdict += " Every model falls short of the noise ceiling."
    shares = significance.best_shares(resampled[:count].T)
    models = [
        reports.ModelScore(**dict(interval), model=name, best_share=share, q_against_ceiling=q)
        for name, interval, share, q in zip(names, intervals[:count], shares, against, strict=True)
    ]
    return Analysis(
        measure=measure,
        verdict=verdict,
        winner=names[0] if wins else None,
        generalises=wins,
        models=models,
        ceiling=ceiling,
        comparisons=comparisons,
        subjects=None if are_norms else scores.shape[0],
        items=scores.shape[1],
        trials=len(scores.subjects),
        groups=list(_groups(every)),
        by_subject=[] if are_norms else list(_subjects(scores)),
        settings=settings,
        **fields,
    )


def by_item(every: Scores, shown: Sequence[Shown], roles: Roles) -> dict[str, Any]:
    """The fields of an analysis that need the set. `shown` has what each trial showed."""
    counted = [group != CONTROL for group in every.groups]
    scores, shown = every.among(counted), list(compress(shown, counted))
    conditions = []
    for column, level, chosen in roles.conditions(shown):
        own = scores.among(chosen)
        means = dict(zip(own.models, own.means(), strict=False))
        about = {"column": column, "level": level, "items": own.shape[1], "scores": means}
        conditions.append(reports.ConditionScores.model_validate(about))
    return {"conditions": conditions, "in_set": roles.count_chosen(shown)}


def _best_first(scores: Scores) -> Scores:
    count = len(scores.models)
    order = np.argsort(-scores.means()[:count].round(DECIMALS), kind="stable")
    values = np.concatenate([scores.values[order], scores.values[count:]])
    return replace(scores, models=[scores.models[n] for n in order], values=values)


def interval_of(value: float, resampled: Values) -> Interval:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Interval(value=value, low=low, high=high)


def _comparisons(
    names: Sequence[str], leads: Leads, are_norms: bool
) -> Iterator[reports.Comparison]:
    pairs = zip(combinations(names, 2), corrected(leads.p), *leads, strict=True)
    for models, q, mean, margin, p, p_subjects, p_items in pairs:
        interval = {"value": mean, "low": mean - margin, "high": mean + margin}
        tests = {
            "p": p,
            "p_subjects": None if are_norms else p_subjects,
            "p_items": p_items,
            "q": q,
        }
        yield reports.Comparison(models=models, **interval, **tests)


def _subjects(scores: Scores) -> Iterator[SubjectScores]:
    for subject, own in zip(dict.fromkeys(scores.subjects), scores.by_subject().T, strict=True):
        yield SubjectScores(subject=subject, scores=dict(zip(scores.models, own, strict=False)))


def _groups(scores: Scores) -> Iterator[reports.GroupScores]:
    groups = sorted(set(scores.groups))
    for group in groups if len(groups) > 1 else ():
        own = scores.among([one == group for one in scores.groups])
        means = dict(zip(own.models, own.means(), strict=False))
        yield reports.GroupScores(group=group, items=own.shape[1], scores=means)


def _no_winner(scores: Scores, level: Sequence[str], over_items: bool) -> str:
    """`level` has the models that the best does not beat."""
    best, (subjects, items) = scores.models[0], scores.shape
    if not level:
        return f"{best} has no rival here."
    said = f"No winner: the data do not tell {best} from {' or '.join(level)}."
    if scores.shares is not None:
        return said + f" That takes at least {FEWEST} items." * (items < FEWEST)
    if min(subjects, items) < FEWEST:
        said += f" That takes at least {FEWEST} subjects and {FEWEST} items."
        if over_items:
            said += f" For the subjects here, though maybe not for others, {best} is the best."
    return said
