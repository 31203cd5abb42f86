"""What `dream` and `restyle` share: two methods of going after a target in one model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import Field
from rich.console import RenderableType

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_FRAMES, MAX_STEPS
from contrasent.documents import figure, marked, numbers, prose, table_of
from contrasent.options import DEFAULT_PROPOSER, Group, Helpers, OneModel
from contrasent.options.search import SWEEP_GROUPS, SearchSettings, with_limits
from contrasent.schema import Output
from contrasent.tasks.spec import Spec
from contrasent.tasks.synthesize import SynthesisResult, before_and_after

R = TypeVar("R", bound="TargetResult")
DEFAULT_MODEL = DEFAULT_PROPOSER  # the paper's, which a deployment serves anyway
_FRAMES_SHOWN = 21  # of a lone run
_EMBEDDINGS = "`embeddings` is what they reached; the other figures are of the text, fed back in."


class Ascent(Group):
    TOPIC = "The method sleeptalk"
    steps: int = Field(200, ge=1, le=MAX_STEPS)
    """How many gradient steps it takes."""
    rate: float = Field(0.003, gt=0)
    """A step's length as a share of the seed's embeddings' or, unnormalized, of the gradient's."""
    normalize: bool = True
    """Give every step one length, whatever the gradient's."""
    every: int = Field(10, ge=1, le=MAX_STEPS)
    """Keep a frame, with its text and its scores, once in so many steps."""


METHOD_GROUPS = (OneModel, Helpers, *SWEEP_GROUPS, Ascent)
METHOD_DEFAULTS = {"model": DEFAULT_MODEL, "proposals": 25, "keep": 0}


class TargetSpec(Spec):
    PAPER: ClassVar[Mapping[str, Any]]  # the preset's settings
    OWN: ClassVar[Mapping[str, str]] = {}  # for each field of the kind's, the method that reads it
    # The runner of the method fluent brings the objective, and wraps the sampler.
    FIXED: ClassVar[Mapping[str, Any]] = {"sampler": "masked", "two_masks": 0, "screening": 0}

    method: Literal["fluent", "sleeptalk"] = "fluent"
    """`fluent` searches over real words. `sleeptalk` follows the gradient of the embeddings."""
    preset: Literal["default", "paper"] = "default"
    """`paper` is the method sleeptalk, with the settings of Yue and Samson."""

    def searches(self) -> Sequence[SearchSettings]:
        return super().searches() if self.method == "fluent" else []

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = super().completed(given)
        is_paper = given.get("preset") == "paper"
        if given.get("method", "sleeptalk" if is_paper else "fluent") == "sleeptalk":
            return {"method": "sleeptalk", **(cls.PAPER if is_paper else {}), **given}
        return with_limits(given)

    def check(self) -> None:
        readers = {f: "fluent" for group in (Helpers, *SWEEP_GROUPS) for f in group.model_fields}
        readers |= {"seed": self.method, **dict.fromkeys(Ascent.model_fields, "sleeptalk")}
        readers |= self.OWN
        for field, value in self:
            reader = readers.get(field, self.method)
            if reader != self.method and value != type(self).model_fields[field].default:
                raise InputError(f"`{field}` needs the method {reader}; choose that, or drop it")
        if self.method == "fluent" and self.preset == "paper":
            raise InputError("the preset paper is of the method sleeptalk; drop one of the two")
        ascent = self.group(Ascent)
        if ascent.steps > MAX_FRAMES * ascent.every:
            raise InputError(
                f"{ascent.steps} steps with a frame every {ascent.every} give more than "
                f"{MAX_FRAMES} frames; raise `every` to {-(-ascent.steps // MAX_FRAMES)}"
            )
        super().check()


def require_distinct(**lists: list[int]) -> None:
    for field, own in lists.items():
        if len(set(own)) < len(own):
            raise InputError(f"`{field}` has a number more than once; give each once")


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


class TargetResult(SynthesisResult):
    frames: list[Frame] = Field([])
    dreamed_words: dict[str, int] = Field({})
    """The words that the seed lacks, and their counts over `frames`, or else over `front`."""


def tables_of(
    runs: Sequence[R],
    score_name: str,
    own_figures: Callable[[R], dict[str, tuple[float | None, float | None]]] = lambda run: {},
    places: Sequence[str] = (),
    more: Sequence[RenderableType] = (),
) -> list[RenderableType]:
    """Before and after and, of a lone run, its steps or its front."""

    def figures(run: R) -> dict[str, tuple[str, str]]:
        values = own_figures(run) | {score_name: (run.initial_score, run.score)}
        values["embeddings"] = None, run.frames[-1].embedding_score if run.frames else None
        shown = {name: (_shown(old), _shown(new)) for name, (old, new) in values.items()}
        return shown | run.fluency_figures()

    first = runs[0]
    parts: list[RenderableType] = [before_and_after(runs, figures, places=places)]
    if len(runs) == 1 and first.frames:
        table = table_of(*map(numbers, ("step", "BLEU", score_name, "embeddings")), prose("text"))
        spacing = -(-len(first.frames) // _FRAMES_SHOWN)
        for frame in [*first.frames[:-1:spacing], first.frames[-1]]:
            scores = map(_shown, (frame.score, frame.embedding_score))
            text = marked(frame.sentence, first.seed_sentence.lower(), "bold")
            table.add_row(str(frame.step), f"{frame.bleu:.0f}", *scores, text)
        parts += ["", table]
    if len(runs) == 1 and len(first.front) > 1:
        table = table_of(numbers(score_name), numbers("loss"), prose("the front"))
        for point in first.front:
            table.add_row(_shown(point.score), _shown(point.loss), point.sentence)
        parts += ["", table]
    return [*parts, *more, *(["", _EMBEDDINGS] if first.frames else [])]


def _shown(value: float | None) -> str:
    return figure(value, 0 if abs(value or 0) >= 100 else 2)
