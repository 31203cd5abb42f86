"""The options of a search, and what follows from those that are given."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from contrasent.core import limits
from contrasent.core.errors import InputError
from contrasent.core.parts import BUILT_IN, Role
from contrasent.core.sentence import EDIT_KINDS, EditKind, Sentence, bare, split_words
from contrasent.options import NO_MODEL, Group, Name

DEFAULT_TIME_LIMIT = 60.0
DEFAULT_SCREENING = 1.0
_LARGEST = 2**53 - 1  # the integers that every JSON reader keeps exactly
_LENGTH_SLACK = 3
_SHORTEST = 3
_FALSE = ("false", "0", "no", "off", "f", "n")  # as pydantic reads them
_CHOICES = {role: f"{', '.join(parts)}, or a plug-in" for role, parts in BUILT_IN.items()}
_ACCEPTANCE_OF = {"discount": "discounted", "temperature": "annealing", "cooling": "annealing"}
# Where these differ from the fields' own defaults, which are the sweep's.
_CLIMB = {
    "strategy": "climb",
    "sampler": "masked",
    "screening": 0,
    "fluency": False,
    "keep": 0,
    "proposals": 25,
}
_THESIS = {
    "acceptance": "discounted",
    "sampler": "masked",
    "two_masks": 0.5,
    "allow_names": True,
    "allow_obscenities": True,
}


def _place(given: Any) -> Any:
    """Left to itself, pydantic reads the range "0-2" as -2."""
    if not re.fullmatch(r"[-+]?\d+(\.0)?", str(given)):
        raise InputError(f"`frozen` has {str(given)[:20]!r}; list each place, as in 0,1,2,-1")
    return given


class Budget(Group):
    TOPIC = "Budget"
    time_limit: float | None = Field(None, gt=0)
    """Stop a run after this many seconds: 60 if no limit and no preset is given."""
    max_evaluations: int | None = Field(None, ge=1, le=_LARGEST)
    """Stop a run after it has scored this many candidates."""
    patience: int = Field(1000, ge=1, le=_LARGEST)
    """Stop a run after this many iterations without a new best score."""
    target_score: float | None = None
    """Stop a run once a sentence scores this much."""


def with_limits(given: dict[str, Any]) -> dict[str, Any]:
    """A search's fields, with what its judge implies, and a time limit if there is no limit."""
    is_limited = given.get("max_evaluations") is not None or given.get("time_limit") is not None
    implied = {"fluency": False} if given.get("judge") == NO_MODEL else {}
    return implied | given | ({} if is_limited else {"time_limit": DEFAULT_TIME_LIMIT})


class Beam(Group):
    TOPIC = "Search"
    beam: int = Field(16, ge=1, le=limits.MAX_BEAM)
    """How many drafts a sweep carries on."""
    proposals: int = Field(50, ge=1, le=limits.MAX_PROPOSALS)
    """How many replacements, and how many insertions, go in each pool."""
    seed: int = Field(0, ge=0, le=_LARGEST)
    """Seeds the random choices."""


class Screening(Group):
    TOPIC = "Search"
    screening: float = Field(DEFAULT_SCREENING, ge=0, le=1)
    """Score candidates within this total variation. 1 is no bound, and allows int8 or float16.
    With 0, they and the results are exact."""


class Strategy(Group):
    TOPIC = "Search"
    preset: Literal["default", "thesis"] = "default"
    """`thesis` is the thesis's search, with no fluency and no budget: hours on a CPU."""
    strategy: Literal["sweep", "climb"] = "sweep"
    """A beam from left to right, or the thesis's hill climbing, which an acceptance implies."""
    sampler: Name = Field("judge", description=f"Where words come from: {_CHOICES['sampler']}.")
    two_masks: float = Field(0.1, ge=0, le=1)
    """How often the masked samplers ask for words of two pieces, and not of one."""
    acceptance: Literal["greedy", "discounted", "annealing"] = "greedy"
    """Compare whole scores, or the positions from the edit on, or allow some steps down."""
    discount: float = Field(0.9, gt=0, le=1)
    """Discounted acceptance weighs each position this much less than the one before."""
    temperature: float = Field(0.01, gt=0)
    """Annealing at first accepts a fall in the score of this much one time in e."""
    cooling: float = Field(0.98, gt=0, le=1)
    """Annealing multiplies the temperature by this after each evaluation."""
    front: int = Field(1, ge=1, le=limits.MAX_SHORTLIST)
    """How many points of the front of score against loss a screened run confirms at its end."""
    rerank: int | None = Field(None, ge=1, le=limits.MAX_SHORTLIST)
    """Return the most coherent, under the judge, of this many best sentences."""


