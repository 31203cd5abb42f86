"""The job kind `compare`: `synthesize` under every setting of a grid."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from math import prod, sqrt
from statistics import fmean, stdev
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, ValidationError
from rich.console import Group, RenderableType

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_BODY_VALUES, MAX_SETTINGS
from contrasent.documents import numbers, prose, table_of
from contrasent.options import NO_MODEL, Cohort, Helpers, JobVocabulary, Name
from contrasent.options.search import SearchSettings
from contrasent.options.tolerance import SearchTolerance
from contrasent.schema import explain
from contrasent.tasks import synthesize
from contrasent.tasks.results import Estimate, SettingSummary
from contrasent.tasks.score import loose_bound
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Results, Task

_LABEL_LENGTH = 150
_UNITS = ("objective", "response")  # gains compare only where these agree


class Setting(SearchSettings):
    label: Name
    """Names the setting in the results."""


@composed(Cohort, Helpers, JobVocabulary, SearchTolerance)
class CompareSpec(Spec):
    """Search under every setting of a grid, and tabulate gain, fluency and cost."""

    kind: Literal["compare"] = "compare"
    grid: dict[str, list[JsonValue]] = Field({}, exclude=True)
    """Options of the search, or PLUGIN.KEY, and their values. Every combination is run."""
    search: dict[str, JsonValue] = Field({}, exclude=True)
    """Options of the search that all of the grid shares. They may also stand beside it."""
    settings: list[Setting] = Field([], max_length=MAX_SETTINGS)
    """In place of a grid, its combinations one by one. An accepted job has these alone."""

    @staticmethod
    def labels(fields: Mapping[str, Any]) -> Sequence[str]:
        return [dict(setting)["label"] for setting in fields["settings"]]

    def searches(self) -> Sequence[Setting]:
        return self.settings

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        """Fluency is tabulated whenever a judge can be had."""
        spec = super().with_defaults(proposer, judge)
        is_open = self.group(Helpers).judge is None and judge not in self.cohort()
        return spec.model_copy(update={"judge": judge}) if is_open else spec

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        beside = {field: given[field] for field in SearchSettings.model_fields if field in given}
        given = super().completed({f: value for f, value in given.items() if f not in beside})
        common, grid = given.get("search", {}), given.get("grid", {})
        if given.get("settings"):
            if common or grid or beside:
                raise InputError("give `settings`, or a `grid` and the search's options, not both")
            return given
        are_tables = isinstance(common, dict) and isinstance(grid, dict)
        if not (are_tables and grid and all(isinstance(own, list) for own in grid.values())):
            raise InputError('a comparison needs a `grid`, as in {"sampler": ["masked", "random"]}')
        for field in beside.keys() & common.keys():
            raise InputError(f"`{field}` stands both in `search` and beside it; keep one")
        common = common | beside
        if given.get("judge") == NO_MODEL and "fluency" not in grid:
            common = {"fluency": False} | common
        # A proposer is named for its words. As fluency varies, the sampler must not.
        chosen = {"sampler", "two_masks", "preset", "strategy", "acceptance"} & {*common, *grid}
        if (given.get("proposer") or "fluency" in grid) and not chosen:
            common = {"sampler": "mixed"} | common
        return given | {"settings": expand_grid(common, grid)}

    def check(self) -> None:
        super().check()
        synthesize.require_used_helpers(self)
        label, count = Counter(setting.label for setting in self.settings).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} settings have the label {label!r}; give each its own")


def expand_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination, less the fields that its parts ignore. Those that then agree are one."""
    common = _with_flat_options(common)
    _check_grid(common, grid)
    settings: dict[str, Setting] = {}
    read: set[str] = set()
    for values in product(*grid.values()):
        varied = dict(zip(grid, values, strict=True))
        given = common | varied
        ignored = SearchSettings.ignored_among(given)
        used = {f: value for f, value in given.items() if f not in ignored and "." not in f}
        options: dict[str, dict[str, Any]] = defaultdict(dict)
        plug_ins = _validated(used, _label(varied)).plug_ins()
        taken = [field for field in given if field in used or field.rpartition(".")[0] in plug_ins]
        for field in (field for field in taken if field not in used):
            plug_in, _, key = field.rpartition(".")
            options[plug_in][key] = given[field]
        read.update(taken)
        label = _label({field: value for field, value in varied.items() if field in taken})
        settings[label] = _validated(used | {"options": options}, label)
    for field in (*common, *grid):
        if field not in read:
            raise InputError(f"no setting of the grid reads {field}; drop it, or add one that does")
    return list(settings.values())


def _with_flat_options(common: Mapping[str, Any]) -> dict[str, Any]:
    options = common.get("options", {})
    if not (isinstance(options, dict) and all(isinstance(own, dict) for own in options.values())):
        raise InputError('options should be like {"PLUGIN": {"KEY": 1}}')
    flat = {f"{name}.{key}": value for name, own in options.items() for key, value in own.items()}
    return {field: value for field, value in common.items() if field != "options"} | flat


