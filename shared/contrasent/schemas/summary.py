"""A comparison's table. The seed sentence is the unit: runs from copies of one are averaged."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from contrasent.schemas.results import ComparedResult, Estimate, SettingSummary

_UNFINISHED = (None, "cancelled", "failed")
_UNITS = ("objective", "response")  # gains compare only where these agree


def summarise(
    settings: Sequence[Mapping[str, Any]], results: Iterable[ComparedResult]
) -> list[SettingSummary]:
    """A row for each setting that has a finished run."""
    finished: dict[str, list[ComparedResult]] = defaultdict(list)
    for result in results:
        if result.stop_reason not in _UNFINISHED:
            finished[result.setting].append(result)
    first, rows = settings[0], []
    for setting in settings:
        if runs := finished[setting["label"]]:
            paired = setting is not first and all(setting[f] == first[f] for f in _UNITS)
            rows.append(_row(runs, finished[first["label"]] if paired else []))
    return rows


def estimate(values: Sequence[float]) -> Estimate:
    from scipy.special import stdtrit  # slow to import

    mean = fmean(values)
    if len(values) < 2:
        return Estimate(mean=mean, low=None, high=None)
    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / sqrt(len(values))
    return Estimate(mean=mean, low=mean - margin, high=mean + margin)


def _row(runs: Sequence[ComparedResult], baseline: Sequence[ComparedResult]) -> SettingSummary:
    def over_seeds(value: Callable[[ComparedResult], float]) -> Estimate:
        return estimate(list(_by_seed(runs, value).values()))

    gains, first_gains = _by_seed(runs, _gain), _by_seed(baseline, _gain)
    differences = [gains[seed] - first_gains[seed] for seed in gains if seed in first_gains]
    return SettingSummary(
        setting=runs[0].setting,
        runs=len(runs),
        gain=over_seeds(_gain),
        gain_over_first=estimate(differences) if differences else None,
        loss=None if runs[0].loss is None else over_seeds(lambda run: run.loss or 0),
        evaluations=over_seeds(lambda run: run.evaluations),
        readings=over_seeds(lambda run: run.readings),
        seconds=over_seeds(lambda run: run.seconds),
    )


def _gain(run: ComparedResult) -> float:
    return run.score - run.initial_score


def _by_seed(
    runs: Iterable[ComparedResult], value: Callable[[ComparedResult], float]
) -> dict[str, float]:
    values = defaultdict(list)
    for run in runs:
        values[run.seed_sentence].append(value(run))
    return {seed: fmean(of_seed) for seed, of_seed in values.items()}