class Judging(Group):
    TOPIC = "Fluency"
    fluency: bool = True
    """Return only what the judge finds fit. Off for a climb, and for random words."""
    strictness: float = Field(0.5, ge=0, le=1)
    """How sure the judge must be that a result is grammatical, complete and sensible."""


class Lengths(Group):
    TOPIC = "Sentences"
    min_words: int | None = Field(None, ge=1, le=limits.MAX_SENTENCE_WORDS)
    """The fewest words that a result may have. In a search, by default 3 fewer than its seed."""
    max_words: int | None = Field(None, ge=1, le=limits.MAX_SENTENCE_WORDS)
    """The most words that a result may have. In a search, by default 3 more than its seed."""

    @property
    def bounds(self) -> tuple[int, int]:
        return self.min_words or 1, self.max_words or limits.MAX_SENTENCE_WORDS

    def length_bounds(self, seed: Sentence) -> tuple[int, int]:
        return (
            self.min_words or max(_SHORTEST, len(seed) - _LENGTH_SLACK),
            self.max_words or min(limits.MAX_SENTENCE_WORDS, len(seed) + _LENGTH_SLACK),
        )

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        low, high = self.bounds
        if low > high:
            raise InputError(f"`min_words`, {low}, is above `max_words`, {high}; swap them")
        return self


class Edits(Group):
    TOPIC = "Sentences"
    edits: list[EditKind] = Field(list(EDIT_KINDS), min_length=1)
    """The kinds of edit that are permitted."""
    frozen: list[Annotated[int, BeforeValidator(_place)]] = Field(
        [], max_length=2 * limits.MAX_SENTENCE_WORDS
    )
    """Places that keep their word: 0 is the first, and -1 the last."""
    keep: int = Field(1, ge=0, le=limits.MAX_SENTENCE_WORDS)
    """How many opening words stay, up to a third of the seed. With none, runs grow alike."""
    allow_names: bool = False
    """Let edits add names and other capitalised words."""
    allow_obscenities: bool = False
    """Let edits add obscenities and slurs."""
    allow_repeats: list[str] = Field([], max_length=limits.MAX_VOCABULARY_SIZE)
    """Words that an edit may add although the sentence has them."""
    blocked_words: list[str] = Field([], max_length=limits.MAX_VOCABULARY_SIZE)
    """Words that no edit adds, in any case."""
    constraints: list[Name] = Field([], max_length=100)
    """Plug-ins that every edit must satisfy too."""

    @model_validator(mode="after")
    def _check_word_lists(self) -> Self:
        for field in ("allow_repeats", "blocked_words"):
            for number, word in enumerate(getattr(self, field), 1):
                name = f"item {number} of `{field}`"
                if len(split_words(word, name)) > 1 or not bare(word):
                    raise InputError(f"{name}, {word[:40]!r}, is not a word; give one word each")
        return self


class PlugIns(Group):
    TOPIC = "Objective"
    options: dict[str, dict[str, JsonValue]] = Field({})
    """Plug-ins' own settings, by the plug-in's name."""


# All that a sweep reads, if the kind of job brings the objective and the sampler.
SWEEP_GROUPS = (Budget, Beam, Judging, Lengths, Edits, PlugIns)


