"""A job's options, in groups. Each is defined once, and a kind of job is composed of groups.

A field here is at once a REST field, a Python argument, a flag and a line of the reference.
"""

import re
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from contrasent.core import limits
from contrasent.core.errors import InputError
from contrasent.core.protocols import LEFT_TO_RIGHT, ReadoutName, WordReadout
from contrasent.core.typography import straightened_words, tidied
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE, Vocabulary, most_frequent
from contrasent.schema import Input

DEFAULT_PROPOSER = "google-bert/bert-base-uncased"
NO_MODEL = "none"
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Group(Input):
    """Options that belong together. Help shows them under their `TOPIC`."""

    TOPIC: ClassVar[str]

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """With what follows from them written out, so that no stored job depends on a default."""
        return given

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: Any) -> Any:
        return cls.completed(given) if isinstance(given, dict) else given


class UsersText(Group):
    """A request whose text is read as a file's is, so that no route gives another score."""

    as_typed: StrictBool = False
    """Keep curly quotes, invisible marks, and a treebank's spaces as in "do n't go ."."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("as_typed"):
            return given
        found = dict(given)
        for field in ("sentences", "prefixes"):
            if _are_texts(given.get(field), limits.MAX_SENTENCES):
                found[field] = list(map(tidied, given[field]))
        if _are_texts(given.get("vocabulary"), limits.MAX_VOCABULARY_SIZE):
            found["vocabulary"] = straightened_words(given["vocabulary"])
        return found


def _are_texts(value: object, most: int) -> bool:
    """Anything else is left for its field to refuse."""
    if not isinstance(value, list | tuple):
        return False
    return len(value) <= most and all(isinstance(text, str) for text in value)


class OneModel(Group):
    TOPIC = "Models"
    model: Name
    """The model to read: a Hugging Face name, a local folder or PLUGIN:ARGUMENT."""

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "models" in given:
            raise InputError("this kind of job looks inside one model; name it as `model`")
        return given


class Cohort(Group):
    TOPIC = "Models"
    models: list[Name]
    """The models to compare: Hugging Face names, local folders or PLUGIN:ARGUMENT."""
    weights: list[Annotated[float, Field(gt=0, le=1e9)]] | None = None
    """Each model's weight in the objective. Equal by default; only their ratios matter."""
    maps: list[str] | None = None
    """For each model, in any order, a map that `encode` saved. REST takes uploads' hashes."""

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        for noun, items in (("weights", self.weights), ("maps", self.maps)):
            if items is not None and len(items) != len(self.models):
                raise InputError(
                    f"the job has {len(self.models)} models, and of {noun} {len(items)}; "
                    "give one each"
                )
        return self


class Helpers(Group):
    TOPIC = "Models"
    proposer: str | None = None
    """The masked model that samplers ask. By default the deployment's, or bert-base-uncased."""
    judge: str | None = None
    """The model, outside the cohort, that writes and judges, or none. By default SmolLM2."""
    lexicon: str | None = None
    """SUBTLEX-US with Dom_PoS_SUBTLEX, in place of Brill's lexicon. REST takes an upload's hash."""


class VocabularyChoice(Group):
    TOPIC = "Vocabulary"
    vocabulary_size: int | None = None
    """Use this many of the most frequent words of SUBTLEX-US. The default is 3,000."""
    vocabulary: list[str] | None = None
    """Use these words instead, in their own order and spelling."""

    @cached_property
    def shared_vocabulary(self) -> Vocabulary:
        if self.vocabulary is not None:
            return Vocabulary.of(self.vocabulary)
        size = self.vocabulary_size
        return most_frequent(DEFAULT_VOCABULARY_SIZE if size is None else size)

    @model_validator(mode="after")
    def _check_vocabulary(self) -> Self:
        if self.vocabulary is not None and self.vocabulary_size is not None:
            raise InputError("give a vocabulary size or a vocabulary's words, not both")
        _ = self.shared_vocabulary
        return self


class JobVocabulary(VocabularyChoice):
    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        is_chosen = any(given.get(field) is not None for field in cls.model_fields)
        return given if is_chosen else given | {"vocabulary_size": DEFAULT_VOCABULARY_SIZE}


class ReadoutChoice(Group):
    TOPIC = "Readout"
    readout: ReadoutName = LEFT_TO_RIGHT.name
    """`uncorrected` drops a causal model's word-end correction. A masked model can also give a
    `chain` over random word orders, or the pseudo-log-likelihood, `pll`."""
    orders: int = Field(LEFT_TO_RIGHT.orders, ge=1, le=limits.MAX_ORDERS)
    """How many word orders a chain is averaged over."""
    order_seed: int = Field(LEFT_TO_RIGHT.order_seed, ge=0, lt=2**32)
    """Seeds a chain's word orders."""

    @staticmethod
    def of(way: WordReadout) -> "ReadoutChoice":
        return ReadoutChoice(readout=way.name, orders=way.orders, order_seed=way.order_seed)

    @property
    def word_readout(self) -> WordReadout:
        return WordReadout(self.readout, self.orders, self.order_seed)

    @model_validator(mode="after")
    def _check_readout(self) -> Self:
        if self.readout != "chain" and self.word_readout != WordReadout(self.readout):
            raise InputError('`orders` and `order_seed` need `readout="chain"`; add it, or neither')
        return self


def _listed(given: Any) -> list[Any]:
    """One number is a list of one, and "8-12" is a range with both its ends."""
    numbers: list[Any] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, str) and (ends := re.fullmatch(r"(\d{1,9})-(\d{1,9})", item)):
            span = range(int(ends[1]), int(ends[2]) + 1)
            if not 0 < len(span) <= limits.MAX_SENTENCES - len(numbers):
                raise InputError(
                    f"the range {item} is empty or too long; write the lower end first, "
                    f"and give up to {limits.MAX_SENTENCES} numbers"
                )
            numbers += span
        else:
            numbers.append(item)
    return numbers


# The model knows the ranges, and names them. These bounds only keep a number exact in JSON.
Number = Annotated[int, Field(ge=-(2**31), le=2**31)]
Numbers = Annotated[
    list[Number],
    Field(min_length=1, max_length=limits.MAX_SENTENCES),
    BeforeValidator(_listed, json_schema_input_type=Number | list[Number]),
]
