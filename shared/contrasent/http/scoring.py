"""Requests to a scoring service, and its answers."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from contrasent.core import VERSION, limits, protocols
from contrasent.core.errors import InputError
from contrasent.core.protocols import Continuation, Cue, ModelInfo, Pooling, Scorer, normalized
from contrasent.core.sentence import Gap, Sentence, parse_all, split_words
from contrasent.core.vocabulary import Vocabulary
from contrasent.options import ReadoutChoice, UsersText, VocabularyChoice
from contrasent.schema import Input, Output

FLOAT32_MEDIA_TYPE = "application/octet-stream"
FLOAT32 = "<f4"
VOCABULARY_HEADER = "Contrasent-Vocabulary"  # the hash of the vocabulary that was used
QUEUED_HEADER = "Contrasent-Queued-Seconds"  # the part of its time that went to other requests
MODEL_HEADER = "Contrasent-Model"  # the identity of the model that answered

ServedModel = Annotated[str, Field(description="A model that the deployment serves.")]


class Prefixes(VocabularyChoice):
    prefixes: list[str] = Field(min_length=1, max_length=limits.MAX_SENTENCES)
    """Beginnings of sentences. Punctuation at the end is read as typed."""
    allow_empty: bool = False
    """Take an empty prefix to ask for a sentence's first word, and not for a mistake."""
    tolerance: float = Field(0, ge=0, le=1)
    """How far each distribution may be from the exact one, in total variation. More is cheaper:
    1 reads only words' first pieces."""

    @model_validator(mode="after")
    def _check_prefixes(self) -> Self:
        for number, prefix in enumerate(self.prefixes, 1):
            if prefix or not self.allow_empty:
                split_words(prefix, f"prefix {number}")
        return self

    def require_room(self, vocabulary: Vocabulary) -> None:
        most = limits.MAX_DISTRIBUTION_VALUES // len(vocabulary)
        if len(self.prefixes) > most:
            raise InputError(
                f"{len(self.prefixes)} prefixes are too many for {len(vocabulary)} words; "
                f"send up to {most} at a time"
            )


class ModelPrefixes(UsersText, Prefixes):
    model: ServedModel


class VocabularyReference(VocabularyChoice):
    vocabulary_hash: str | None = None
    """Alone, it names a vocabulary sent earlier. With words or a size, they must match it."""


class NextWordRequest(Prefixes, VocabularyReference):
    normalize: bool = True
    """If false, probabilities are among all that the model can write, and sum to its coverage."""


class Distributions(Output):
    words: list[str]
    log_probs: list[list[float]]
    """Each word's share of the vocabulary's probability, in nats. A row for each prefix."""
    absolute_log_probs: list[list[float]]
    """Each word's probability among all that the model can write, in the same layout."""
    prefixes: list[str]
    vocabulary_hash: str
    model: ModelInfo
    version: str
    """Of contrasent."""
    warnings: list[str]

    @classmethod
    def read(
        cls, model: Scorer, prefixes: Sequence[str], vocabulary: Vocabulary, tolerance: float = 0
    ) -> Self:
        found = model.check([Sentence(tuple(prefix.split())) for prefix in prefixes], vocabulary)
        absolute = model.next_word(prefixes, vocabulary, tolerance, normalize=False)
        return cls(
            words=list(vocabulary.words),
            log_probs=normalized(absolute).tolist(),
            absolute_log_probs=absolute.tolist(),
            prefixes=list(prefixes),
            vocabulary_hash=vocabulary.hash,
            model=model.info(),
            version=VERSION,
            warnings=_distinct(found),
        )


class ClozeRequest(Input):
    blanks: list[protocols.Blank] = Field(min_length=1, max_length=limits.MAX_SENTENCES)
    """Each has a `prefix`, which is read as typed, and the `words` that people gave."""
    temperatures: list[Annotated[float, Field(ge=0.1, le=10)]] = Field(
        [1], min_length=1, max_length=limits.MAX_TEMPERATURES
    )
    """Of the softmax over first pieces."""

    @model_validator(mode="after")
    def _check_blanks(self) -> Self:
        if sum(len(blank.words) for blank in self.blanks) > limits.MAX_ITEMS:
            raise InputError(f"send up to {limits.MAX_ITEMS} words at a time")
        for number, blank in enumerate(self.blanks, 1):
            split_words(blank.prefix, f"prefix {number}")
            for word in blank.words:
                if split_words(word, f"a word after prefix {number}") != [word]:
                    raise InputError(f"{word[:40]!r} holds white space; give one word per entry")
        return self


class ModelClozeRequest(ClozeRequest):
    model: ServedModel


