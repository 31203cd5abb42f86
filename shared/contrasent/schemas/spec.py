"""What every kind of job has: sentences, models in their roles, and a way to split into runs."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from contrasent.core.dreaming import Aim
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCE_WORDS, MAX_SENTENCES
from contrasent.core.materials import Materials
from contrasent.core.parts import Role
from contrasent.core.protocols import ModelInfo
from contrasent.core.readout_check import require_sound_rivals
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import Vocabulary
from contrasent.schema import Output
from contrasent.schemas.columns import Columns, check_columns
from contrasent.schemas.corpus import CorpusSummary, sift
from contrasent.schemas.settings import NO_MODEL, Measure, Name, SearchSettings
from contrasent.schemas.texts import UsersText

DEFAULT_PROPOSER = "google-bert/bert-base-uncased"

_MAX_TOP = 1000


def requiring(*fields: str) -> ConfigDict:
    """`kind` has a default for Python's sake, but a request must give it."""
    return ConfigDict(json_schema_extra={"required": ["kind", "sentences", *fields]})


def require_cohort(models: Sequence[str], fewest: int = 2) -> None:
    if len(models) < fewest:
        raise InputError(f"controversy needs at least two models, and the job names {len(models)}")
    name, count = Counter(models).most_common(1)[0]
    if count > 1:
        raise InputError(f"the model {name!r} is named {count} times; name each model once")


def require_outside_judge(judge: str | None, cohort: Sequence[str]) -> None:
    if judge in cohort:
        raise InputError(
            f"the judge, {judge}, is in the cohort, and would favour its own sentences; "
            "name another judge, or do without by --no-fluency"
        )


def require_few_runs(runs: int, job: str, factors: str) -> None:
    if runs > MAX_SENTENCES:
        raise InputError(
            f"the {job} has {runs} runs; the limit is {MAX_SENTENCES}, so use fewer {factors}"
        )


class RunInput(Output):
    """One run's part of a job."""

    sentence: str
    repeat: int
    """How many copies of the sentence come before it in the job."""


class Spec(UsersText):
    """As a rule, a job has one run a sentence."""

    sentences: list[str]
    """The sentences, of up to 128 words each."""
    columns: Columns | None = None
    """Your own ids and conditions, by name: a value for each sentence. Results carry them."""

    @cached_property
    def parsed_sentences(self) -> list[Sentence]:
        return parse_all(self.sentences)

    @abstractmethod
    def cohort(self) -> list[str]:
        """The models that the job is about."""

    def measures(self) -> Sequence[Measure]:
        """The settings that name the job's parts: one, or the several that are compared."""
        return []

    def runs_per_sentence(self) -> int:
        return 1

    def required_sentences(self) -> list[str]:
        """The job is refused unless every model can read these."""
        return self.sentences

    def check_models(self, cohort: Sequence[ModelInfo]) -> None:
        """Refuse a cohort that does not suit the job."""
        require_sound_rivals(cohort, self.sentences)

    def aims(self, materials: Materials) -> Sequence[Aim]:
        """Of a job that looks inside its model: what the runs of its first sentence pursue."""
        return []

    def decodes(self) -> bool:
        """Whether the model's head must read embeddings back as text."""
        return False

    def first_checkpoint(self) -> dict[str, Any] | None:
        """Where each run starts, if that takes a view of the whole job."""
        return None

    def all_parts(self) -> list[tuple[Role, str]]:
        return list(dict.fromkeys(part for measure in self.measures() for part in measure.parts()))

    def helpers(self) -> dict[str, str]:
        """The names of the models in roles beside the cohort's: `proposer` and `judge`."""
        return {}

    def judges(self) -> bool:
        """Whether its judge must write or give verdicts, and not losses alone."""
        return False

    def vocabulary_in_use(self) -> Vocabulary | None:
        return None

    def vocabulary_hash(self) -> str:
        """Empty if the job has no vocabulary."""
        return "" if (vocabulary := self.vocabulary_in_use()) is None else vocabulary.hash

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        """The job with these in the roles that it needs and has left open."""
        return self

    def model_names(self) -> list[str]:
        """Every model that the job needs, in any role."""
        return list(dict.fromkeys([*self.cohort(), *self.helpers().values()]))

    def work_json(self) -> str:
        """All that decides the results, by which a checkpoint knows its job."""
        return self.model_dump_json(exclude={"columns", "as_typed"})

    def split(self) -> list[RunInput]:
        """A sentence's runs follow each other."""
        seen: Counter[Sentence] = Counter()
        inputs = []
        for text, sentence in zip(self.sentences, self.parsed_sentences, strict=True):
            inputs += [RunInput(sentence=text, repeat=seen[sentence])] * self.runs_per_sentence()
            seen[sentence] += 1
        return inputs

    @model_validator(mode="after")
    def _check_input(self) -> Self:
        self._check_sentences()
        check_columns(self.columns or {}, len(self.sentences))
        return self

    def _check_sentences(self) -> None:
        if not 1 <= len(self.sentences) <= MAX_SENTENCES:
            raise InputError(
                f"a job takes 1 to {MAX_SENTENCES} sentences; this one has {len(self.sentences)}"
            )
        _ = self.parsed_sentences