class Measure(PlugIns):
    TOPIC = "Objective"
    objective: Name = Field("jsd", description=f"What is scored: {_CHOICES['objective']}.")
    response: str | None = None
    """The column of the maps' table to drive or suppress."""

    def parts(self) -> list[tuple[Role, str]]:
        return [("objective", self.objective)]

    def needs(self, field: str) -> bool:
        """Whether a built-in part that was chosen reads this field."""
        return any(field in BUILT_IN[r][n].reads for r, n in self.parts() if n in BUILT_IN[r])

    def may_read(self, field: str) -> bool:
        return self.needs(field) or bool(self.plug_ins())

    def plug_ins(self) -> list[str]:
        return [name for role, name in self.parts() if name not in BUILT_IN[role]]

    def ignored(self) -> dict[str, str]:
        """The fields that these parts do not read, each with what would."""
        return {} if self.may_read("response") else {"response": "the objective drive or suppress"}

    @model_validator(mode="after")
    def _check_measure(self) -> Self:
        for field, reader in self.ignored().items():
            if getattr(self, field) != type(self).model_fields[field].default:
                raise InputError(f"`{field}` needs {reader}; choose that, or drop it")
        if self.response is None and self.needs("response"):
            raise InputError(f"name the `response` to {self.objective}, one of the maps' columns")
        for name in self.options:
            if name not in self.plug_ins():
                raise InputError(
                    f"there are options for {name[:200]!r}, which is no plug-in that the job uses; "
                    "use it, or drop them"
                )
        return self


class SearchSettings(Measure, Edits, Lengths, Judging, Screening, Beam, Strategy, Budget):
    """All that a search reads. A kind of job may offer only some, and fix the others."""

    def parts(self) -> list[tuple[Role, str]]:
        constraints: list[tuple[Role, str]] = [("constraint", name) for name in self.constraints]
        return [("sampler", self.sampler), *super().parts(), *constraints]

    def ignored(self) -> dict[str, str]:
        sweeps = self.strategy == "sweep"
        ignored = {"acceptance": "the strategy climb"} if sweeps else {"beam": "the strategy sweep"}
        for field, acceptance in _ACCEPTANCE_OF.items():
            if sweeps or acceptance != self.acceptance:
                ignored[field] = f"{acceptance} acceptance"
        if not self.may_read("two_masks"):
            ignored["two_masks"] = "the sampler masked or masked-pos"
        if self.fluency is False:
            ignored |= dict.fromkeys(("strictness", "front"), "fluency")
        return super().ignored() | ignored

    def confirms(self) -> bool:
        """Whether candidates get a partial or screened score, and only the best a full one."""
        return self.strategy == "sweep" or self.screening > 0

    def check_seed(self, seed: Sentence, name: str) -> None:
        low, high = self.bounds
        if not low <= len(seed) <= high:
            raise InputError(
                f"{name} has {len(seed)} words, outside the bounds of {low} to {high}; "
                "widen `min_words` and `max_words`, or change the sentence"
            )
        for place in self.frozen:
            if not -len(seed) <= place < len(seed):
                raise InputError(
                    f"{name} has {len(seed)} words, so none to freeze at {place}; "
                    "count from 0, or back from -1"
                )
        if len({place % len(seed) for place in self.frozen}) == len(seed):
            raise InputError(f"every word of {name} is frozen; leave some to edit")

    @classmethod
    def ignored_among(cls, given: Mapping[str, Any]) -> set[str]:
        """Which of these fields, not yet validated, the parts among them would not read."""
        given = _implied(given) | dict(given)
        names = [f for f in ("strategy", "sampler", "objective", "acceptance") if f in given]
        chosen = SearchSettings.model_construct(
            **{field: str(given[field]) for field in names},  # type: ignore[arg-type]
            constraints=["any"] if given.get("constraints") else [],
            fluency=str(given.get("fluency")).lower() not in _FALSE,
        )
        return set(chosen.ignored())

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        ignored = cls.ignored_among(given)
        implied = {field: value for field, value in _implied(given).items() if field not in ignored}
        return implied | given if given.get("preset") == "thesis" else with_limits(implied | given)


def _implied(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that follow from those given, unless they are given too."""
    implied: dict[str, Any] = dict(_THESIS) if given.get("preset") == "thesis" else {}
    climbs = implied or "acceptance" in given
    if given.get("strategy", "climb" if climbs else "sweep") == "climb":
        implied |= _CLIMB
    if given.get("frozen"):
        implied["keep"] = 0
    if "two_masks" in given:
        implied["sampler"] = "masked"
    # The judge would refuse nearly all random words.
    if given.get("sampler") == "random" or given.get("judge") == NO_MODEL:
        implied["fluency"] = False
    if "strictness" in given:
        implied["fluency"] = True
    if given.get("proposer") or str(given.get("fluency", implied.get("fluency"))).lower() in _FALSE:
        implied.setdefault("sampler", "mixed")
    return implied
