"""What all figures share: finding their runs, their look, and their files' bytes."""

import io
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from contrasent.core.errors import InputError
from contrasent.tasks.compare import ComparedResult
from contrasent.tasks.dream import DreamResult
from contrasent.tasks.methods import TargetResult
from contrasent.tasks.pairs import PairResult
from contrasent.tasks.score import ScoreResult
from contrasent.tasks.synthesize import SynthesisResult
from contrasent.tasks.task import Results

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
GREY = "#999999"
WHOLE_TICKS: Any = {"integer": True, "nbins": 10, "steps": None}

_STYLE: Any = {
    "text.parse_math": False,  # users' dollar signs stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "contrasent",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 150,
    "savefig.bbox": "tight",
}
_OBJECTIVES = {
    "jsd": "Jensen-Shannon divergence (nats)",
    "cosine": "cosine distance of next words",
    "brain": "cosine distance of predicted responses",
    "brain-rms": "RMS distance of predicted responses",
    "drive": "predicted {response}",
    "suppress": "predicted {response}, sign changed",
}
_OF_KINDS = {
    "dream": "activation",
    "excite": "activation",
    "restyle": "minus the two losses",
    "pairs": "drop in log-probability (nats)",
}
_DASHES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Series:
    """The runs of one job, or of one setting of a comparison."""

    source: str
    label: str
    settings: dict[str, Any]
    runs: list[ScoreResult]

    @property
    def objective(self) -> str:
        """As an axis names it."""
        own = self.settings
        name: str = own.get("objective") or _OF_KINDS.get(own.get("kind", ""), "jsd")
        return _OBJECTIVES.get(name, name).replace("{response}", str(own.get("response")))

    def searches(self) -> list[SynthesisResult]:
        if self.settings.get("method") == "sleeptalk":
            raise InputError(f"{self.source} holds gradient steps, and no search; plot its steps")
        if searches := [run for run in self.runs if isinstance(run, SynthesisResult)]:
            return searches
        raise InputError(f"{self.source} holds scores, and no search; plot one of `synthesize`")

    def aimed(self) -> list[TargetResult]:
        if aimed := [run for run in self.runs if isinstance(run, TargetResult)]:
            return aimed
        raise InputError(f"{self.source} is not from `dream` or `restyle`; give such results")


@dataclass(frozen=True)
class Selection:
    """`documents` are by their file's name, and `sentence` counts from 1."""

    documents: Mapping[str, Results]
    sentence: int | None = None
    setting: str | None = None

    def all_runs(self) -> list[Series]:
        if self.sentence is not None:
            raise InputError("this figure shows all the sentences; drop `sentence`")
        return self._series()

    def one_run(self) -> Series:
        """A series with that run alone."""
        series, *others = self._series()
        if others:
            labels = ", ".join(repr(one.label) for one in (series, *others))
            raise InputError(
                "this figure shows one run; give one file and, for a comparison or a sweep, one "
                f"`setting` (there are {labels})"
            )
        number = self.sentence or series.runs[0].index + 1
        if not (runs := [run for run in series.runs if run.index + 1 == number]):
            raise InputError(
                f"{series.source} has no result for sentence {number}; "
                f"its last is {max(run.index for run in series.runs) + 1}"
            )
        return replace(series, runs=runs)

    def one_ascent(self) -> tuple[Series, TargetResult]:
        """A run of the method sleeptalk, with its series."""
        series = self.one_run()
        (run,) = series.aimed()
        if not run.frames:
            raise InputError(f"{series.source} has no steps; give results of the method sleeptalk")
        return series, run

    def _series(self) -> list[Series]:
        alone = len(self.documents) == 1
        found = [one for entry in self.documents.items() for one in _split(*entry, alone)]
        if self.setting is None:
            return found
        if not (chosen := [one for one in found if one.label == self.setting]):
            labels = ", ".join(repr(one.label) for one in found)
            raise InputError(f"there is no setting {self.setting!r}; choose from {labels}")
        return chosen


def render(draw: Callable[[], Figure], format: str) -> tuple[bytes, list[str]]:
    """The file, which is the same every time, and any warnings, as of characters without a font."""
    buffer = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        draw().savefig(buffer, format=format, metadata={"Date": None} if format == "svg" else None)
    return buffer.getvalue(), list(dict.fromkeys(str(warning.message) for warning in caught))


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def dashes(number: int) -> str:
    """They tell lines apart once the colours have run out."""
    return _DASHES[number // len(_COLOURS) % len(_DASHES)]


def with_legend(figure: Figure, handles: Sequence[Artist | str], labels: Sequence[str]) -> Figure:
    """Below the axes, for which the figure grows. A colour stands for a patch of it."""
    marks = [Patch(color=one) if isinstance(one, str) else one for one in handles]
    columns = max(1, int(11 * figure.get_figwidth()) // (max(map(len, labels)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.21 * (math.ceil(len(labels) / columns) - 1))
    shown = [f" {label}" for label in labels]  # matplotlib hides a label that begins with _
    figure.legend(marks, shown, loc="outside lower center", ncols=min(columns, len(labels)))
    return figure


def _split(source: str, document: Results, alone: bool) -> list[Series]:
    if not (scored := document.of_kind(ScoreResult)):
        raise InputError(
            f"{source} holds no results that have a figure; plot a job that has scored a sentence"
        )
    by_label: dict[str, list[ScoreResult]] = defaultdict(list)
    for run in scored:
        if isinstance(run, ComparedResult | DreamResult | PairResult):
            by_label[run.setting].append(run)
    spec, stem = document.spec, Path(source).stem
    if "settings" in spec:
        ran = (one for one in spec["settings"] if one["label"] in by_label)
        return [Series(source, one["label"], spec | one, by_label[one["label"]]) for one in ran]
    if not by_label:
        return [Series(source, stem, spec, scored)]
    prefix = "" if alone else f"{stem}: "
    return [Series(source, prefix + label, spec, runs) for label, runs in by_label.items()]