class ClozeLogProbs(Output):
    results: list[protocols.Completions]
    """For each blank."""
    model: ModelInfo
    warnings: list[str]

    @classmethod
    def read(cls, model: Scorer, request: ClozeRequest) -> Self:
        found = model.complete(request.blanks, request.temperatures)
        prefixes = [Sentence(tuple(blank.prefix.split())) for blank in request.blanks]
        return cls(
            results=found, model=model.info(), warnings=_distinct(model.check(prefixes, None))
        )


class Sentences(Input):
    sentences: list[str] = Field(max_length=limits.MAX_SENTENCES)

    def parsed(self) -> list[Sentence]:
        return parse_all(self.sentences)


class WordLogProbsRequest(ReadoutChoice, Sentences):
    pass


class ReadOnRequest(ReadoutChoice):
    excerpts: list[protocols.Excerpt] = Field(max_length=limits.MAX_SENTENCES)

    @model_validator(mode="after")
    def _check_excerpts(self) -> Self:
        if self.word_readout.looks_ahead:
            raise InputError(f"the readout {self.readout} needs whole sentences; choose another")
        if not all(0 <= excerpt.start < len(excerpt.parsed()) for excerpt in self.excerpts):
            raise InputError("an excerpt's `start` is the place of one of its words, from 0")
        return self


class Stretches(Output):
    results: list[protocols.Stretch]


class CheckRequest(Sentences, VocabularyReference):
    sentences_only: bool = False
    """Check no vocabulary, as for a model that only proposes or judges."""


class StatesRequest(Sentences):
    layers: list[int] = Field(min_length=1, max_length=1000)
    """Layer L is the output of block L, counted from 1."""
    pooling: Pooling
    """Take the state at the sentence's last piece, or the mean over its pieces."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        most = limits.MAX_POOLED_STATES // len(self.layers)
        if not 1 <= len(self.sentences) <= most:
            raise InputError(f"send 1 to {most} sentences at a time for these layers")
        return self


class ModelStatesRequest(UsersText, StatesRequest):
    model: ServedModel


class HiddenStates(Output):
    states: list[list[list[float]]]
    """(sentences, layers, units)."""
    model: ModelInfo
    warnings: list[str]

    @classmethod
    def read(cls, model: Scorer, request: StatesRequest) -> Self:
        sentences = request.parsed()
        return cls(
            states=model.hidden_states(sentences, request.layers, request.pooling).tolist(),
            model=model.info(),
            warnings=_distinct(model.check(sentences, None)),
        )


class ReadoutCheckRequest(Input):
    sentences: list[str] | None = Field(None, min_length=1, max_length=limits.MAX_CHECKED_SENTENCES)
    """English text to predict. By default, a sample of everyday sentences."""


class ModelReadoutCheckRequest(UsersText, ReadoutCheckRequest):
    model: ServedModel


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
    gaps: list[Gap] = Field(max_length=limits.MAX_SENTENCES)
    count: int = Field(25, ge=1, le=limits.MAX_OFFERS)
    masks: int = Field(1, ge=0, le=2)
    """With two, the proposals are words that the model spells in two pieces. With none, the word
    that a gap `replaces` stays in it, and they are its substitutes."""

    @model_validator(mode="after")
    def _check_gaps(self) -> Self:
        for number, gap in enumerate(self.gaps, 1):
            if not 1 <= gap.width <= (limits.MAX_PHRASE_WORDS if self.masks == 1 else 1):
                raise InputError(
                    f"gap {number} has a width of {gap.width}; "
                    f"choose 1 to {limits.MAX_PHRASE_WORDS} words, and 1 unless masks is 1"
                )
            for text in (gap.left, gap.right, gap.replaces):
                if text.strip():
                    split_words(text, f"gap {number}")
        return self


class Proposed(Output):
    words: list[list[str]]
    """For each gap, likeliest first, in mid-sentence case."""


class ContinueRequest(Input):
    cues: list[Cue] = Field(max_length=limits.MAX_SENTENCES)
    count: int = Field(25, ge=0, le=limits.MAX_OFFERS)

    @model_validator(mode="after")
    def _check_cues(self) -> Self:
        texts, words = set[str](), set[str]()  # a search's cues share nearly all of theirs
        for number, cue in enumerate(self.cues, 1):
            for text in (*cue.passage.splitlines(), cue.beginning):
                if text.strip() and text not in texts:
                    split_words(text, f"cue {number}")
                    texts.add(text)
            for word in cue.asked:
                if word not in words:
                    split_words(word, f"a word that cue {number} asks")
                    words.add(word)
        return self


class Continuations(Output):
    results: list[Continuation]


class Verdicts(Output):
    fitness: list[float]
    """For each sentence, the probability that it is grammatical, complete and sensible."""


def _distinct(warnings: Sequence[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(warning for of_text in warnings for warning in of_text))
