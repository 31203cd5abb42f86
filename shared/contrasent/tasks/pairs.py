"""The job kind `pairs`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from statistics import median
from typing import Any, ClassVar, Literal

from rich.console import Group, RenderableType

from contrasent.core.errors import InputError
from contrasent.documents import Row
from contrasent.options import Cohort, Helpers, JobVocabulary, Name, ReadoutChoice
from contrasent.options.search import SWEEP_GROUPS, with_limits
from contrasent.schema import Output
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.synthesize import ENDING, SynthesisResult, before_and_after
from contrasent.tasks.task import Results, Task

_MAX_RIVALS = 32


def require_few_rivals(spec: Spec) -> None:
    if len(spec.cohort()) > _MAX_RIVALS:
        raise InputError(f"`models` has over {_MAX_RIVALS} to set against each other; name fewer")


def contests_of(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The model that accepts and the one that rejects, in each of a sentence's runs."""
    return [
        (accept, reject)
        for accept, reject in permutations(fields["models"], 2)
        if fields["accept"] in (None, accept) and fields["reject"] in (None, reject)
    ]


@composed(
    *(Cohort, Helpers, JobVocabulary, ReadoutChoice, *SWEEP_GROUPS),
    without=("weights", "maps", "lexicon", "edits", "min_words", "max_words"),
    defaults={"beam": 32, "models": None},
    about={
        "models": "Models to set each against each other. By default the two that are named.",
        "fluency": "Return only what the judge finds fit. Without, many break off.",
        "allow_repeats": "Words that may repeat, besides function words.",
        "target_score": "Stop a run once the drop is this many nats.",
    },
)
class PairsSpec(Spec):
    """Replace words until one model rejects a sentence that another still accepts."""

    # Its runner brings the objective and the sampler.
    FIXED: ClassVar[Mapping[str, Any]] = {"edits": ["replace"], "screening": 1}

    kind: Literal["pairs"] = "pairs"
    accept: Name | None = None
    """The model that must find the new sentence as likely as the seed. By default, each in turn."""
    reject: Name | None = None
    """The model that should find it far less likely. By default, each of the others."""

    @staticmethod
    def labels(fields: Mapping[str, Any]) -> Sequence[str]:
        return [f"accept={accept} reject={reject}" for accept, reject in contests_of(fields)]

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("models") is None:
            given = given | {"models": [given.get("accept"), given.get("reject")]}
            if None in given["models"]:
                raise InputError("name the models to `accept` and to `reject`, or some `models`")
        return super().completed(with_limits(({"keep": 0} if given.get("frozen") else {}) | given))

    def check(self) -> None:
        require_few_rivals(self)
        super().check()
        for role, name in (("accept", self.accept), ("reject", self.reject)):
            if name not in (None, *self.cohort()):
                raise InputError(f"the model to {role}, {name!r}, is not among the models; add it")
        if not self.runs_per_sentence:
            raise InputError(f"{self.accept!r} cannot both accept and reject; name two models")


class PairLogProbs(Output):
    seed: float
    synthetic: float


class PairResult(SynthesisResult):
    """Every `score` in it is the drop in the rejecting model's log-probability."""

    setting: str
    """The label of its two models."""
    accept: str
    reject: str
    log_probs: dict[str, PairLogProbs]
    """Under each model of the cohort. Empty until the run is over."""

    def by_role(self) -> dict[str, PairLogProbs]:
        roles = {"accept": self.accept, "reject": self.reject}
        return {role: self.log_probs[model] for role, model in roles.items() if self.log_probs}

    def rows(self) -> Iterator[Row]:
        own = {f"{role}_{of}": value for role, two in self.by_role().items() for of, value in two}
        yield self.model_dump(mode="json") | own


def _table(found: Results) -> RenderableType:
    """One for each two models."""

    def figures(result: PairResult) -> dict[str, tuple[str, str]]:
        both = result.by_role().items()
        return {role: (f"{one.seed:.1f}", f"{one.synthetic:.1f}") for role, one in both}

    results = found.of_kind(PairResult)
    parts = []
    for accept, reject in dict.fromkeys((result.accept, result.reject) for result in results):
        own = [result for result in results if (result.accept, result.reject) == (accept, reject)]
        drop = median(result.score for result in own)
        title = f"{accept} accepts and {reject} rejects, with a median drop of {drop:.1f} nats:"
        parts.append(Group(title, before_and_after(own, figures, ("seed", "new")), ""))
    return Group(*parts, "The figures are log-probabilities.")


TASK = Task(
    spec=PairsSpec,
    result=PairResult,
    columns=(
        *("setting", "index", "status", "accept", "reject", "seed_sentence", "sentence", "score"),
        *("accept_seed", "accept_synthetic", "reject_seed", "reject_synthetic", *ENDING),
    ),
    about="One model accepts the result as no less likely than the seed, and another rejects it. "
    "The drop is how much less likely that one finds it, in nats.",
    score_name="drop",
    table=_table,
)