def _check_grid(common: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> None:
    known = [field for field in SearchSettings.model_fields if field != "options"]
    for field in (*common, *grid):
        if field not in known and "." not in field:
            raise InputError(
                f"{field[:200]!r} is not a setting of the search that can vary; "
                f"choose from {', '.join(known)}, or a plug-in's option as PLUGIN.KEY"
            )
        if field in common and field in grid:
            raise InputError(f"{field} is both set and varied; keep one")
    for field, values in grid.items():
        if not values or len(set(map(_shown, values))) < len(values):
            raise InputError(f"the grid needs one or more values of {field}, each given once")
    if (size := prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise InputError(f"the grid has {size} settings; the limit is {MAX_SETTINGS}, so split it")
    each = _count(dict(common)) + sum(max(map(_count, values)) for values in grid.values())
    if size * each > MAX_BODY_VALUES:
        raise InputError(f"written out, the grid has over {MAX_BODY_VALUES} values; split it")


def _count(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))


def _validated(fields: Mapping[str, Any], label: str) -> Setting:
    try:
        return Setting.model_validate({**fields, "label": label})
    except ValidationError as error:
        raise InputError(f"the setting {label}: {explain(error.errors())}") from error


def _label(varied: Mapping[str, Any]) -> str:
    label = " ".join(f"{field}={_shown(value)}" for field, value in varied.items()) or "all"
    if len(label) <= _LABEL_LENGTH:
        return label
    return f"{label[:_LABEL_LENGTH]}... ({hashlib.sha256(label.encode()).hexdigest()[:6]})"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_shown, value)) or "none"
    return value if isinstance(value, str) else "none" if value is None else json.dumps(value)


class ComparedResult(synthesize.SynthesisResult):
    setting: str
    """The label of its setting."""
    readings: int
    """Texts that each model of the cohort was asked to read, cached or not."""
    seconds: float
    """The run's share of the time spent on models."""

    @property
    def gain(self) -> float:
        return self.score - self.initial_score


def estimate(values: Collection[float]) -> Estimate:
    from scipy.special import stdtrit  # slow to import

    mean = fmean(values)
    if len(values) < 2:
        return Estimate(mean=mean, low=None, high=None)
    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / sqrt(len(values))
    return Estimate(mean=mean, low=mean - margin, high=mean + margin)


def _summary(found: Results) -> dict[str, Any]:
    """A row for each setting that has a finished run."""
    finished: dict[str, list[ComparedResult]] = defaultdict(list)
    for result in filter(ComparedResult.is_final, found.of_kind(ComparedResult)):
        finished[result.setting].append(result)
    first, rows = found.spec["settings"][0], []
    for setting in found.spec["settings"]:
        if runs := finished[setting["label"]]:
            paired = setting is not first and all(setting[f] == first[f] for f in _UNITS)
            rows.append(_row(runs, finished[first["label"]] if paired else []))
    return {"summary": rows}


def _row(runs: Sequence[ComparedResult], baseline: Sequence[ComparedResult]) -> SettingSummary:
    gains, first_gains = _by_seed(runs, "gain"), _by_seed(baseline, "gain")
    differences = [gains[seed] - first_gains[seed] for seed in gains if seed in first_gains]
    figures = ("gain", "loss", "evaluations", "readings", "seconds")
    means = {figure: estimate(_by_seed(runs, figure).values()) for figure in figures}
    return SettingSummary(
        setting=runs[0].setting,
        runs=len(runs),
        gain_over_first=estimate(differences) if differences else None,
        **means | ({"loss": None} if runs[0].loss is None else {}),
    )


def _by_seed(runs: Iterable[ComparedResult], figure: str) -> dict[str, float]:
    """The seed sentence is the unit, so runs from copies of one are averaged."""
    values = defaultdict(list)
    for run in runs:
        values[run.seed_sentence].append(getattr(run, figure) or 0)
    return {seed: fmean(of_seed) for seed, of_seed in values.items()}


def with_interval(estimate: Estimate | None, digits: int) -> str:
    if estimate is None:
        return ""
    margin = "" if estimate.high is None else f" ±{estimate.high - estimate.mean:.{digits}f}"
    return f"{estimate.mean:.{digits}f}{margin}"


def _table(found: Results) -> RenderableType:
    """In two parts, so that it fits a terminal."""
    gains = table_of(prose("setting"), *map(numbers, ("runs", "gain", "over the first", "loss")))
    costs = table_of(prose("setting"), *map(numbers, ("evaluations", "readings", "seconds")))
    for row in found.summary or ():
        both = (with_interval(gain, 3) for gain in (row.gain, row.gain_over_first))
        gains.add_row(row.setting, str(row.runs), *both, with_interval(row.loss, 1))
        counts = (with_interval(count, 0) for count in (row.evaluations, row.readings))
        costs.add_row(row.setting, *counts, with_interval(row.seconds, 1))
    judge = found.provenance and found.provenance.judge
    fluency = f"Loss is nats a word under {judge.name}." if judge else "No judge gave a loss."
    basis = "Means over runs, ± their 95% intervals over sentences."
    return Group(gains, "", costs, "", basis, fluency, *loose_bound(found))


TASK = Task(
    spec=CompareSpec,
    result=ComparedResult,
    columns=("setting", *synthesize.TASK.columns, "readings", "seconds"),
    about="The same seeds, searched under several settings.",
    table=_table,
    summary=_summary,
)
