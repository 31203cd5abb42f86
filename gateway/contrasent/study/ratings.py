"""From ratings to norms: each sentence's and group's mean, and how far they can be trusted."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import correlation, fmean, variance
from typing import Any

import numpy as np
from scipy import sparse, stats

from contrasent.core.columns import CONTROL
from contrasent.core.files import Values
from contrasent.io.ratings import HIGHEST, LOWEST
from contrasent.io.trials import Trial
from contrasent.study.findings import AnalysisSettings, Interval
from contrasent.study.rated import Contrast, RatedCondition, RatedGroup, RatedSentence, Ratings
from contrasent.study.roles import Roles, place_in
from contrasent.study.significance import FEWEST, Scores, numbered
from contrasent.study.verdict import interval_of

SPLITS = 500
_FEWEST_SHARED = 3  # sentences that both halves rated
_ENOUGH_TO_SPAN = 100  # ratings, among which the scale's top is all but sure to be


def analyse(
    trials: Sequence[Trial], roles: Roles, settings: AnalysisSettings, **fields: Any
) -> Ratings:
    """A pair's two sentences are one item, since they have a seed or a length in common."""
    cells = defaultdict(list)
    for trial in trials:
        cells[trial.subject, trial.shown[0]].append(float(trial.answer))
    subjects, texts = map(list, zip(*cells, strict=True))
    values = np.array(list(map(fmean, cells.values())))
    z = _standardised(values, subjects)
    groups = {trial.shown[0]: trial.group for trial in trials}
    rated = {
        text: _norms(text, groups[text], values[own], z[own], roles)
        for text, own in _places(texts).items()
    }
    about = [rated[text] for text in texts]
    items = [one.id or one.sentence for one in about]
    scores = Scores(["rating"], values[None], subjects, items, [one.group for one in about])

    def means(chosen: Sequence[bool]) -> Iterator[dict[str, Any]]:
        """Of each origin among these trials."""
        for origin in sorted({one.origin for one in about}, key=str, reverse=True):
            own = [ok and one.origin == origin for ok, one in zip(chosen, about, strict=True)]
            if count := len({text for text, ok in zip(texts, own, strict=True) if ok}):
                yield dict(_mean(scores.among(own), settings), origin=origin, sentences=count)

    mean, contrast = _mean(scores, settings), _contrast(scores, about)
    names = sorted(set(scores.groups), key=lambda group: (group == CONTROL, group))
    return Ratings(
        verdict=_verdict(mean, contrast, settings.alpha),
        subjects=scores.shape[0],
        items=scores.shape[1],
        trials=len(trials),
        mean=mean,
        groups=[
            RatedGroup(group=name, **own)
            for name in names
            for own in means([group == name for group in scores.groups])
        ],
        conditions=[
            RatedCondition(column=column, level=level, **own)
            for column, level, chosen in roles.conditions([(text,) for text in texts])
            for own in means(chosen)
        ],
        contrast=contrast,
        reliability=_reliability(values, subjects, texts, settings.seed),
        sentences=sorted(rated.values(), key=lambda s: (names.index(s.group), s.id or s.sentence)),
        in_set=roles.count_chosen([trial.shown for trial in trials]),
        settings=settings,
        warnings=[*fields.pop("warnings"), *_doubts(values, z, subjects)],
        **fields,
    )


