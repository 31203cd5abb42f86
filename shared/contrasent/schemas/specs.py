"""What a job asks for. The REST API and the command line both take these."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCE_WORDS, MAX_SENTENCES, MAX_SETTINGS
from contrasent.core.parts import BUILT_IN, Role
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE
from contrasent.schemas.base import Output
from contrasent.schemas.corpus import CorpusSummary, sift
from contrasent.schemas.grid import Setting, expand_grid
from contrasent.schemas.mining import first_checkpoint
from contrasent.schemas.settings import Measure, SearchSettings
from contrasent.schemas.vocabulary import VocabularyChoice

DEFAULT_PROPOSER = "google-bert/bert-base-uncased"
DEFAULT_JUDGE = "HuggingFaceTB/SmolLM2-135M"
NO_MODEL = "none"

_MAX_TOP = 1000
_SCREENING = SearchSettings.model_fields["screening"]


class RunInput(Output):
    """One run's part of a job."""

    sentence: str
    repeat: int
    """How many copies of the sentence come before it in the job."""


class CohortSpec(VocabularyChoice):
    """A job that puts sentences to models, as a rule in one run a sentence."""

    # `kind` has a default for Python's sake, but a request must give it.
    model_config = ConfigDict(json_schema_extra={"required": ["kind", "sentences", "models"]})

    sentences: list[str]
    """The sentences, of up to 128 words each."""
    models: list[str]
    """The cohort: two or more models to compare. To drive or suppress a response, one will do."""
    weights: list[Annotated[float, Field(gt=0, le=1e9)]] | None = None
    """Each model's weight in the objective. Equal by default; only their ratios matter."""
    maps: list[str] | None = None
    """The hashes of uploaded response maps, one for each model, in any order."""

    @cached_property
    def parsed_sentences(self) -> list[Sentence]:
        return parse_all(self.sentences)

    def required_sentences(self) -> list[str]:
        """The job is refused unless every model can read these."""
        return self.sentences

    def first_checkpoint(self) -> dict[str, Any] | None:
        """Where each run starts, if that takes a view of the whole job."""
        return None

    @abstractmethod
    def measures(self) -> Sequence[Measure]:
        """The one, or the several that are compared."""

    def all_parts(self) -> list[tuple[Role, str]]:
        return list(dict.fromkeys(part for measure in self.measures() for part in measure.parts()))

    def helpers(self) -> dict[str, str]:
        """The names of the models in roles beside the cohort's: `proposer` and `judge`."""
        return {}

    def lexicon_in_use(self) -> str | None:
        return None

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        """The job with these in the roles that it needs and has left open."""
        return self

    def model_names(self) -> list[str]:
        """Every model that the job needs, in any role."""
        return list(dict.fromkeys([*self.models, *self.helpers().values()]))

    def split(self) -> list[RunInput]:
        """Run number n has measure n modulo their number."""
        seen: Counter[Sentence] = Counter()
        inputs = []
        for text, sentence in zip(self.sentences, self.parsed_sentences, strict=True):
            inputs += [RunInput(sentence=text, repeat=seen[sentence])] * len(self.measures())
            seen[sentence] += 1
        return inputs

    @model_validator(mode="before")
    @classmethod
    def _write_out_size(cls, given: Any) -> Any:
        chosen = ("vocabulary", "vocabulary_size")
        if isinstance(given, dict) and all(given.get(field) is None for field in chosen):
            return {**given, "vocabulary_size": DEFAULT_VOCABULARY_SIZE}
        return given

    def _check_sentences(self) -> None:
        if not 1 <= len(self.sentences) <= MAX_SENTENCES:
            raise InputError(
                f"a job takes 1 to {MAX_SENTENCES} sentences; this one has {len(self.sentences)}"
            )
        _ = self.parsed_sentences

    @model_validator(mode="after")
    def _check_cohort(self) -> Self:
        self._check_sentences()
        objectives = [BUILT_IN["objective"].get(measure.objective) for measure in self.measures()]
        if not self.models or any(p and len(self.models) < p.fewest_models for p in objectives):
            raise InputError(
                f"controversy needs at least two models, and the job names {len(self.models)}"
            )
        name, count = Counter(self.models).most_common(1)[0]
        if count > 1:
            raise InputError(f"the model {name!r} is named {count} times; name each model once")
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


