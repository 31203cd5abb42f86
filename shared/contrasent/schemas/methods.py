"""The settings of the two methods by which `dream` and `restyle` pursue their aims."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_FRAMES, MAX_STEPS
from contrasent.core.sentence import EditKind
from contrasent.schema import Input
from contrasent.schemas.settings import (
    Name,
    Place,
    SearchSettings,
    like,
    search_within,
    with_limits,
)

Method = Literal["fluent", "sleeptalk"]


class SleepTalkSettings(Input):
    steps: int = Field(200, ge=1, le=MAX_STEPS)
    """How many gradient steps sleeptalk takes."""
    rate: float = Field(0.003, gt=0)
    """A step's length as a share of the seed's embeddings' or, unnormalized, of the gradient's."""
    normalize: bool = True
    """Give every step one length, whatever the gradient's."""
    every: int = Field(10, ge=1, le=MAX_STEPS)
    """Keep a frame, with its text and its scores, once in so many steps."""


class FluentSettings(Input):
    beam: int = like("beam")
    fluency: bool = like("fluency", description="Return only what the judge finds fit.")
    strictness: float = like("strictness")
    proposals: int = like("proposals", 25)
    min_words: int | None = like("min_words")
    max_words: int | None = like("max_words")
    edits: list[EditKind] = like("edits")
    frozen: list[Place] = like("frozen")
    keep: int = like("keep", 0, "How many opening words stay, up to a third of the seed.")
    allow_names: bool = like("allow_names")
    allow_obscenities: bool = like("allow_obscenities")
    blocked_words: list[str] = like("blocked_words")
    constraints: list[Name] = like("constraints")
    options: dict[str, dict[str, JsonValue]] = like("options")
    patience: int = like("patience")
    target_score: float | None = like("target_score")
    max_evaluations: int | None = like("max_evaluations")
    time_limit: float | None = like(
        "time_limit", description="Stop after this many seconds a run: 60 if no limit is given."
    )


class _Choice(Input):
    method: Method = "fluent"
    """`fluent` searches over real words. `sleeptalk` follows the gradient of the embeddings."""
    preset: Literal["default", "paper"] = "default"
    """`paper` is the method sleeptalk, with the settings of Yue and Samson."""
    seed: int = like("seed")


class MethodSettings(FluentSettings, SleepTalkSettings, _Choice):
    PAPER: ClassVar[Mapping[str, Any]]

    @cached_property
    def search(self) -> SearchSettings:
        """Of the method fluent. Its runner brings the objective, and wraps the sampler."""
        fields = [*self.read_by("fluent"), "seed"]
        return search_within(self, fields, sampler="masked", two_masks=0, screening=0)

    def read_by(self, method: Method) -> list[str]:
        """The fields that the other method ignores."""
        return list((FluentSettings if method == "fluent" else SleepTalkSettings).model_fields)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        """Write the preset's settings out, so that a stored spec never depends on defaults."""
        if not isinstance(given, dict):
            return given
        is_paper = given.get("preset") == "paper"
        if given.get("method", "sleeptalk" if is_paper else "fluent") == "sleeptalk":
            return {"method": "sleeptalk", **(cls.PAPER if is_paper else {}), **given}
        return with_limits(given)

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        other: Method = "sleeptalk" if self.method == "fluent" else "fluent"
        for field in self.read_by(other):
            if getattr(self, field) != type(self).model_fields[field].default:
                raise InputError(
                    f"the {field} setting needs the method {other}; choose that, or drop it"
                )
        if self.method == "fluent":
            if self.preset == "paper":
                raise InputError("the preset paper is of the method sleeptalk; drop one of the two")
            _ = self.search
        if self.steps > MAX_FRAMES * self.every:
            raise InputError(
                f"{self.steps} steps with a frame every {self.every} give more than {MAX_FRAMES} "
                f"frames; raise every to {-(-self.steps // MAX_FRAMES)}"
            )
        return self