def _places(keys: Sequence[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _standardised(values: Values, subjects: Sequence[str]) -> Values:
    """NaN for a subject whose ratings do not vary."""
    z = np.full(len(values), np.nan)
    for own in _places(subjects).values():
        if np.ptp(values[own]):
            z[own] = stats.zscore(values[own], ddof=1)
    return z


def _norms(text: str, group: str, values: Values, z: Values, roles: Roles) -> RatedSentence:
    item, z = roles.item((text,)), z[~np.isnan(z)]
    place = place_in(item, text) if item else 0
    return RatedSentence(
        sentence=text,
        id=item.id if item else None,
        group=group,
        origin=roles.origin(item, text) if item else "natural" if group == CONTROL else None,
        preferred_by=item.preferred_by[place] if item and item.preferred_by else None,
        n=len(values),
        mean=values.mean(),
        sd=values.std(ddof=1) if len(values) > 1 else None,
        z=z.mean() if len(z) else None,
        columns=roles.columns((text,)),
    )


def _mean(scores: Scores, settings: AnalysisSettings) -> Interval:
    resampled = scores.resampled(settings.resamples, np.random.default_rng(settings.seed))
    return interval_of(scores.means()[0], resampled[0])


def _contrast(scores: Scores, about: Sequence[RatedSentence]) -> Contrast | None:
    """Clark's (1973) min F', from a paired t test over subjects and Welch's over items."""
    kinds = ("written",), ("seed", "natural")
    sides = [scores.among([one.origin in kind for one in about]) for kind in kinds]
    first, second = (_means_by(side.subjects, side) for side in sides)
    differences = [first[name] - second[name] for name in first if name in second]
    items = [list(_means_by(side.items, side).values()) for side in sides]
    sizes = list(map(len, items))
    if min(len(differences), sum(sizes)) < FEWEST or min(sizes) < 2:
        return None
    written, natural = (side.means()[0] for side in sides)
    lead = written - natural

    def test(*samples: Sequence[float]) -> tuple[float, float]:
        """The p and the margin, with Satterthwaite's degrees of freedom."""
        parts = np.array([variance(own) / len(own) + 1e-40 for own in samples])
        degrees = parts.sum() ** 2 / (parts**2 / [len(own) - 1 for own in samples]).sum()
        curve = stats.t(degrees, scale=np.sqrt(parts.sum()))
        return float(2 * curve.sf(abs(lead))), float(curve.ppf(0.975))

    p, margin = test(differences, *items)
    alone = {"p_subjects": test(differences)[0], "p_items": test(*items)[0]}
    interval = {"value": lead, "low": lead - margin, "high": lead + margin}
    return Contrast(
        written=written, natural=natural, p=max(p, *alone.values()), **interval, **alone
    )


def _means_by(keys: Sequence[Hashable], scores: Scores) -> dict[Hashable, float]:
    numbers = numbered(keys)
    means = np.bincount(numbers, scores.values[0]) / np.bincount(numbers)
    return dict(zip(dict.fromkeys(keys), means.tolist(), strict=True))


def _reliability(
    values: Values, subjects: Sequence[str], texts: Sequence[str], seed: int
) -> float | None:
    places, rng = (numbered(texts), numbered(subjects)), np.random.default_rng(seed)
    sums, counts = (sparse.csr_array((own, places)) for own in (values, np.ones(len(values))))
    found = []
    for _ in range(SPLITS):
        half = rng.permutation(sums.shape[1]) % 2
        halves = np.column_stack([half, 1 - half])  # (subjects, 2)
        shared = ((sizes := counts @ halves) > 0).all(1)
        means = (sums @ halves)[shared] / sizes[shared]
        if len(means) >= _FEWEST_SHARED and (np.ptp(means, 0) > 1e-9).all():
            found.append(correlation(*means.T.tolist()))
    return 2 * (r := max(0, fmean(found))) / (1 + r) if found else None


def _verdict(mean: Interval, contrast: Contrast | None, alpha: float) -> str:
    if contrast is None:
        return f"The mean rating is {mean.value:.2f}, on a scale from {LOWEST} to {HIGHEST}."
    means = f"{contrast.written:.2f} against {contrast.natural:.2f}"
    if contrast.p >= alpha:
        return f"The ratings do not tell written sentences from natural ones: {means}."
    side = "lower" if contrast.value < 0 else "higher"
    return f"Written sentences are rated {side} than natural ones: {means}."


def _doubts(values: Values, z: Values, subjects: Sequence[str]) -> Iterator[str]:
    if len(values) >= _ENOUGH_TO_SPAN and values.max() < HIGHEST:
        yield (
            f"no rating is above {values.max():g}, and the scale is taken to run from {LOWEST} to "
            f"{HIGHEST}; if it did not, convert them"
        )
    if flat := [name for name, own in _places(subjects).items() if np.isnan(z[own[0]])]:
        yield f"these subjects' ratings do not vary, so they have no z-scores: {', '.join(flat)}"
