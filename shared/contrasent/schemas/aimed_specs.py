"""The jobs that look inside one model: `dream`, `restyle`, and the baseline `excite`."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from contrasent.core.dreaming import Aim, Neuron, Restyling, Site, neuron_at
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_SENTENCES
from contrasent.core.materials import Materials
from contrasent.core.sentence import EditKind
from contrasent.schema import Input
from contrasent.schemas.methods import Method, MethodSettings
from contrasent.schemas.settings import Name, SearchSettings, like
from contrasent.schemas.spec import (
    DEFAULT_PROPOSER,
    CorpusSpec,
    EditingSpec,
    OneModelSpec,
    require_few_runs,
    requiring,
)

DEFAULT_MODEL = DEFAULT_PROPOSER  # the paper's, which a deployment serves anyway


def _listed(given: Any) -> list[Any]:
    """One number is a list of one, and "8-12" is a range with both its ends."""
    numbers: list[Any] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, str) and (ends := re.fullmatch(r"(\d{1,9})-(\d{1,9})", item)):
            span = range(int(ends[1]), int(ends[2]) + 1)
            if not 0 < len(span) <= MAX_SENTENCES - len(numbers):
                raise InputError(
                    f"the range {item} is empty or too long; write the lower end first, "
                    f"and give up to {MAX_SENTENCES} numbers"
                )
            numbers += span
        else:
            numbers.append(item)
    return numbers


# The model knows the ranges, and names them. These bounds only keep a number exact in JSON.
Number = Annotated[int, Field(ge=-(2**31), le=2**31)]
Numbers = Annotated[
    list[Number],
    Field(min_length=1, max_length=MAX_SENTENCES),
    BeforeValidator(
        _listed,
        json_schema_input_type=Number | list[Number],
    ),
]
Weight = Annotated[float, Field(ge=0, le=1e9)]


class AimedSpec(OneModelSpec):
    model: Name = DEFAULT_MODEL
    """The model to look inside."""

    @abstractmethod
    def aim(self, place: int, sentence: str, materials: Materials) -> Aim:
        """Of the run in this place among the sentence's."""

    def aims(self, materials: Materials) -> Sequence[Aim]:
        return [self.aim(n, self.sentences[0], materials) for n in range(self.runs_per_sentence())]


class NeuronPlace(Input):
    site: Site = "block"
    """Where in the layer: the block's output, inside its MLP, or an attention head's output."""
    head: Number | None = None
    """The attention head, from 0, within which the unit then counts. It implies the site."""
    position: Number | None = None
    """Read at this piece of the text, from 0 or back from -1. By default, the mean over all."""

    def neuron(self, layer: int, unit: int) -> Neuron:
        return Neuron(layer, unit, self.site, self.head, self.position)

    @model_validator(mode="before")
    @classmethod
    def _imply_site(cls, given: Any) -> Any:
        has_head = isinstance(given, dict) and given.get("head") is not None
        return {"site": "attention", **given} if has_head else given

    @model_validator(mode="after")
    def _check_head(self) -> Self:
        if self.site == "attention" and self.head is None:
            raise InputError("the site attention needs a head; give one, counted from 0")
        if self.site != "attention" and self.head is not None:
            raise InputError(f"the site {self.site} has no heads; drop one of the two")
        return self


class ExciteSpec(NeuronPlace, CorpusSpec, AimedSpec):
    """Find the sentences of a corpus that excite a neuron most. It is one run."""

    model_config = requiring("layer", "unit")

    kind: Literal["excite"] = "excite"
    layer: Number
    """The block, counted from 1."""
    unit: Number
    """The unit, counted from 0."""

    def aim(self, place: int, sentence: str, materials: Materials) -> Neuron:
        return self.neuron(self.layer, self.unit)


class PursuitSpec(MethodSettings, EditingSpec, AimedSpec):
    """A job that changes each sentence for an aim."""

    judge: str | None = None
    """The model that judges fluency, or none. By default SmolLM2."""

    def measures(self) -> Sequence[SearchSettings]:
        return [self.search] if self.method == "fluent" else []

    def decodes(self) -> bool:
        return self.method == "sleeptalk"

    def read_by(self, method: Method) -> list[str]:
        return super().read_by(method) + (["proposer", "judge"] if method == "fluent" else [])


class DreamSpec(NeuronPlace, PursuitSpec):
    """Change each sentence to excite a neuron. Each layer with each unit has its own run."""

    model_config = requiring("layer", "unit")
    PAPER: ClassVar[Mapping[str, Any]] = {"steps": 400, "rate": 1, "normalize": False}

    kind: Literal["dream"] = "dream"
    layer: Numbers
    """The block, counted from 1, or several, as in 2,4,8-12."""
    unit: Numbers
    """The unit, counted from 0, or several, as in 2,4,8-12."""
    allow_repeats: list[str] = like("allow_repeats")

    def read_by(self, method: Method) -> list[str]:
        return super().read_by(method) + (["allow_repeats"] if method == "fluent" else [])

    def runs_per_sentence(self) -> int:
        return len(self.layer) * len(self.unit)

    def aim(self, place: int, sentence: str, materials: Materials) -> Neuron:
        return self.neuron(*neuron_at(place, self.layer, self.unit))

    @model_validator(mode="after")
    def _check_neurons(self) -> Self:
        _require_distinct(layer=self.layer, unit=self.unit)
        runs = len(self.sentences) * self.runs_per_sentence()
        require_few_runs(runs, "dream", "sentences, layers or units")
        return self


class RestyleSpec(PursuitSpec):
    """Give each sentence the style of a reference text."""

    model_config = requiring("style")
    PAPER: ClassVar[Mapping[str, Any]] = {"steps": 200, "start": "random"}

    kind: Literal["restyle"] = "restyle"
    style: str
    """The hash of an uploaded reference text."""
    layers: Numbers | None = None
    """The blocks whose outputs the losses read. By default the last five: BERT's 8 to 12."""
    content_weight: Weight = 1
    """The weight of the distance from the sentence's own states."""
    style_weight: Weight = 1
    """The weight of the distance from the reference's Gram matrices."""
    start: Literal["content", "random"] = "content"
    """Whether sleeptalk starts from the sentence's embeddings, or from noise."""
    steps: int = like("steps", 100, source=MethodSettings)
    rate: float = like("rate", 0.03, source=MethodSettings)
    evidence: float = Field(1, ge=-1000, le=1000)
    """By how many nats the reference must prefer a word for fluent to try it. Less is bolder."""
    beam: int = like("beam", 4)
    strictness: float = like("strictness", 0.1)
    patience: int = like(
        "patience",
        description="Stop after this many words without a gain, or a whole sweep if that is less.",
    )
    edits: list[EditKind] = like("edits", ["replace", "insert"])

    def aim(self, place: int, sentence: str, materials: Materials) -> Restyling:
        assert materials.style is not None
        layers = None if self.layers is None else tuple(self.layers)
        return Restyling(sentence, materials.style, layers, self.content_weight, self.style_weight)

    def read_by(self, method: Method) -> list[str]:
        return super().read_by(method) + (["start"] if method == "sleeptalk" else ["evidence"])

    @model_validator(mode="after")
    def _check_losses(self) -> Self:
        _require_distinct(layers=self.layers or [])
        if not (self.content_weight or self.style_weight):
            raise InputError("content_weight and style_weight are both 0; raise one")
        return self


def _require_distinct(**lists: list[int]) -> None:
    for field, numbers in lists.items():
        if len(set(numbers)) < len(numbers):
            raise InputError(f"{field} has a number more than once; give each once")