class MineSpec(Measure, CohortSpec):
    """Rank a corpus by controversy, and give its top. It is one run."""

    kind: Literal["mine"] = "mine"
    sentences: list[str]
    """The corpus. Sentences that cannot be scored are left out, and counted."""
    top: int = Field(10, ge=1, le=_MAX_TOP)
    """How many sentences to give."""
    min_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """Leave out sentences with fewer words."""
    max_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """Leave out sentences with more words."""
    screening: float = Field(_SCREENING.default, ge=0, le=1, description=_SCREENING.description)

    def measures(self) -> Sequence[Measure]:
        return [self]

    def required_sentences(self) -> list[str]:
        return []

    def first_checkpoint(self) -> dict[str, Any]:
        return first_checkpoint(*self._sifted)

    def split(self) -> list[RunInput]:
        """The run's own sentence stands for the corpus, which reaches it in excerpts."""
        places, _ = self._sifted
        return [RunInput(sentence=self.sentences[places[0]], repeat=0)]

    @cached_property
    def _sifted(self) -> tuple[list[int], CorpusSummary]:
        if len(self.sentences) > MAX_SENTENCES:
            raise InputError(
                f"the corpus has {len(self.sentences)} sentences; the limit is {MAX_SENTENCES}, "
                "so mine a sample, or mine it in parts and merge their tops"
            )
        low, high = self.min_words or 1, self.max_words or MAX_SENTENCE_WORDS
        if low > high:
            raise InputError(f"min_words, {low}, is above max_words, {high}; swap or widen them")
        for number, text in enumerate(self.sentences, 1):
            if re.search(r"[\ud800-\udfff]", text):  # no document could hold the job
                raise InputError(f"sentence {number} is not valid Unicode; check its encoding")
        return sift(self.sentences, low, high)

    def _check_sentences(self) -> None:
        places, corpus = self._sifted
        if places:
            return
        if corpus.outside_bounds:
            raise InputError(
                f"all {corpus.outside_bounds} usable sentences are outside the bounds on length; "
                "widen min_words and max_words"
            )
        if corpus.unusable:
            reason = corpus.first_unusable[0].reason
            raise InputError(f"no sentence of the corpus can be used; as for the first, {reason}")
        raise InputError("the corpus is empty; give some sentences")


class SearchSpec(CohortSpec):
    """A job that edits sentences."""

    proposer: str | None = None
    """The masked model that samplers ask. By default the deployment's, or bert-base-uncased."""
    judge: str | None = None
    """The model, outside the cohort, that rates fluency, or none. By default SmolLM2-135M."""
    lexicon: str | None = None
    """The hash of an uploaded SUBTLEX-US file with parts of speech. By default, Brill's lexicon."""

    @abstractmethod
    def measures(self) -> Sequence[SearchSettings]: ...

    def helpers(self) -> dict[str, str]:
        roles = {"proposer": self.proposer, "judge": None if self.judge == NO_MODEL else self.judge}
        return {role: name for role, name in roles.items() if name is not None}

    def lexicon_in_use(self) -> str | None:
        return self.lexicon

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        filled: dict[str, str | None] = {}
        if self.proposer is None and any(search.needs("proposer") for search in self.measures()):
            if proposer is None:
                raise InputError(
                    "this deployment has no default proposer; name a served masked model as the "
                    "proposer, or choose the random sampler"
                )
            filled["proposer"] = proposer
        if self.judge is None and any(s.rerank or s.fluency is not False for s in self.measures()):
            # `none` is written out too, so that the accepted spec means the same anywhere.
            filled["judge"] = NO_MODEL if judge in (None, *self.models) else judge
        insists = any(search.rerank or search.fluency for search in self.measures())
        if insists and filled.get("judge", self.judge) == NO_MODEL:
            raise InputError(
                "re-ranking or fluency needs a judge, and the job has none outside the cohort; "
                "name one"
            )
        return self.model_copy(update=filled)

    @model_validator(mode="after")
    def _check_helpers(self) -> Self:
        searches = self.measures()
        for field in ("proposer", "lexicon"):
            if getattr(self, field) is not None and not any(s.may_read(field) for s in searches):
                raise InputError(
                    f"the {searches[0].sampler} sampler uses no {field}; drop one of the two"
                )
        if self.judge in self.models:
            raise InputError(
                f"the judge, {self.judge}, is in the cohort, and would favour its own sentences; "
                "name another"
            )
        for number, sentence in enumerate(self.parsed_sentences, 1):
            for search in searches:
                search.check_seed(sentence, f"sentence {number}")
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
        if self.judge is None and judge not in (None, *self.models):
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
        return {**given, "settings": expand_grid(common, grid)}

    @model_validator(mode="after")
    def _check_settings(self) -> Self:
        label, count = Counter(setting.label for setting in self.settings).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} settings have the label {label!r}; give each its own")
        if (runs := len(self.sentences) * len(self.settings)) > MAX_SENTENCES:
            raise InputError(
                f"the comparison has {runs} runs; the limit is {MAX_SENTENCES}, "
                "so use fewer sentences or settings"
            )
        return self


JobSpec = Annotated[
    ScoreSpec | SynthesizeSpec | CompareSpec | MineSpec, Field(discriminator="kind")
]