class OneModelSpec(Spec):
    model: Name
    """The model to read."""

    def cohort(self) -> list[str]:
        return [self.model]

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_cohort(cls, given: Any) -> Any:
        if isinstance(given, dict) and "models" in given:
            raise InputError('this kind of job looks inside one model; name it as "model"')
        return given


class CorpusSpec(Spec):
    """A job that ranks a corpus, and gives its top. It is one run."""

    sentences: list[str]
    """The corpus. Sentences that cannot be scored are left out, and counted."""
    top: int = Field(10, ge=1, le=_MAX_TOP)
    """How many sentences to give."""
    min_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """Leave out sentences with fewer words."""
    max_words: int | None = Field(None, ge=1, le=MAX_SENTENCE_WORDS)
    """Leave out sentences with more words."""

    def required_sentences(self) -> list[str]:
        return []

    def first_checkpoint(self) -> dict[str, Any]:
        from contrasent.schemas.mining import first_checkpoint  # brings in every result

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
                "so rank a sample, or rank it in parts and merge their tops"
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


class EditingSpec(Spec):
    """A job that edits sentences, with the help of other models."""

    proposer: str | None = None
    """The masked model that samplers ask. By default the deployment's, or bert-base-uncased."""
    judge: str | None = None
    """The model, outside the cohort, that writes and judges, or none. By default SmolLM2."""

    @abstractmethod
    def measures(self) -> Sequence[SearchSettings]: ...

    def judges(self) -> bool:
        return any(search.fluency or search.needs("judge") for search in self.measures())

    def may_judge(self, name: str | None) -> bool:
        return name is not None

    def helpers(self) -> dict[str, str]:
        roles = {"proposer": self.proposer, "judge": None if self.judge == NO_MODEL else self.judge}
        return {role: name for role, name in roles.items() if name is not None}

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        filled: dict[str, str | None] = {}
        if self.proposer is None and any(search.needs("proposer") for search in self.measures()):
            if proposer is None:
                raise InputError(
                    "this deployment has no default proposer; name a served masked model as the "
                    "proposer, or choose a sampler or a method that needs none"
                )
            filled["proposer"] = proposer
        if self.judges() or any(search.rerank for search in self.measures()):
            chosen = filled["judge"] = self.judge or judge
            if chosen in (None, NO_MODEL):
                raise InputError(
                    "fluency and re-ranking need a judge, and the job has none; "
                    "name one, or do without by --no-fluency"
                )
            if not self.may_judge(chosen):
                require_outside_judge(chosen, self.cohort())
        return self.model_copy(update=filled)

    @model_validator(mode="after")
    def _check_seeds(self) -> Self:
        for number, sentence in enumerate(self.parsed_sentences, 1):
            for search in self.measures():
                search.check_seed(sentence, f"sentence {number}")
        return self
