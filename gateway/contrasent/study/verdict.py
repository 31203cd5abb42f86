"""From scores to intervals, tests and a winner. It is the same for every kind of response."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.files import Values
from contrasent.study.reports import (
    Analysis,
    AnalysisSettings,
    Ceiling,
    Comparison,
    GroupScores,
    Interval,
    Metric,
    ModelScore,
    SubjectScores,
)
from contrasent.study.significance import (
    DECIMALS,
    FEWEST,
    Scores,
    best_shares,
    corrected,
    enough,
    pairs_of,
    winners,
)


def analyse(every: Scores, measure: Metric, settings: AnalysisSettings) -> Analysis:
    """Controls have their own row among the groups, and no part in the rest."""
    scores = every.among([group != CONTROL for group in every.groups])
    counts = Counter(every.subjects)
    # Somebody who gave up early may have met nothing else.
    fewest = enough(list(counts.values()))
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

    first, second = pairs_of(count).tolist()
    leads = scores.leads(first, second)
    q = corrected(leads.p)
    comparisons = [
        Comparison(
            value=leads.mean[pair],
            low=leads.mean[pair] - leads.margin[pair],
            high=leads.mean[pair] + leads.margin[pair],
            models=(names[a], names[b]),
            p=leads.p[pair],
            p_subjects=leads.p_subjects[pair],
            p_items=leads.p_items[pair],
            q=q[pair],
        )
        for pair, (a, b) in enumerate(zip(first, second, strict=True))
    ]
    wins = bool(winners(leads.mean, leads.p, settings.alpha, count)[0])
    over_items = bool(winners(leads.mean, leads.p_items, settings.alpha, count)[0])
    level = [one.models[1] for one in comparisons[: count - 1] if one.q >= settings.alpha]
    verdict = f"{names[0]} wins." if wins else _no_winner(scores, level, over_items)

    rows = count if np.isnan(means[count:]).any() else len(means)  # with a ceiling, if known
    intervals = list(map(_interval, means[:rows], resampled[:rows]))
    ceiling, against = _ceiling(scores, intervals[count:])
    if ceiling and (against[0] or 0) < settings.alpha and means[0] < ceiling.lower.value:
        verdict += " Every model falls short of the noise ceiling."
    shares = best_shares(resampled[:count].T)
    models = [
        ModelScore(**dict(interval), model=name, best_share=share, q_against_ceiling=q)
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
        subjects=scores.shape[0],
        items=scores.shape[1],
        trials=len(scores.subjects),
        groups=list(_groups(every)),
        by_subject=list(_subjects(scores)),
        settings=settings,
    )


def _best_first(scores: Scores) -> Scores:
    count = len(scores.models)
    order = np.argsort(-scores.means()[:count].round(DECIMALS), kind="stable")
    values = np.concatenate([scores.values[order], scores.values[count:]])
    return replace(scores, models=[scores.models[n] for n in order], values=values)


def _interval(value: float, resampled: Values) -> Interval:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Interval(value=value, low=low, high=high)


def _ceiling(
    scores: Scores, bounds: Sequence[Interval]
) -> tuple[Ceiling | None, Sequence[float | None]]:
    """With each model's q against its lower bound."""
    models = len(scores.models)
    if not bounds:
        return None, [None] * models
    lower, upper = bounds
    shared = scores.among((~np.isnan(scores.values[models])).tolist())
    q = corrected(shared.leads(range(models), [models] * models).p)
    return Ceiling(lower=lower, upper=upper), q.tolist()


def _subjects(scores: Scores) -> Iterator[SubjectScores]:
    for subject, own in zip(dict.fromkeys(scores.subjects), scores.by_subject().T, strict=True):
        yield SubjectScores(subject=subject, scores=dict(zip(scores.models, own, strict=False)))


def _groups(scores: Scores) -> Iterator[GroupScores]:
    groups = sorted(set(scores.groups))
    for group in groups if len(groups) > 1 else ():
        own = scores.among([one == group for one in scores.groups])
        means = dict(zip(own.models, own.means(), strict=False))
        yield GroupScores(group=group, items=own.shape[1], scores=means)


def _no_winner(scores: Scores, level: Sequence[str], over_items: bool) -> str:
    """`level` has the models that the best does not beat."""
    best, (subjects, items) = scores.models[0], scores.shape
    if not level:
        return f"{best} has no rival here."
    said = f"No winner: the data do not tell {best} from {' or '.join(level)}."
    if min(subjects, items) < FEWEST:
        said += f" That takes at least {FEWEST} subjects and {FEWEST} items."
        if over_items:
            said += f" For the subjects here, though maybe not for others, {best} is the best."
    return said
