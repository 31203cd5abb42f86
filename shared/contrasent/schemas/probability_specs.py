"""The jobs about whole sentences' probabilities: `surprisal`, `pairs` and `natural-pairs`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from contrasent.core.errors import InputError
from contrasent.core.protocols import ModelInfo, require_readout
from contrasent.core.readout_check import require_sound_rivals
from contrasent.core.vocabulary import Vocabulary
from contrasent.schema import Input
from contrasent.schemas.contests import Contest, contests_of
from contrasent.schemas.readouts import ReadoutChoice
from contrasent.schemas.settings import (
    Name,
    Place,
    SearchSettings,
    like,
    search_within,
    with_limits,
)
from contrasent.schemas.spec import (
    CorpusSpec,
    EditingSpec,
    OneModelSpec,
    Spec,
    require_cohort,
    require_few_runs,
    require_outside_judge,
    requiring,
)
from contrasent.schemas.vocabulary import JobVocabulary

_MAX_MODELS = 32


class _ReadingSpec(ReadoutChoice, Spec):
    def check_models(self, cohort: Sequence[ModelInfo]) -> None:
        require_readout(self.word_readout, cohort)
        require_sound_rivals(cohort, self.sentences, self.word_readout)


class SurprisalSpec(_ReadingSpec, OneModelSpec):
    """Give the surprisal of each word, and the log-probability of each sentence."""

    model_config = requiring("model")

    kind: Literal["surprisal"] = "surprisal"


class _RivalsSpec(_ReadingSpec):
    models: list[Name] = Field(max_length=_MAX_MODELS)
    """The cohort. Every pair of its models is set against each other."""

    def cohort(self) -> list[str]:
        return self.models

    @model_validator(mode="after")
    def _check_rivals(self) -> Self:
        require_cohort(self.models)
        return self


class NaturalPairsSpec(CorpusSpec, _RivalsSpec):
    """Find pairs of a corpus's sentences that two models rank oppositely. It is one run."""

    model_config = requiring("models")

    kind: Literal["natural-pairs"] = "natural-pairs"
    top: int = like(
        "top", description="How many pairs to give for each two models.", source=CorpusSpec
    )


class PairSettings(Input):
    accept: Name | None = None
    """The model that must find the new sentence as likely as the seed. By default, each in turn."""
    reject: Name | None = None
    """The model that should find it far less likely. By default, each of the others."""
    beam: int = like("beam", 32)
    fluency: bool = like(
        "fluency", description="Return only what the judge finds fit. Without, many break off."
    )
    strictness: float = like("strictness")
    proposals: int = like("proposals")
    frozen: list[Place] = like("frozen")
    keep: int = like("keep")
    allow_names: bool = like("allow_names")
    allow_obscenities: bool = like("allow_obscenities")
    allow_repeats: list[str] = like(
        "allow_repeats", description="Words that may repeat, besides function words."
    )
    blocked_words: list[str] = like("blocked_words")
    constraints: list[Name] = like("constraints")
    options: dict[str, dict[str, JsonValue]] = like("options")
    seed: int = like("seed")
    patience: int = like("patience")
    target_score: float | None = like(
        "target_score", description="Stop once the drop is this many nats."
    )
    max_evaluations: int | None = like("max_evaluations")
    time_limit: float | None = like(
        "time_limit", description="Stop after this many seconds a run: 60 if no limit is given."
    )


class PairsSpec(PairSettings, JobVocabulary, EditingSpec, _RivalsSpec):
    """Replace words until one model rejects a sentence that another accepts.

    Give `accept` and `reject`, or `models` for a run of each against each other.
    """

    model_config = requiring()

    kind: Literal["pairs"] = "pairs"

    @cached_property
    def contests(self) -> list[Contest]:
        return contests_of(self.model_dump(include={"models", "accept", "reject"}))

    @cached_property
    def search(self) -> SearchSettings:
        """Its runner brings the objective and the sampler."""
        return search_within(self, PairSettings.model_fields, edits=["replace"], screening=1)

    def measures(self) -> Sequence[SearchSettings]:
        return [self.search]

    def runs_per_sentence(self) -> int:
        return len(self.contests)

    def vocabulary_in_use(self) -> Vocabulary:
        return self.shared_vocabulary

    def may_judge(self, name: str | None) -> bool:
        return name not in (None, *self.models)

    @model_validator(mode="before")
    @classmethod
    def _write_out(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("models") is None:
            named = [given.get("accept"), given.get("reject")]
            if None in named:
                raise InputError("name the models to accept and to reject, or a cohort of models")
            given = given | {"models": named}
        return with_limits(({"keep": 0} if given.get("frozen") else {}) | given)

    @model_validator(mode="after")
    def _check_contests(self) -> Self:
        for role, name in (("accept", self.accept), ("reject", self.reject)):
            if name not in (None, *self.models):
                raise InputError(f"the model to {role}, {name!r}, is not among the models; add it")
        if not self.contests:
            raise InputError(f"{self.accept!r} cannot both accept and reject; name two models")
        require_outside_judge(self.judge, self.models)
        runs = len(self.sentences) * len(self.contests)
        require_few_runs(runs, "job", "sentences or models")
        return self
