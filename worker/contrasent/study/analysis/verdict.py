"""From scores to intervals, tests and a winner. It is the same for every kind of response."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from contrasent.core.errors import InputError
from contrasent.core.maps import Values
from contrasent.schemas.analysis import (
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
from contrasent.schemas.stimuli import CONTROL
from contrasent.study.analysis import significance
from contrasent.study.analysis.scores import Scores


def analyse(every: Scores, measure: Measure, settings: AnalysisSettings) -> Analysis:
    """Controls have their own row among the groups, and no part in the rest."""
    scores = every.among([group != CONTROL for group in every.groups])
    if idle := sorted(set(every.subjects).difference(scores.subjects)):
        raise InputError(
            f"subject {idle[0]} answered only controls; if the group is of people and not of "
            "items, rename that column, or name another with --group-column"
        )
    scores = _best_first(scores)
    names, count = scores.models, len(scores.models)
    means = scores.means()
    resampled = scores.resampled(settings.resamples, np.random.default_rng(settings.seed))
    over = significance.paired_over(scores.shape[0])
    units = scores.by_subject() if over == "subjects" else scores.by_item()

    first, second = significance.pairs_of(count)
    differences = units[first] - units[second]
    p = significance.p_values(differences)
    q = significance.corrected(p)
    comparisons = [
        Comparison(
            **dict(_interval(means[a] - means[b], resampled[a] - resampled[b])),
            models=(names[a], names[b]),
            p=p[pair],
            q=q[pair],
        )
        for pair, (a, b) in enumerate(zip(first, second, strict=True))
    ]
    leading = comparisons[: count - 1]  # the best model's, against each other
    beaten = significance.beats(differences, q, settings.alpha, count)
    wins = bool(significance.winners(beaten)[0])
    level = [one for one, won in zip(leading, beaten[0, 1:], strict=True) if not won]
    sure = scores.shape[1] >= significance.FEWEST and all(one.low > 0 for one in leading)

    ceiling, against = _ceiling(means, resampled, units, count)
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
        verdict=_verdict(models, level, sure, ceiling, settings.alpha),
        winner=names[0] if wins else None,
        generalises=wins and sure,
        models=models,
        ceiling=ceiling,
        comparisons=comparisons,
        paired_over=over,
        subjects=scores.shape[0],
        items=scores.shape[1],
        trials=len(scores.subjects),
        groups=list(_groups(every)),
        by_subject=list(_subjects(scores)),
        settings=settings,
    )


def _best_first(scores: Scores) -> Scores:
    count = len(scores.models)
    order = np.argsort(-scores.means()[:count].round(significance.DECIMALS), kind="stable")
    values = np.concatenate([scores.values[order], scores.values[count:]])
    return replace(scores, models=[scores.models[n] for n in order], values=values)


def _interval(value: float, resampled: Values) -> Interval:
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Interval(value=value, low=low, high=high)


def _ceiling(
    means: Values, resampled: Values, units: Values, models: int
) -> tuple[Ceiling | None, Sequence[float | None]]:
    """From the rows after the models', if any. With each model's q against its lower bound."""
    if len(means) == models or np.isnan(means[models]):
        return None, [None] * models
    lower, upper = map(_interval, means[models:], resampled[models:])
    known = units[:, ~np.isnan(units[models])]
    q = significance.corrected(significance.p_values(known[:models] - known[models]))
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


def _verdict(
    models: Sequence[ModelScore],
    level: Sequence[Comparison],
    sure: bool,
    ceiling: Ceiling | None,
    alpha: float,
) -> str:
    """`level` has the comparisons that the best model does not win."""
    best = models[0]
    if len(models) == 1:
        said = f"{best.model} has no rival here."
    elif split := [one.models[1] for one in level if one.q < alpha]:
        said = f"No winner: {best.model} has the best mean, but the ranks favour {split[0]}."
    elif level:
        rivals = " or ".join(one.models[1] for one in level)
        said = f"No winner: the data do not tell {best.model} from {rivals}."
    elif not sure:
        said = f"{best.model} wins on these items, which do not show that it would on others."
    else:
        said = f"{best.model} wins."
    q = best.q_against_ceiling
    if ceiling is not None and q is not None and q < alpha and best.value < ceiling.lower.value:
        said += " Every model falls short of the noise ceiling."
    return said
