"""From scores to intervals, tests and a winner. It is the same for every kind of response."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contrasent.core.columns import CONTROL
from contrasent.core.errors import InputError
from contrasent.core.materials import Values
from contrasent.study.analysis import significance
from contrasent.study.analysis.documents import (
    Analysis,
    AnalysisSettings,
    Ceiling,
    Comparison,
    GroupScores,
    Interval,
    Measure,
    ModelScore,
    SubjectScores,
)
from contrasent.study.analysis.leads import DECIMALS, FEWEST, enough
from contrasent.study.analysis.scores import Scores


def analyse(every: Scores, measure: Measure, settings: AnalysisSettings) -> Analysis:
    """Controls have their own row among the groups, and no part in the rest."""
    scores = every.among([group != CONTROL for group in every.groups])
    counts = Counter(every.subjects)
    # Somebody who gave up early may have met nothing else.
    fewest = enough(list(counts.values()))
    stayed = {name for name, count in counts.items() if count >= fewest}
    if idle := sorted(stayed.difference(scores.subjects)):
        raise InputError(
            f"subject {idle[0]} answered only controls; if the group is of people and not of "
            "items, rename that column, or name another with --group-column"
        )
    scores = _best_first(scores)
    names, count = scores.models, len(scores.models)
    means = scores.means()
    resampled = scores.resampled(settings.resamples, np.random.default_rng(settings.seed))

    first, second = significance.pairs_of(count).tolist()
    leads = scores.leads(first, second)
    q = significance.corrected(leads.p)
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
    wins, over_items = (
        bool(significance.winners(leads.mean, p, settings.alpha, count)[0])
        for p in (leads.p, leads.p_items)
    )
    level = [one.models[1] for one in comparisons[: count - 1] if one.q >= settings.alpha]
    verdict = f"{names[0]} wins." if wins else _no_winner(scores, level, over_items)

    ceiling, against = _ceiling(scores, means, resampled)
    if ceiling and (against[0] or 0) < settings.alpha and means[0] < ceiling.lower.value:
        verdict += " Every model falls short of the noise ceiling."
    shares = significance.best_shares(resampled[:count].T)
    models = [
        ModelScore(
            **dict(_interval(means[n], resampled[n])),
            model=name,
            best_share=shares[n],
            q_against_ceiling=against[n],
        )
        for n, name in enumerate(names)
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
    scores: Scores, means: Values, resampled: Values
) -> tuple[Ceiling | None, Sequence[float | None]]:
    """From the rows after the models', if any. With each model's q against its lower bound."""
    models = len(scores.models)
    if len(means) == models or np.isnan(means[models]):
        return None, [None] * models
    lower, upper = map(_interval, means[models:], resampled[models:])
    shared = scores.among((~np.isnan(scores.values[models])).tolist())
    q = significance.corrected(shared.leads(range(models), [models] * models).p)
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
