"""Requests to a scoring service, and its answers."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import (
    MAX_DISTRIBUTION_VALUES,
    MAX_PROPOSALS,
    MAX_SENTENCE_WORDS,
    MAX_SENTENCES,
)
from contrasent.core.protocols import ModelInfo, Scorer
from contrasent.core.sentence import Gap, Sentence, parse_all, split_words
from contrasent.core.version import VERSION
from contrasent.core.vocabulary import Vocabulary
from contrasent.schemas.base import Input, Output
from contrasent.schemas.vocabulary import VocabularyChoice

FLOAT32_MEDIA_TYPE = "application/octet-stream"
FLOAT32 = "<f4"
VOCABULARY_HEADER = "Contrasent-Vocabulary"  # the hash of the vocabulary that was used
QUEUED_HEADER = "Contrasent-Queued-Seconds"  # how long the request waited for its turn
MODEL_HEADER = "Contrasent-Model"  # the identity of the model that answered


class Prefixes(VocabularyChoice):
    prefixes: list[str] = Field(min_length=1, max_length=MAX_SENTENCES)
    """Beginnings of sentences. Punctuation at the end is read as typed."""

    @model_validator(mode="after")
    def _check_prefixes(self) -> Self:
        for number, prefix in enumerate(self.prefixes, 1):
            split_words(prefix, f"prefix {number}")
        return self

    def require_room(self, vocabulary: Vocabulary) -> None:
        most = MAX_DISTRIBUTION_VALUES // len(vocabulary)
        if len(self.prefixes) > most:
            raise InputError(
                f"{len(self.prefixes)} prefixes are too many for {len(vocabulary)} words; "
                f"send up to {most} at a time"
            )


class ModelPrefixes(Prefixes):
    model: str
    """A model that the deployment serves."""


class VocabularyReference(VocabularyChoice):
    vocabulary_hash: str | None = None
    """Alone, it names a vocabulary sent earlier. With words or a size, they must match it."""


class NextWordRequest(Prefixes, VocabularyReference):
    pass


class Distributions(Output):
    words: list[str]
    log_probs: list[list[float]]
    """In nats: a row for each prefix, a column for each word."""
    prefixes: list[str]
    vocabulary_hash: str
    model: ModelInfo
    version: str
    """Of contrasent."""
    warnings: list[str]

    @classmethod
    def read(cls, model: Scorer, prefixes: Sequence[str], vocabulary: Vocabulary) -> Self:
        found = model.check([Sentence(tuple(prefix.split())) for prefix in prefixes], vocabulary)
        return cls(
            words=list(vocabulary.words),
            log_probs=model.next_word(prefixes, vocabulary).tolist(),
            prefixes=list(prefixes),
            vocabulary_hash=vocabulary.hash,
            model=model.info(),
            version=VERSION,
            warnings=list(dict.fromkeys(warning for of_prefix in found for warning in of_prefix)),
        )


class Sentences(Input):
    sentences: list[str] = Field(max_length=MAX_SENTENCES)

    def parsed(self) -> list[Sentence]:
        return parse_all(self.sentences)


class CheckRequest(Sentences, VocabularyReference):
    pass


class Checked(Output):
    warnings: list[list[str]]
    """For each sentence."""


class SentenceLogProbs(Output):
    words: list[str]
    log_probs: list[float]
    """In nats, for each word, over the model's whole piece vocabulary."""
    closing: str
    closing_log_prob: float
    """Of the closing punctuation; 0 if there is none."""
    log_prob: float
    """The sum of all the above."""
    warnings: list[str]


class WordLogProbs(Output):
    results: list[SentenceLogProbs]


class ProposeRequest(Input):
    gaps: list[Gap] = Field(max_length=MAX_SENTENCES)
    count: int = Field(25, ge=1, le=MAX_PROPOSALS + MAX_SENTENCE_WORDS)

    @model_validator(mode="after")
    def _check_gaps(self) -> Self:
        for number, gap in enumerate(self.gaps, 1):
            for text in (gap.left, gap.right):
                if text.strip():
                    split_words(text, f"gap {number}")
        return self


class Proposed(Output):
    words: list[list[str]]
    """For each gap, likeliest first, in mid-sentence case."""
