"""What a job asks for. The REST API and the command line both take these."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SETTINGS
from contrasent.core.parts import BUILT_IN
from contrasent.core.vocabulary import Vocabulary
from contrasent.schemas.aimed_specs import DreamSpec, ExciteSpec, RestyleSpec
from contrasent.schemas.grid import Setting, expand_grid
from contrasent.schemas.probability_specs import NaturalPairsSpec, PairsSpec, SurprisalSpec
from contrasent.schemas.settings import NO_MODEL, Measure, SearchSettings, like
from contrasent.schemas.spec import (
    CorpusSpec,
    EditingSpec,
    Spec,
    require_cohort,
    require_few_runs,
    require_outside_judge,
    requiring,
)
from contrasent.schemas.vocabulary import JobVocabulary


class CohortSpec(Spec, JobVocabulary):
    """A job that compares models."""

    model_config = requiring("models")

    models: list[str]
    """The cohort: two or more models to compare. To drive or suppress a response, one will do."""
    weights: list[Annotated[float, Field(gt=0, le=1e9)]] | None = None
    """Each model's weight in the objective. Equal by default; only their ratios matter."""
    maps: list[str] | None = None
    """The hashes of uploaded response maps, one for each model, in any order."""

    def cohort(self) -> list[str]:
        return self.models

    @abstractmethod
    def measures(self) -> Sequence[Measure]: ...

    def runs_per_sentence(self) -> int:
        return len(self.measures())

    def vocabulary_in_use(self) -> Vocabulary:
        return self.shared_vocabulary

    def lexicon_in_use(self) -> str | None:
        return None

    @model_validator(mode="after")
    def _check_cohort(self) -> Self:
        objectives = [BUILT_IN["objective"].get(measure.objective) for measure in self.measures()]
        require_cohort(self.models, max([1, *(p.fewest_models for p in objectives if p)]))
        for noun, items in (("weights", self.weights), ("maps", self.maps)):
            if items is not None and len(items) != len(self.models):
                raise InputError(
                    f"the job has {len(self.models)} models, and of {noun} {len(items)}; "
                    "give one each"
                )
        return self

    @model_validator(mode="after")
    def _check_maps(self) -> Self:
        for measure in self.measures():
            if self.maps is None and measure.needs("maps"):
                raise InputError(
                    f"the objective {measure.objective} needs a map for each model; "
                    "fit them with `contrasent encode`, and give them to the job"
                )
        if self.maps is not None and not any(m.may_read("maps") for m in self.measures()):
            raise InputError(
                "maps need the objective brain, brain-rms, drive or suppress; "
                "choose one, or drop them"
            )
        return self


class ScoreSpec(Measure, CohortSpec):
    """Measure the controversy of sentences."""

    kind: Literal["score"] = "score"

    def measures(self) -> Sequence[Measure]:
        return [self]


class _Mining(Measure, CohortSpec):
    """Apart, so that a stored job's fields keep their order, after which checkpoints are named."""

    kind: Literal["mine"] = "mine"


class MineSpec(CorpusSpec, _Mining):
    """Rank a corpus by controversy, and give its top. It is one run."""

    screening: float = like("screening")

    def measures(self) -> Sequence[Measure]:
        return [self]


class SearchSpec(EditingSpec, CohortSpec):
    """A job that edits sentences for a cohort."""

    lexicon: str | None = None
    """The hash of an uploaded SUBTLEX-US file with parts of speech. By default, Brill's lexicon."""

    def lexicon_in_use(self) -> str | None:
        return self.lexicon

    def may_judge(self, name: str | None) -> bool:
        return name not in (None, *self.models)

    @model_validator(mode="after")
    def _check_helpers(self) -> Self:
        searches = self.measures()
        for field in ("proposer", "lexicon"):
            if getattr(self, field) is not None and not any(s.may_read(field) for s in searches):
                raise InputError(
                    f"the {searches[0].sampler} sampler uses no {field}; drop one of the two"
                )
        require_outside_judge(self.judge, self.models)
        return self


class SynthesizeSpec(SearchSettings, SearchSpec):
    """Edit each sentence to raise its controversy."""

    kind: Literal["synthesize"] = "synthesize"

    def measures(self) -> Sequence[SearchSettings]:
        return [self]


class CompareSpec(SearchSpec):
    """Search from the same sentences under several settings, and tabulate what each achieves."""

    kind: Literal["compare"] = "compare"
    search: dict[str, JsonValue] = Field({}, exclude=True)
    """Settings of `synthesize` that all of the grid shares."""
    grid: dict[str, list[JsonValue]] = Field({}, exclude=True)
    """For each setting that varies, its values. Every combination is run."""
    settings: list[Setting] = Field([], max_length=MAX_SETTINGS)
    """In place of a grid, its combinations one by one. An accepted job has these alone."""

    def measures(self) -> Sequence[Setting]:
        return self.settings

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        """Fluency is tabulated whenever a judge can be had."""
        spec = super().with_defaults(proposer, judge)
        if self.judge is None and self.may_judge(judge):
            return spec.model_copy(update={"judge": judge})
        return spec

    @model_validator(mode="before")
    @classmethod
    def _write_out_grid(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        common, grid = given.get("search", {}), given.get("grid", {})
        if misplaced := [field for field in given if field in SearchSettings.model_fields]:
            raise InputError(f'in a comparison, {misplaced[0]} belongs in "search" or in "grid"')
        if given.get("settings"):
            if common or grid:
                raise InputError('give "settings", or "grid" and "search", not both')
            return given
        tables = isinstance(common, dict) and isinstance(grid, dict)
        if not (tables and grid and all(isinstance(values, list) for values in grid.values())):
            raise InputError('a comparison needs a "grid", as in {"sampler": ["masked", "random"]}')
        unjudged = given.get("judge") == NO_MODEL and "fluency" not in grid
        common = {"fluency": False} | common if unjudged else common
        # A proposer is named for its words. As fluency varies, the sampler must not.
        chosen = {"sampler", "two_masks", "preset", "strategy", "acceptance"} & {*common, *grid}
        if (given.get("proposer") or "fluency" in grid) and not chosen:
            common = {"sampler": "mixed"} | common
        return {**given, "settings": expand_grid(common, grid)}

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        label, count = Counter(setting.label for setting in self.settings).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} settings have the label {label!r}; give each its own")
        runs = len(self.sentences) * len(self.settings)
        require_few_runs(runs, "comparison", "sentences or settings")
        return self


JobSpec = Annotated[
    ScoreSpec
    | SynthesizeSpec
    | CompareSpec
    | MineSpec
    | DreamSpec
    | RestyleSpec
    | ExciteSpec
    | SurprisalSpec
    | PairsSpec
    | NaturalPairsSpec,
    Field(discriminator="kind"),
]
