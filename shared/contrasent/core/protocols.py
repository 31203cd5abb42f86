"""What a search needs of a model, here or in a service, and whether it is read soundly."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from contrasent.core.dreaming import Dreamer
from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_PASSAGE_WORDS
from contrasent.core.sentence import Gap, Sentence, Sentences, bare
from contrasent.core.vocabulary import Vocabulary, most_frequent

ReadoutName = Literal["left-to-right", "uncorrected", "chain", "pll"]

_FAMILIES = {"uncorrected": "causal", "chain": "masked", "pll": "masked"}
DEFAULT_JUDGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TOO_CLOSE = 0.2  # nats, by which two tails may differ from one text to another
_SAMPLED_TEXTS = 100


@dataclass(frozen=True)
class WordReadout:
    """See docs/guides/surprisal.md. A chain is averaged over `orders` drawn with `order_seed`."""

    name: ReadoutName = "left-to-right"
    orders: int = 10
    order_seed: int = 0

    @property
    def family(self) -> str | None:
        """The only one that can be read so, unless all can."""
        return _FAMILIES.get(self.name)

    @property
    def looks_ahead(self) -> bool:
        """Whether a word's value depends on the words after it."""
        return self.family == "masked"

    @property
    def rounds(self) -> int:
        """How often each word is read."""
        return self.orders if self.name == "chain" else 1

    def suiting(self, family: str) -> Self:
        """In a cohort, the models that cannot be read so are read from left to right."""
        return self if self.family == family else type(self)()

    def label(self, model: str) -> str:
        return model if self.family is None else f"{model} ({self.name})"


LEFT_TO_RIGHT = WordReadout()


@dataclass(frozen=True)
class Cue:
    """A sentence's `beginning`, which follows a `passage` and may be empty.

    It asks how likely each of `asked` is to come next: a word, or closing punctuation.
    """

    passage: str
    beginning: str
    asked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Continuation:
    """The answer to a cue. `log_probs` are by word, and of its first piece alone.

    `prospect`, from 0 to 1, is how well the beginning bodes for a fit sentence. A judge without a
    trained head gives 1.
    """

    log_probs: dict[str, float]
    prospect: float = 1.0


@dataclass(frozen=True)
class Blank:
    """A cloze trial's prefix, and the words that people gave."""

    prefix: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Excerpt:
    """A text of any length, whose words before `start` have been read."""

    text: str
    start: int = 0

    def parsed(self) -> Sentence:
        return Sentence.parse(self.text, "an excerpt", MAX_PASSAGE_WORDS)


@dataclass(frozen=True)
class Stretch:
    """The log-probabilities of an excerpt's next words. The closing's comes with the last one's."""

    log_probs: list[float]
    warnings: list[str]


@dataclass(frozen=True)
class Completions:
    """`word_next` is the probability that a word comes next, and not a mark or the text's end.

    `log_probs` are given that, by word and temperature. What the model cannot spell is missing.
    """

    word_next: float
    log_probs: dict[str, list[float]]


Family = Literal["causal", "masked", "span"]
FAMILIES: tuple[Family, ...] = get_args(Family)

Precision = Literal["float32", "half", "bfloat16", "float16"]
PRECISIONS: tuple[Precision, ...] = get_args(Precision)

Pooling = Literal["last", "mean"]
Layers = Sequence[int]  # counted from 1

LogProbs = NDArray[np.float32]
States = NDArray[np.float32]
ByWord = list[list[float]]  # for each sentence


def normalized(log_probs: LogProbs) -> LogProbs:
    """A softmax over the vocabulary: (prefixes, words)."""
    shifted = log_probs.astype(np.float64) - log_probs.max(1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(1, keepdims=True)), dtype=np.float32)


@dataclass(frozen=True)
class ModelSettings:
    """Which model to load, and where. None stands for what suits the model and the device."""

    name: str
    device: str = "cpu"
    family: Family | None = None
    tail: str | None = None
    revision: str | None = None
    word_end: bool = False
    precision: Precision = "float32"
    trust_remote_code: bool = False
    batch_pieces: int | None = None
    cache_megabytes: int = 256


@dataclass(frozen=True)
class ModelInfo:
    """Which weights are read, and how.

    `revision` is the hub's commit, or the SHA-256 of a local folder's files. `tail` lists the
    pieces that follow the mask, for masked models. `method` is `tree` (one pass under a tree
    attention mask) or `plain` (a sequence per branch of the word trie). `word_end` says
    that next-word distributions include the probability that the word ends. `layers` is how many
    have hidden states. `warnings` holds any doubts about the readout. `start` is the piece before
    every text, if that is not the tokenizer's own. A model is `misread` if it has learnt some
    English and yet, as it is read, predicts it worse than word frequency. `libraries` ran it.
    """

    name: str
    revision: str
    family: Family
    tail: tuple[str, ...] | None
    dtype: str
    device: str
    method: Literal["tree", "plain"]
    word_end: bool = False
    layers: int | None = None
    warnings: tuple[str, ...] = ()
    start: str | None = None
    misread: bool = False
    libraries: tuple[str, ...] = field(default=(), compare=False)

    def identity(self) -> str:
        """What decides the probabilities, as one line. The device and the method do not."""
        tail = "" if self.tail is None else f", tail {list(self.tail)!a}"
        ends = ", word ends" if self.word_end else ""
        start = "" if self.start is None else f", start {self.start!a}"
        return f"revision {self.revision}, {self.family}{start}{tail}{ends}, {self.dtype}"


