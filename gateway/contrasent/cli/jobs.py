"""The commands that run a job: `synthesize`, `score` and `compare`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from contrasent.cli import options
from contrasent.cli.backends import Backend, Where
from contrasent.cli.flags import Flags, Given, those_set
from contrasent.cli.inputs import SentenceInput, VocabularyInput
from contrasent.cli.options import spec_option, split_list
from contrasent.cli.report import JobReporting
from contrasent.cli.setting_flags import grid_flags, measure_flags, search_flags
from contrasent.core.materials import FileKind
from contrasent.io.text import read_bytes
from contrasent.schemas.materials import PARSERS
from contrasent.schemas.specs import CompareSpec, ScoreSpec, SynthesizeSpec


@dataclass(frozen=True, kw_only=True)
class CohortFlags:
    models: options.Models = None
    weights: options.Weights = None
    maps: options.Maps = None
    vocabulary: VocabularyInput

    def given(self, backend: Backend) -> Given:
        return those_set(
            **self.vocabulary,
            models=cohort_of(self.models, backend),
            weights=self.weights and split_list(self.weights, "--weights"),
            maps=self.maps and [upload("maps", path, backend) for path in self.maps],
        )


@dataclass(frozen=True)
class _HelperFlags:
    proposer: Annotated[str | None, spec_option("proposer", "NAME")] = None
    judge: Annotated[str | None, spec_option("judge", "NAME")] = None
    lexicon: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Parts of speech: a SUBTLEX-US file with Dom_PoS_SUBTLEX. By default, Brill's.",
        ),
    ] = None

    def given(self, backend: Backend) -> Given:
        lexicon = self.lexicon and upload("lexicons", self.lexicon, backend)
        return those_set(proposer=self.proposer, judge=self.judge, lexicon=lexicon)


Cohort = Annotated[CohortFlags, Flags(CohortFlags)]
Helpers = Annotated[_HelperFlags, Flags(_HelperFlags)]
Search = Annotated[Given, Flags(search_flags)]


def synthesize(
    sentences: SentenceInput,
    cohort: Cohort,
    search: Search,
    helpers: Helpers,
    backend: Where,
    report: JobReporting,
) -> None:
    """Edit sentences until the models disagree about them."""
    spec = SynthesizeSpec(**sentences, **cohort.given(backend), **helpers.given(backend), **search)
    report.run(backend, spec)


def score(
    sentences: SentenceInput,
    cohort: Cohort,
    measure: Annotated[Given, Flags(measure_flags)],
    backend: Where,
    report: JobReporting,
) -> None:
    """Measure how far the models disagree about sentences."""
    spec = ScoreSpec(**sentences, **cohort.given(backend), **measure)
    report.run(backend, spec)


def compare(
    sentences: SentenceInput,
    cohort: Cohort,
    grid: Annotated[Given, Flags(grid_flags)],
    search: Search,
    helpers: Helpers,
    backend: Where,
    report: JobReporting,
) -> None:
    """Search under a grid of settings, and tabulate gain, fluency and cost."""
    spec = CompareSpec(
        **sentences,
        **cohort.given(backend),
        **helpers.given(backend),
        search=search,
        grid=grid,
    )
    report.run(backend, spec)


def cohort_of(models: list[str] | None, backend: Backend) -> list[str]:
    return split_list(models, "--models") if models else backend.default_models()


def upload(kind: FileKind, path: Path, backend: Backend) -> str:
    content = read_bytes(path)
    PARSERS[kind](content, str(path))  # so that a fault is told by the file's own name
    return backend.upload(kind, content)
