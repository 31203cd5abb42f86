"""Finding, in the documents that a user names, the runs that a figure shows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from contrasent.core.errors import InputError
from contrasent.schemas.results import (
    AimedResult,
    ComparedResult,
    DreamResult,
    PairResult,
    Results,
    ScoreResult,
    SynthesisResult,
)


@dataclass(frozen=True)
class Series:
    """The runs of one job, or of one setting of a comparison."""

    source: str
    label: str
    settings: dict[str, Any]
    runs: list[ScoreResult]

    def searches(self) -> list[SynthesisResult]:
        if self.settings.get("method") == "sleeptalk":
            raise InputError(
                f"{self.source} holds gradient steps, and no search; choose the figure steps"
            )
        if searches := [run for run in self.runs if isinstance(run, SynthesisResult)]:
            return searches
        raise InputError(
            f"{self.source} holds scores, and no search; give results of `synthesize` or `compare`"
        )

    def aimed(self) -> list[AimedResult]:
        if aimed := [run for run in self.runs if isinstance(run, AimedResult)]:
            return aimed
        raise InputError(f"{self.source} is not from `dream` or `restyle`; give such results")

    def with_frames(self) -> list[AimedResult]:
        if all(run.frames for run in self.aimed()):
            return self.aimed()
        raise InputError(f"{self.source} has no steps; give results of the method sleeptalk")


@dataclass(frozen=True)
class Selection:
    """`documents` are by their file's name, and `sentence` counts from 1."""

    documents: Mapping[str, Results]
    sentence: int | None = None
    setting: str | None = None

    def all_runs(self) -> list[Series]:
        if self.sentence is not None:
            raise InputError("this figure shows all the sentences; drop --sentence")
        return self._series()

    def one_run(self) -> Series:
        """A series with that run alone."""
        series, *others = self._series()
        if others:
            labels = ", ".join(repr(one.label) for one in (series, *others))
            raise InputError(
                f"this figure shows one run; give one file and, for a comparison or a sweep, one "
                f"--setting (there are {labels})"
            )
        number = self.sentence or series.runs[0].index + 1
        if not (runs := [run for run in series.runs if run.index + 1 == number]):
            raise InputError(
                f"{series.source} has no result for sentence {number}; "
                f"its last is {max(run.index for run in series.runs) + 1}"
            )
        return replace(series, runs=runs)

    def _series(self) -> list[Series]:
        alone = len(self.documents) == 1
        found = [one for entry in self.documents.items() for one in _split(*entry, alone)]
        if self.setting is None:
            return found
        if not (chosen := [one for one in found if one.label == self.setting]):
            labels = ", ".join(repr(one.label) for one in found)
            raise InputError(f"there is no setting {self.setting!r}; choose from {labels}")
        return chosen


def _split(source: str, document: Results, alone: bool) -> list[Series]:
    if not (scored := document.of_kind(ScoreResult)):
        raise InputError(
            f"{source} holds no results that have a figure; plot a job that has scored a sentence"
        )
    if labelled := [run for run in scored if isinstance(run, DreamResult | PairResult)]:
        by_label: dict[str, list[ScoreResult]] = defaultdict(list)
        for run in labelled:
            by_label[run.setting].append(run)
        prefix = "" if alone else f"{Path(source).stem}: "
        return [Series(source, prefix + n, document.spec, runs) for n, runs in by_label.items()]
    if "settings" not in document.spec:
        return [Series(source, Path(source).stem, document.spec, scored)]
    compared = document.of_kind(ComparedResult)
    found = []
    for setting in document.spec["settings"]:
        runs: list[ScoreResult] = [run for run in compared if run.setting == setting["label"]]
        found += [Series(source, setting["label"], document.spec | setting, runs)] if runs else []
    return found
