"""How a request chooses its vocabulary."""

from functools import cached_property
from typing import Any, Self

from pydantic import model_validator

from contrasent.core.errors import InputError
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE, Vocabulary, most_frequent
from contrasent.schema import Input


class VocabularyChoice(Input):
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
    """A stored job must not depend on a default."""

    @model_validator(mode="before")
    @classmethod
    def _write_out_size(cls, given: Any) -> Any:
        chosen = ("vocabulary", "vocabulary_size")
        if isinstance(given, dict) and all(given.get(field) is None for field in chosen):
            return {**given, "vocabulary_size": DEFAULT_VOCABULARY_SIZE}
        return given
