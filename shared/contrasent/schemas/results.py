"""What a job gives: the document that `--json` prints and `/v1/jobs/{id}/results` returns."""

from typing import Any, Literal, TypeVar

from pydantic import Field, computed_field

from contrasent.core.columns import Cell
from contrasent.core.protocols import ModelInfo
from contrasent.core.sentence import EditKind, plain_form
from contrasent.schema import Output
from contrasent.schemas.columns import Labelled, when_set
from contrasent.schemas.corpus import CorpusSummary
from contrasent.schemas.jobs import Status

T = TypeVar("T")


class Peak(Output):
    """What the models predict at a sentence's most controversial position."""

    position: int
    """The place of the prefix's last word, from 0."""
    words: list[str]
    """Each model's five likeliest words, together."""
    probabilities: list[list[float]]
    """A row for each model, a column for each of these words."""


class _Vetoable(Output):
    vetoed: bool = when_set(False)
    """Someone has vetoed its sentence on the gateway, so `select` will not choose it."""


class ScoreResult(_Vetoable, Labelled):
    index: int
    """The sentence's place in the job, from 0."""
    sentence: str
    score: float
    """The mean of `positions`, if there are any."""
    positions: list[float]
    """The objective after word 1, ..., after word n. Empty if it takes the sentence whole."""
    coverage: list[list[float]] = Field([])
    """A row for each model: the share of its probability on the vocabulary, at each position."""
    warnings: list[str]
    peak: Peak | None = None
    """Null until the run is over, and without `positions`."""


class Step(Output):
    edit: EditKind
    position: int
    """The edited word's place, from 0."""
    width: int = 1
    """How many words were replaced, inserted or deleted."""
    sentence: str


class HistoryEntry(Step):
    evaluation: int
    score: float


class BestScore(Output):
    evaluation: int
    score: float


class Finalist(Output):
    sentence: str
    score: float
    loss: float
    """Nats a word under the judge. The lower, the more coherent."""


class SynthesisResult(ScoreResult):
    """`sentence` is the best that the run saw or, with `rerank`, the most coherent of the best."""

    seed_sentence: str
    initial_score: float
    initial_positions: list[float] = Field([])
    """The seed's `positions`. Empty in a result from before version 0.6."""
    stop_reason: str | None
    """The limit that was reached, or `no_edits`, `cancelled` or `failed`; null while running."""
    evaluations: int
    history: list[HistoryEntry]
    """The accepted edits, in order. With a `trail`, each confirmed best sentence, as one edit."""
    trail: list[Step] | None = None
    """Of a sweep or a screened run: the edits that lead from the seed to `sentence`."""
    front: list[Finalist] = Field([])
    """With fluency: the sentences that no other beats in both score and loss, highest first."""
    best_scores: list[BestScore] = Field([])
    """Each new best score, in order."""
    initial_loss: float | None = None
    loss: float | None = None
    """Nats a word under the judge, once a run that has one is over."""
    shortlist: list[Finalist] = Field([])
    """The sentences that were re-ranked, most coherent first."""
    initial_fitness: float | None = None
    fitness: float | None = None
    """With fluency: the judge's probability that the sentence is fit to show a participant."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def unchanged(self) -> bool:
        """The run has found nothing better than its seed, which is its `sentence`."""
        return plain_form(self.sentence) == plain_form(self.seed_sentence)


class ComparedResult(SynthesisResult):
    setting: str
    """The label of its setting."""
    readings: int
    """Texts that each model of the cohort was asked to read, cached or not."""
    seconds: float
    """The run's share of the time spent on models."""


class Frame(Output):
    """The method sleeptalk after so many steps."""

    step: int
    sentence: str
    """What the model's head makes of the embeddings."""
    bleu: float
    """Of `sentence` against the seed, from 0 to 100."""
    embedding_score: float
    """The embeddings' own score, which no text need reach."""
    score: float | None
    """When `sentence` is fed to the model. Null if it has too many pieces or too few."""
    drift: float
    """The pieces' mean Euclidean distance from the seed's embeddings."""
    sketch: str | None = None
    """In some frames: 64 random projections of each embedding, as base64 of float16."""


class AimedResult(SynthesisResult):
    frames: list[Frame] = Field([])
    dreamed_words: dict[str, int] = Field({})
    """The words that the seed lacks, and their counts over `frames`, or else over `front`."""


class DreamResult(AimedResult):
    """Every `score` in it is an activation."""

    setting: str
    """The label of its layer and unit."""
    layer: int
    unit: int
    initial_activation: float
    activation: float
    """When `sentence` is fed to the model."""
    embedding_activation: float | None = None
    """Of the method sleeptalk: what the embeddings reached, before they were read back."""


class RestyleResult(AimedResult):
    """Every `score` in it is the weighted sum of the two losses, with its sign changed."""

    initial_style_loss: float | None
    style_loss: float | None
    content_loss: float | None
    """The three are unweighted, of texts fed to the model, and null until the run is over."""