def require_readout(readout: WordReadout, models: Sequence[ModelInfo]) -> None:
    """At least one of the models must have a use for it."""
    if readout.family not in (None, *(model.family for model in models)):
        families = " and ".join(f"{model.name} is {model.family}" for model in models)
        raise InputError(
            f"the readout {readout.name} is for {readout.family} models, and {families}; "
            "choose left-to-right, or another model"
        )


class Scorer(Protocol):
    """One model. Callers deal in words and never see its tokenizer."""

    def info(self) -> ModelInfo: ...

    def check(self, sentences: Sentences, vocabulary: Vocabulary | None) -> list[list[str]]:
        """Warnings for each sentence, without running the model.

        Raises InputError if a sentence is too long or a vocabulary word cannot be spelled.
        """

    def next_word(
        self,
        prefixes: Sequence[str],
        vocabulary: Vocabulary,
        tolerance: float = 0,
        normalize: bool = True,
    ) -> LogProbs:
        """Log-probabilities, (prefixes, words). The model adds the space before each word.

        The empty prefix asks for a sentence's first word. Each distribution is within `tolerance`
        of the exact one, in total variation: 0 is exact. 1 is no bound: it reads little but
        words' first pieces, and may do so in int8 or float16. Words that go unread, as they are
        or as they are guessed, hold at most that share of the words' probability.
        Unless they are normalized, the probabilities are among all that the model can write.
        """

    def complete(self, blanks: Sequence[Blank], temperatures: Sequence[float]) -> list[Completions]:
        """Of whole words, as given or in lower case. A temperature acts on their first pieces."""

    def propose(self, gaps: Sequence[Gap], count: int, masks: int = 1) -> list[list[str]]:
        """Up to `count` fillings for each gap, likeliest first, in mid-sentence case.

        With two masks, a filling is one word that the model spells in two pieces. With none, it is
        a substitute for the word that the gap replaces. The gaps share a batch, whose rounding can
        swap two words' ranks.
        """

    def continuations(self, cues: Sequence[Cue], count: int) -> list[Continuation]:
        """With what each cue asks, and the `count` likeliest words. Only a judge gives them."""

    def fitness(self, sentences: Sentences) -> list[float]:
        """The probability that each is grammatical, complete and sensible. Only a judge knows."""

    def word_log_probs(self, sentences: Sentences, readout: WordReadout = LEFT_TO_RIGHT) -> ByWord:
        """Over all that the model can write: each word's, then the closing punctuation's."""

    def read_on(self, excerpts: Sequence[Excerpt], readout: WordReadout) -> list[Stretch]:
        """The same from left to right, for as many words as one window or step holds."""

    def hidden_states(self, sentences: Sentences, layers: Layers, pooling: Pooling) -> States:
        """(sentences, layers, units). Layer L is the output of block L."""

    def dreamer(self) -> Dreamer: ...


class WordModel(ABC):
    """A lab's own left-to-right model. It is made as `Model(argument, device)`."""

    revision: str  # changes whenever the weights do, as a hash of their file would
    layers: int | None = None  # how many `hidden_states` gives, if the model has it

    @abstractmethod
    def knows(self, word: str) -> bool:
        """Whether the word, as it stands in a sentence, is read as itself and not as unknown."""

    @abstractmethod
    def log_probs(self, prefixes: Sequence[str], words: Sequence[str]) -> ArrayLike:
        """log P(word | prefix), among all that the model can write: (prefixes, words).

        A prefix is text as typed, and may be empty. Every value must be finite.
        """

    def hidden_states(self, text: str) -> ArrayLike:
        """(layers, the text's words, units)."""
        raise NotImplementedError


@dataclass(frozen=True)
class TailLoss:
    tail: str
    loss: float


@dataclass(frozen=True)
class ReadoutCheck:
    """Losses are mean nats at `positions` places, each a choice among `words` words.

    `tails` has a masked model's candidates, best first, as `--tail` takes them.
    """

    model: ModelInfo
    positions: int
    words: int
    loss: float
    frequency_loss: float
    beats_frequency: bool
    tails: tuple[TailLoss, ...]
    best_tail: str | None


def require_sound(model: ModelInfo, texts: list[str], readout: WordReadout = LEFT_TO_RIGHT) -> None:
    """Refuse a misread model that is to be compared with others on these texts.

    The check is of next words in English, and says nothing of other readouts or languages.
    """
    if model.misread and not readout.suiting(model.family).looks_ahead and _is_english(texts):
        tail = "give it a better `tail`, or " if model.family == "masked" else ""
        raise InputError(
            f"{model.name} predicts English worse than word frequency alone, although it has "
            f"learnt some, and its errors would pass for controversy; {tail}leave it out "
            f"(`contrasent check --model {model.name}` has the losses)"
        )


def _is_english(texts: Sequence[str]) -> bool:
    frequent = set(map(bare, most_frequent().words))
    words = [bare(word) for text in texts[:_SAMPLED_TEXTS] for word in text.split()]
    return 2 * sum(word in frequent for word in words) >= len(words)
