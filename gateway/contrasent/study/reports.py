"""The documents that `analyze`, `power` and `encode` give, and their settings."""

from typing import Annotated, Literal

from pydantic import Field

from contrasent.core import VERSION
from contrasent.core.protocols import ModelInfo, Pooling
from contrasent.schema import Input, Output
from contrasent.schemas.aimed_specs import Numbers

Metric = Literal["accuracy", "log_likelihood", "correlation"]


class Inference(Input):
    alpha: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the random draws."""


class AnalysisSettings(Inference):
    resamples: int = Field(2000, ge=100, le=100_000)
    """How many the bootstrap draws."""
    min_catch: float = Field(0.75, ge=0, le=1)
    """Leave out subjects who get less than this share of their catch trials right."""


class Interval(Output):
    """A mean over subjects, and its 95% interval over subjects and items."""

    value: float
    low: float
    high: float


class ModelScore(Interval):
    model: str
    best_share: float
    """Of the resamples, those in which it scores highest. A tie is shared out."""
    q_against_ceiling: float | None
    """Of its difference from the ceiling's lower bound, corrected over the models."""


class Ceiling(Output):
    lower: Interval
    """How well the other subjects predict each one."""
    upper: Interval
    """The same, with that subject among them."""


class Comparison(Interval):
    """The first model's score less the second's. Its interval is that of the t test."""

    models: tuple[str, str]
    p: float
    """Two-sided, with subjects and items both random. It is never below the next two."""
    p_subjects: float
    """Over subjects alone: it speaks of these items only."""
    p_items: float
    """Over items alone: it speaks of these subjects only."""
    q: float
    """Corrected over all comparisons, by Benjamini and Hochberg's method."""


class GroupScores(Output):
    group: str
    items: int
    scores: dict[str, float]


class SubjectScores(Output):
    subject: str
    scores: dict[str, float]


class Exclusion(Output):
    subject: str
    catch_accuracy: float


class OutOfVocabulary(Output):
    answers: int
    share: float
    words: dict[str, int]
    """Commonest first."""


class Analysis(Output):
    format: Literal[1] = 1
    version: str = VERSION
    measure: Metric
    verdict: str
    winner: str | None
    """The model that is significantly better than every other, over subjects and items."""
    generalises: bool
    """Whether there is a winner."""
    models: list[ModelScore]
    """Best first."""
    ceiling: Ceiling | None
    """Null for cloze answers, and if no two subjects share an item."""
    comparisons: list[Comparison]
    subjects: int
    items: int
    trials: int
    """The three count what was analysed: no control, catch trial or excluded subject."""
    groups: list[GroupScores]
    by_subject: list[SubjectScores]
    excluded: list[Exclusion] = Field([])
    unanswered: int = 0
    out_of_vocabulary: OutOfVocabulary | None = None
    settings: AnalysisSettings
    warnings: list[str] = Field([])


class Simulation(Inference):
    items: list[Annotated[int, Field(ge=1, le=10_000)]] | None = Field(None, max_length=20)
    """The numbers of items to try. By default the set's, and a half, a quarter and an eighth."""
    people: list[Annotated[int, Field(ge=1, le=1000)]] = Field([6, 12, 24, 48], max_length=20)
    """The numbers of participants to try."""
    simulations: int = Field(200, ge=1, le=100_000)
    """How many experiments to simulate from each model, at each size."""
    lapse: float = Field(0.1, ge=0, le=1)
    """The share of trials on which a participant follows no one model."""
    choice_noise: float = Field(5, gt=0)
    """In a choice, the difference in nats at which the likelier sentence wins 73% of the time."""
    misfit: float = Field(5, ge=0)
    """In a choice, the SD in nats by which all participants depart from the model on an item."""


class Recovery(Output):
    stimuli: Literal["chosen", "natural"]
    model: str
    """The one that was simulated."""
    items: int
    people: int
    best: float
    """The share of experiments in which it scores highest. A tie is shared out."""
    wins: float
    """The share in which `analyze` would name it the winner."""
    loses: float
    """The share in which it would name another."""
    extrapolated: bool
    """There are fewer such items, so some came more than once."""


class Power(Output):
    format: Literal[1] = 1
    version: str = VERSION
    models: list[str]
    recoveries: list[Recovery]
    settings: Simulation
    warnings: list[str]


class LayerChoice(Input):
    layer: Numbers | None = None
    """The block, counted from 1, or several to choose among, as in 2,4,8-12. By default, all."""


class ResponseFit(Output):
    name: str
    r: float
    """Between the measured responses and those predicted for held-out sentences."""


class LayerFit(Output):
    layer: int
    responses: list[ResponseFit]


class Encoding(Output):
    format: Literal[1] = 1
    model: ModelInfo
    layer: int
    """Of the saved map, which is fitted on all the sentences."""
    pooling: Pooling
    sentences: int
    """Distinct ones: the responses to a sentence's copies are averaged."""
    folds: int
    seed: int
    responses: list[ResponseFit]
    """Each fold chooses its layer and its penalties without its held-out sentences."""
    layers: list[LayerFit]
    """Each layer by itself. The best of these is an overestimate."""
    hash: str
    """Of the map's file."""
    version: str = VERSION
    warnings: list[str]
