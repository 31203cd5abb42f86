"""What every kind of job has: sentences, models in their roles, and a way to split into runs."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import ConfigDict, Field, create_model, model_validator

from contrasent import options
from contrasent.core.columns import Cell, check_columns
from contrasent.core.dreaming import Target
from contrasent.core.errors import InputError
from contrasent.core.files import JobFiles
from contrasent.core.limits import MAX_SENTENCE_WORDS, MAX_SENTENCES
from contrasent.core.parts import BUILT_IN, Role
from contrasent.core.protocols import ModelInfo, WordReadout, require_readout, require_sound
from contrasent.core.sentence import Sentence, parse_all
from contrasent.core.vocabulary import Vocabulary
from contrasent.options.search import SWEEP_GROUPS, Budget, Measure, SearchSettings
from contrasent.schema import Output

G = TypeVar("G", bound=options.Group)
S = TypeVar("S", bound="Spec")


class RunInput(Output):
    """One run's part of a job."""

    sentence: str
    repeat: int
    """How many copies of the sentence come before it in the job."""


def _require_kind(schema: dict[str, Any]) -> None:
    """`kind` has a default for Python's sake, but a request must give it."""
    schema["required"] = ["kind", *schema["required"]]


class Spec(options.UsersText):
    """A kind adds its own fields, and is `composed` of groups for the others."""

    model_config = ConfigDict(json_schema_extra=_require_kind)
    GROUPS: ClassVar[tuple[type[options.Group], ...]] = ()
    FIXED: ClassVar[Mapping[str, Any]] = {}  # the settings of its sweep that it does not offer

    kind: str
    sentences: list[str]
    """The sentences, of up to 128 words each."""
    columns: dict[Annotated[str, Field(min_length=1)], list[Cell]] | None = None
    """Your own ids and conditions, by name: a value for each sentence. Results carry them."""

    @staticmethod
    def labels(fields: Mapping[str, Any]) -> Sequence[str | None]:
        """Of a sentence's runs. It reads a stored job's fields, which need not validate today."""
        return [None]

    @staticmethod
    def excerpt(sentences: Sequence[str], checkpoint: Mapping[str, Any] | None) -> dict[int, str]:
        """The sentences, by place, that a run's next slice needs beyond its own."""
        return {}

    @staticmethod
    def most_words(fields: Mapping[str, Any]) -> int:
        """Of a text. If that is more than a sentence's, runs deal with a model's positions."""
        return MAX_SENTENCE_WORDS

    def parsed(self) -> list[Sentence]:
        return parse_all(self.sentences, self.most_words(dict(self)))

    def searches(self) -> Sequence[SearchSettings]:
        """Those that edit its sentences: one, or the several that are compared."""
        return [self.search_settings] if any(issubclass(g, Budget) for g in self.GROUPS) else []

    def measures(self) -> Sequence[Measure]:
        """The settings that name the job's parts."""
        return [self.group(Measure)] if Measure in self.GROUPS else self.searches()

    def targets(self, files: JobFiles) -> Sequence[Target]:
        """Of a job that looks inside its model: what the runs of its first sentence are after."""
        return []

    def first_checkpoint(self) -> dict[str, Any] | None:
        """Where each run starts, if that takes a view of the whole job."""
        return None

    def split(self) -> list[RunInput]:
        """A sentence's runs follow each other."""
        seen: Counter[Sentence] = Counter()
        inputs = []
        for text, sentence in zip(self.sentences, self.parsed(), strict=True):
            inputs += [RunInput(sentence=text, repeat=seen[sentence])] * self.runs_per_sentence
            seen[sentence] += 1
        return inputs

    def group(self, group: type[G]) -> G:
        """The job's values of these options. Those that it does not offer have their defaults."""
        return group.model_validate({f: v for f, v in self if f in group.model_fields})

    @cached_property
    def search_settings(self) -> SearchSettings:
        """Of a kind that offers all of a search's options, or else a sweep's."""
        if SearchSettings in self.GROUPS:
            return self.group(SearchSettings)
        given = {f: v for f, v in self if any(f in group.model_fields for group in SWEEP_GROUPS)}
        usual = type(self).model_fields["strictness"].default
        if not given["fluency"] and given.pop("strictness") != usual:
            raise InputError("`strictness` needs fluency; choose that, or drop it")
        return SearchSettings(**given, **self.FIXED)

    @cached_property
    def runs_per_sentence(self) -> int:
        return len(self.labels(dict(self)))

    @cached_property
    def shared_vocabulary(self) -> Vocabulary | None:
        if options.JobVocabulary not in self.GROUPS:
            return None
        return self.group(options.JobVocabulary).shared_vocabulary

    @cached_property
    def word_readout(self) -> WordReadout:
        return self.group(options.ReadoutChoice).word_readout

    def vocabulary_hash(self) -> str:
        """Empty if the job has no vocabulary."""
        return self.shared_vocabulary.hash if self.shared_vocabulary else ""

    def all_parts(self) -> list[tuple[Role, str]]:
        return list(dict.fromkeys(part for measure in self.measures() for part in measure.parts()))

    def cohort(self) -> list[str]:
        """The models that the job is about."""
        if options.Cohort in self.GROUPS:
            return self.group(options.Cohort).models
        return [self.group(options.OneModel).model]

    def helpers(self) -> dict[str, str]:
        """The names of the models in roles beside the cohort's: `proposer` and `judge`."""
        named = self.group(options.Helpers)
        judge = None if named.judge == options.NO_MODEL else named.judge
        roles = {"proposer": named.proposer, "judge": judge}
        return {role: name for role, name in roles.items() if name is not None}

    def model_names(self) -> list[str]:
        """Every model that the job needs, in any role."""
        return list(dict.fromkeys([*self.cohort(), *self.helpers().values()]))

    def judges(self) -> bool:
        """Whether its judge must write or give verdicts, and not losses alone."""
        return any(search.fluency or search.needs("judge") for search in self.searches())

    def with_defaults(self, proposer: str | None, judge: str | None) -> Self:
        """The job with these in the roles that it needs and has left open."""
        named = self.group(options.Helpers)
        filled: dict[str, str | None] = {}
        if named.proposer is None and any(search.needs("proposer") for search in self.searches()):
            if proposer is None:
                raise InputError(
                    "this deployment has no default proposer; name a served masked model as the "
                    "`proposer`, or choose a sampler or a method that needs none"
                )
            filled["proposer"] = proposer
        if self.judges() or any(search.rerank for search in self.searches()):
            filled["judge"] = named.judge or judge
            if filled["judge"] in (None, options.NO_MODEL):
                raise InputError(
                    "fluency and re-ranking need a judge, and the job has none; "
                    "name one, or do without by `fluency=False`"
                )
            self._require_outside(filled["judge"])
        return self.model_copy(update=filled)

    def check_models(self, cohort: Sequence[ModelInfo]) -> None:
        """Refuse a cohort that does not suit the job."""
        require_readout(self.word_readout, cohort)
        if len(cohort) > 1:  # a model that is alone is compared with none
            for model in cohort:
                require_sound(model, self.sentences, self.word_readout)

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        for group in cls.GROUPS:
            given = group.completed(given)
        return given

    def check(self) -> None:
        """Refuse what no single field shows."""
        for group in self.GROUPS:
            self.group(group)
        self.check_sentences()
        check_columns(self.columns or {}, len(self.sentences))
        if options.Cohort in self.GROUPS:
            self._check_cohort(self.group(options.Cohort))

    def check_sentences(self) -> None:
        if not 1 <= (count := len(self.sentences)) <= MAX_SENTENCES:
            raise InputError(f"a job takes 1 to {MAX_SENTENCES} sentences; this one has {count}")
        require_few_runs(count * self.runs_per_sentence)
        for number, sentence in enumerate(self.parsed(), 1):
            for search in self.searches():
                search.check_seed(sentence, f"sentence {number}")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check()
        return self

    def _check_cohort(self, cohort: options.Cohort) -> None:
        measures = self.measures()
        objectives = [BUILT_IN["objective"].get(measure.objective) for measure in measures]
        fewest = max((part.fewest_models if part else 1 for part in objectives), default=2)
        if (count := len(cohort.models)) < fewest:
            raise InputError(f"controversy needs at least two models, and the job names {count}")
        name, count = Counter(cohort.models).most_common(1)[0]
        if count > 1:
            raise InputError(f"the model {name!r} is named {count} times; name each model once")
        self._require_outside(self.group(options.Helpers).judge)
        for measure in measures:
            if cohort.maps is None and measure.needs("maps"):
                raise InputError(
                    f"the objective {measure.objective} needs a map for each model; "
                    "fit them with `encode`, and give them as `maps`"
                )
        if cohort.maps is not None and not any(m.may_read("maps") for m in measures):
            raise InputError(
                "maps need the objective brain, brain-rms, drive or suppress; "
                "choose one, or drop them"
            )

    def _require_outside(self, judge: str | None) -> None:
        if options.Cohort in self.GROUPS and judge in self.cohort():
            raise InputError(
                f"the judge, {judge}, is in the cohort, and would favour its own sentences; "
                "name another `judge`, or do without by `fluency=False`"
            )


def require_few_runs(runs: int) -> None:
    if runs > MAX_SENTENCES:
        raise InputError(
            f"the job has {runs} runs; the limit is {MAX_SENTENCES}, so use fewer sentences, "
            "or fewer settings, models or neurons"
        )


def composed(
    *groups: type[options.Group],
    without: Collection[str] = (),
    defaults: Mapping[str, Any] = {},
    about: Mapping[str, str] = {},
) -> Callable[[type[S]], type[S]]:
    """Gives a spec the fields of these groups, flat, with any defaults and help of its own."""

    def compose(spec: type[S]) -> type[S]:
        fields: dict[str, Any] = {}
        for name, info in (field for group in groups for field in group.model_fields.items()):
            if name not in without:
                default = defaults.get(name, info.default)
                own = Field(default, description=about.get(name, info.description))
                fields[name] = Annotated[info.annotation, *info.metadata, own]
        made = create_model(
            spec.__name__, __base__=spec, __doc__=spec.__doc__, __module__=spec.__module__, **fields
        )
        made.GROUPS = groups
        return made

    return compose
