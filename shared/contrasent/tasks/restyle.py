"""The job kind `restyle`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field
from rich.console import Group, RenderableType

from contrasent.core.dreaming import Restyling
from contrasent.core.errors import InputError
from contrasent.core.files import JobFiles
from contrasent.options import Numbers
from contrasent.tasks import methods
from contrasent.tasks.spec import composed
from contrasent.tasks.synthesize import ENDING
from contrasent.tasks.task import Results, Task


@composed(
    *methods.METHOD_GROUPS,
    without=("lexicon", "allow_repeats"),
    defaults=methods.METHOD_DEFAULTS
    | {"steps": 100, "rate": 0.03, "beam": 4, "strictness": 0.1, "edits": ["replace", "insert"]},
    about={"patience": "Stop after this many words, or a whole sweep, without a gain."},
)
class RestyleSpec(methods.TargetSpec):
    """Give sentences the style of a reference text."""

    PAPER: ClassVar[Mapping[str, Any]] = {"steps": 200, "start": "random"}
    OWN: ClassVar[Mapping[str, str]] = {"start": "sleeptalk", "evidence": "fluent"}

    kind: Literal["restyle"] = "restyle"
    style: str
    """A file of plain text in the style that you want. REST takes an upload's hash."""
    layers: Numbers | None = None
    """The blocks whose outputs the losses read. By default the last five: BERT's 8 to 12."""
    content_weight: float = Field(1, ge=0, le=1e9)
    """The weight of the distance from the sentence's own states."""
    style_weight: float = Field(1, ge=0, le=1e9)
    """The weight of the distance from the reference's Gram matrices."""
    start: Literal["content", "random"] = "content"
    """Whether sleeptalk starts from the sentence's embeddings, or from noise."""
    evidence: float = Field(1, ge=-1000, le=1000)
    """By how many nats the reference must prefer a word for fluent to try it. Less is bolder."""

    def targets(self, files: JobFiles) -> Sequence[Restyling]:
        assert files.style is not None
        layers = None if self.layers is None else tuple(self.layers)
        weights = self.content_weight, self.style_weight
        return [Restyling(self.sentences[0], files.style, layers, *weights)]

    def check(self) -> None:
        methods.require_distinct(layers=self.layers or [])
        if not (self.content_weight or self.style_weight):
            raise InputError("`content_weight` and `style_weight` are both 0; raise one")
        super().check()


class RestyleResult(methods.TargetResult):
    """Every `score` in it is the weighted sum of the two losses, with its sign changed."""

    initial_style_loss: float | None
    style_loss: float | None
    content_loss: float | None
    """The three are unweighted, of texts fed to the model, and null until the run is over."""


def _table(found: Results) -> RenderableType:
    def losses(run: RestyleResult) -> dict[str, tuple[float | None, float | None]]:
        style = run.initial_style_loss, run.style_loss
        return {"content": (None, run.content_loss), "style": style}

    return Group(*methods.tables_of(found.of_kind(RestyleResult), "score", losses))


TASK = Task(
    spec=RestyleSpec,
    result=RestyleResult,
    columns=(
        *("index", "status", "seed_sentence", "sentence", "initial_score", "score"),
        *("initial_style_loss", "style_loss", "content_loss", *ENDING),
    ),
    about="Sentences moved towards a reference text's style. A higher score is closer.",
    score_name="score",
    table=_table,
)
