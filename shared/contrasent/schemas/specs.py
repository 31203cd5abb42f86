"""What a job asks for. The REST API and the command line both take these."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_PROPOSALS, MAX_SENTENCE_WORDS, MAX_SENTENCES
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE
from contrasent.schemas.base import Output
from contrasent.schemas.vocabulary import VocabularyChoice

DEFAULT_PROPOSER = "google-bert/bert-base-uncased"
DEFAULT_TIME_LIMIT = 60.0

Preset = Literal["default", "thesis"]
SamplerName = Literal["masked", "random"]
AcceptanceName = Literal["greedy", "discounted"]

_LARGEST = 2**53 - 1  # the integers that every JSON reader keeps exactly
_LENGTH_SLACK = 3
_SHORTEST = 3
_DISCOUNT = 0.9


class RunInput(Output):
    """One run's part of a job."""

    sentence: str
    repeat: int
    """How many copies of the sentence come before it in the job."""


class CohortSpec(VocabularyChoice):
    """A job that compares models on sentences, in one run a sentence."""

    # `kind` has a default for Python's sake, but a request must give it.
    model_config = ConfigDict(json_schema_extra={"required": ["kind", "sentences", "models"]})

    sentences: list[str]
    """The sentences, of up to 128 words each."""
    models: list[str]
    """The cohort: two or more models to compare."""
    weights: list[Annotated[float, Field(gt=0, le=1e9)]] | None = None
    """Each model's weight in the divergence. Equal by default; only their ratios matter."""

    @cached_property
    def parsed_sentences(self) -> list[Sentence]:
        return parse_all(self.sentences)

    def proposer_in_use(self) -> str | None:
        return None

    def with_default_proposer(self, name: str | None) -> Self:
        return self

    def model_names(self) -> list[str]:
        """Every model that the job needs, in any role."""
        proposer = self.proposer_in_use()
        return list(dict.fromkeys([*self.models, *([] if proposer is None else [proposer])]))

    def split(self) -> list[RunInput]:
        seen: Counter[Sentence] = Counter()
        inputs = []
        for text, sentence in zip(self.sentences, self.parsed_sentences, strict=True):
            inputs.append(RunInput(sentence=text, repeat=seen[sentence]))
            seen[sentence] += 1
        return inputs

    @model_validator(mode="before")
    @classmethod
    def _write_out_size(cls, given: Any) -> Any:
        chosen = ("vocabulary", "vocabulary_size")
        if isinstance(given, dict) and all(given.get(field) is None for field in chosen):
            return {**given, "vocabulary_size": DEFAULT_VOCABULARY_SIZE}
        return given

    @model_validator(mode="after")
    def _check_cohort(self) -> Self:
        if not 1 <= len(self.sentences) <= MAX_SENTENCES:
            raise InputError(
                f"a job takes 1 to {MAX_SENTENCES} sentences; this one has {len(self.sentences)}"
            )
        _ = self.parsed_sentences
        if len(self.models) < 2:
            raise InputError(
                f"controversy needs at least two models, and the job names {len(self.models)}"
            )
        name, count = Counter(self.models).most_common(1)[0]
        if count > 1:
            raise InputError(f"the model {name!r} is named {count} times; name each model once")
        if self.weights is not None and len(self.weights) != len(self.models):
            raise InputError(
                f"{len(self.weights)} weights do not suit {len(self.models)} models; give one each"
            )
        return self


class ScoreSpec(CohortSpec):
    """Measure the controversy of sentences."""

    kind: Literal["score"] = "score"


class SynthesizeSpec(CohortSpec):
    """Edit each sentence, a word at a time, to raise its controversy."""

    kind: Literal["synthesize"] = "synthesize"
    preset: Preset = "default"
    """`thesis` has discounted acceptance and no budget, and takes hours on a CPU."""
    sampler: SamplerName = "masked"
    """Where new words come from: a masked model, or the 10,000 most frequent at random."""
    proposer: str | None = None
    """The masked sampler's model. By default the deployment's, or bert-base-uncased."""
    proposals: int = Field(25, ge=1, le=MAX_PROPOSALS)
    """How many replacements, and how many insertions, go in each pool."""
    acceptance: AcceptanceName = "greedy"
    """Compare whole scores (greedy, the default), or the positions from the edit on."""
    discount: float = Field(_DISCOUNT, gt=0, le=1)
    """Discounted acceptance weighs each position this much less than the one before."""
    min_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """The fewest words. By default the seed's length less 3, and at least 3."""
    max_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """The most words. By default the seed's length plus 3."""
    seed: int = Field(0, ge=0, le=_LARGEST)
    """Seeds the random choices."""
    patience: int = Field(1000, ge=1, le=_LARGEST)
    """Stop after this many iterations without a new best score."""
    max_evaluations: int | None = Field(None, ge=1, le=_LARGEST)
    """Stop after scoring this many candidates for a sentence."""
    time_limit: float | None = Field(None, gt=0)
    """Stop after this many seconds a sentence: 60 if no limit and no preset is given."""

    def proposer_in_use(self) -> str | None:
        return self.proposer

    def with_default_proposer(self, name: str | None) -> Self:
        if self.sampler != "masked" or self.proposer is not None:
            return self
        if name is None:
            raise InputError(
                "this deployment has no default proposer; name a served masked model as the "
                "proposer, or choose the random sampler"
            )
        return self.model_copy(update={"proposer": name})

    def length_bounds(self, seed: Sentence) -> tuple[int, int]:
        return (
            self.min_words or max(_SHORTEST, len(seed) - _LENGTH_SLACK),
            self.max_words or min(MAX_SENTENCE_WORDS, len(seed) + _LENGTH_SLACK),
        )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        """Write the preset's settings out, so that a stored spec never depends on defaults."""
        if not isinstance(given, dict):
            return given
        if given.get("preset") == "thesis":
            return {"acceptance": "discounted", **given}
        if given.get("max_evaluations") is None and given.get("time_limit") is None:
            return {**given, "time_limit": DEFAULT_TIME_LIMIT}
        return given

    @model_validator(mode="after")
    def _check_unused(self) -> Self:
        if self.proposer is not None and self.sampler != "masked":
            raise InputError(f"the {self.sampler} sampler asks no proposer; drop one of the two")
        if self.discount != _DISCOUNT and self.acceptance != "discounted":
            raise InputError("a discount needs discounted acceptance; choose that, or drop it")
        return self

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        low, high = self.min_words or 1, self.max_words or MAX_SENTENCE_WORDS
        if low > high:
            raise InputError(f"min_words, {low}, is above max_words, {high}; swap or widen them")
        for number, sentence in enumerate(self.parsed_sentences, 1):
            if not low <= len(sentence) <= high:
                raise InputError(
                    f"sentence {number} has {len(sentence)} words, outside the bounds of {low} to "
                    f"{high}; widen min_words and max_words, or change the sentence"
                )
        return self


JobSpec = Annotated[ScoreSpec | SynthesizeSpec, Field(discriminator="kind")]