class DropOff(Output):
    """How BLEU falls for one neuron, as a mean over its finished runs."""

    setting: str
    layer: int
    unit: int
    runs: int
    steps: list[int]
    bleu: list[float]
    half_step: int | None
    """The first of `steps` at which BLEU is 50 or less."""
    zero_step: int | None
    """The first at which it is 0."""


class WordSurprisal(Output):
    word: str
    surprisal: float
    """In nats."""


class SurprisalResult(_Vetoable, Labelled):
    index: int
    sentence: str
    log_prob: float
    """Minus the sum of the surprisals, that of `closing` included."""
    words: list[WordSurprisal]
    closing: WordSurprisal | None
    """The closing punctuation, if there is any."""
    warnings: list[str]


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


class Opposition(Output):
    indices: tuple[int, int]
    """The two sentences' places in the corpus, from 0."""
    models: tuple[str, str]
    """The one that prefers the first sentence, and the one that prefers the second."""
    score: float
    """The smaller of their two preferences, in nats."""
    log_probs: dict[str, tuple[float, float]]
    """Of the two sentences, under each model of the cohort."""
    warnings: list[str]


class NaturalPair(_Vetoable, Opposition):
    sentences: tuple[str, str]
    ids: tuple[Cell, Cell] | None = when_set()
    columns: dict[str, tuple[Cell, Cell]] | None = when_set()
    """The two sentences' values in the job's `columns`."""


class Pairing(Output):
    """What the one run of `natural-pairs` has found."""

    pairs: list[Opposition] = Field([])
    corpus: CorpusSummary


class Ranking(Output):
    """What the one run of `mine` or `excite` has found."""

    leaders: list[ScoreResult]
    corpus: CorpusSummary


RunResult = (
    DreamResult
    | RestyleResult
    | PairResult
    | ComparedResult
    | SynthesisResult
    | ScoreResult
    | SurprisalResult
    | NaturalPair
)
StoredResult = RunResult | Ranking | Pairing
# Stored results are read by their job's kind, so a field that is added needs a default.
RESULTS: dict[str, type[StoredResult]] = {
    "score": ScoreResult,
    "synthesize": SynthesisResult,
    "compare": ComparedResult,
    "mine": Ranking,
    "dream": DreamResult,
    "restyle": RestyleResult,
    "excite": Ranking,
    "surprisal": SurprisalResult,
    "pairs": PairResult,
    "natural-pairs": Pairing,
}


CORPUS_KINDS = [kind for kind, result in RESULTS.items() if result in (Ranking, Pairing)]


class Run(Labelled):
    """One sentence's part of a job; in a comparison, under one setting. A corpus is one run."""

    number: int
    """Its place among the job's runs, from 0."""
    index: int
    sentence: str
    """As it was given. Empty for a corpus."""
    setting: str | None
    status: Status
    """Between two slices of work, a run is `queued` again."""
    fraction: float
    evaluations: int
    error: str | None
    result: StoredResult | None
    """So far, with its history."""


class RunList(Output):
    runs: list[Run]
    total: int
    """Of those that match, on all pages."""


class Estimate(Output):
    """A mean over seed sentences, and its 95% t interval, which takes two or more of them."""

    mean: float
    low: float | None
    high: float | None


class SettingSummary(Output):
    """Over the runs that reached a limit."""

    setting: str
    runs: int
    gain: Estimate
    """The score less the seed's."""
    gain_over_first: Estimate | None
    """The gain less the first setting's on the same seed, if they have the same objective."""
    loss: Estimate | None
    """Null without a judge."""
    evaluations: Estimate
    readings: Estimate
    seconds: Estimate


class Failure(Labelled):
    """A corpus fails as a whole, with the index 0 and an empty sentence."""

    index: int
    sentence: str
    error: str
    setting: str | None = None


class Provenance(Output):
    version: str
    """Of contrasent."""
    vocabulary_hash: str
    vocabulary_size: int
    """Empty and 0 for a job that has no vocabulary, such as `surprisal` or `dream`."""
    models: list[ModelInfo]
    proposer: ModelInfo | None
    judge: ModelInfo | None = None

    def all_models(self) -> list[ModelInfo]:
        return [info for info in (*self.models, self.proposer, self.judge) if info]

    def identities(self) -> dict[str, str]:
        return {info.name: info.identity() for info in self.all_models()}


class Results(Output):
    format: Literal[1] = 1
    status: Status
    results: list[RunResult]
    """In the order of the sentences or, of a corpus, highest first. Each appears once scored."""
    failures: list[Failure]
    spec: dict[str, Any]
    """The job as it was accepted, whichever version accepted it. Submit it to repeat the job."""
    provenance: Provenance | None
    """Null until the job has started."""
    summary: list[SettingSummary] | None = None
    """A comparison's table."""
    corpus: CorpusSummary | None = None
    """What became of the sentences of a corpus, once the job has started."""
    drop_off: list[DropOff] | None = None
    """Of dreams by the method sleeptalk."""

    def of_kind(self, kind: type[T]) -> list[T]:
        return [result for result in self.results if isinstance(result, kind)]
