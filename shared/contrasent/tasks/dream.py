"""The job kind `dream`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product, starmap
from statistics import fmean
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator
from rich import console

from contrasent.core.dreaming import Neuron, Site, neuron_label
from contrasent.core.errors import InputError
from contrasent.core.files import JobFiles
from contrasent.documents import numbers, table_of
from contrasent.options import Group, Number, Numbers
from contrasent.tasks import methods
from contrasent.tasks.results import DropOff
from contrasent.tasks.spec import composed, require_few_runs
from contrasent.tasks.synthesize import ENDING
from contrasent.tasks.task import Results, Task


class NeuronSite(Group):
    TOPIC = "The neuron"
    site: Site = "block"
    """Where in the layer: the block's output, inside its MLP, or an attention head's output."""
    head: Number | None = None
    """The attention head, from 0, within which the unit then counts. It implies the site."""
    position: Number | None = None
    """Read at this piece of the text, from 0 or back from -1. By default, the mean over all."""

    def neuron(self, layer: int, unit: int) -> Neuron:
        return Neuron(layer, unit, self.site, self.head, self.position)

    @classmethod
    def completed(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("head") is None else {"site": "attention"} | given

    @model_validator(mode="after")
    def _check_head(self) -> Self:
        if self.site == "attention" and self.head is None:
            raise InputError("the site attention needs a head; give one, counted from 0")
        if self.site != "attention" and self.head is not None:
            raise InputError(f"the site {self.site} has no heads; drop one of the two")
        return self


@composed(NeuronSite, *methods.METHOD_GROUPS, without=["lexicon"], defaults=methods.METHOD_DEFAULTS)
class DreamSpec(methods.TargetSpec):
    """Change sentences until they excite a neuron. Each layer with each unit has its own run."""

    PAPER: ClassVar[Mapping[str, Any]] = {"steps": 400, "rate": 1, "normalize": False}

    kind: Literal["dream"] = "dream"
    layer: Numbers
    """The block, counted from 1, or several, as in 2,4,8-12."""
    unit: Numbers
    """The unit, counted from 0, or several, as in 2,4,8-12."""

    @staticmethod
    def labels(fields: Mapping[str, Any]) -> Sequence[str]:
        return [neuron_label(*neuron) for neuron in product(fields["layer"], fields["unit"])]

    def targets(self, files: JobFiles) -> Sequence[Neuron]:
        return list(starmap(self.group(NeuronSite).neuron, product(self.layer, self.unit)))

    def check(self) -> None:
        methods.require_distinct(layer=self.layer, unit=self.unit)
        # Before any label is made, since there could be millions.
        require_few_runs((len(self.sentences) or 1) * len(self.layer) * len(self.unit))
        super().check()


class DreamResult(methods.TargetResult):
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


def drop_offs(results: Sequence[DreamResult]) -> list[DropOff]:
    """How fast each neuron's runs of sleeptalk lose their seed (Yue and Samson, figure 5)."""
    finished: dict[tuple[int, int], list[DreamResult]] = defaultdict(list)
    for result in results:
        if result.stop_reason == "steps":
            finished[result.layer, result.unit].append(result)
    return [_mean_of(finished[neuron]) for neuron in sorted(finished)]


def _mean_of(runs: Sequence[DreamResult]) -> DropOff:
    by_step = zip(*(run.frames for run in runs), strict=True)
    bleu = {frames[0].step: fmean(frame.bleu for frame in frames) for frames in by_step}
    return DropOff(
        setting=runs[0].setting,
        layer=runs[0].layer,
        unit=runs[0].unit,
        runs=len(runs),
        steps=list(bleu),
        bleu=list(bleu.values()),
        half_step=next((step for step, value in bleu.items() if value <= 50), None),
        zero_step=next((step for step, value in bleu.items() if value == 0), None),
    )


def _table(found: Results) -> console.RenderableType:
    places = ("layer", "unit") if len(DreamSpec.labels(found.spec)) > 1 else ()
    table = table_of(*map(numbers, (*places, "runs", "BLEU 50 at step", "BLEU 0 at step")))
    for curve in (found.drop_off if places else None) or ():
        steps = ("never" if step is None else step for step in (curve.half_step, curve.zero_step))
        table.add_row(*map(str, (curve.layer, curve.unit, curve.runs, *steps)))
    more: list[console.RenderableType] = ["", table] if table.rows else []
    runs = found.of_kind(DreamResult)
    return console.Group(*methods.tables_of(runs, "activation", places=places, more=more))


TASK = Task(
    spec=DreamSpec,
    result=DreamResult,
    columns=(
        *("setting", "index", "status", "layer", "unit", "seed_sentence", "sentence"),
        *("initial_activation", "activation", "embedding_activation", *ENDING),
    ),
    about="Each seed sentence is changed to excite one neuron. New words are underlined.",
    score_name="activation",
    table=_table,
    summary=lambda found: {"drop_off": drop_offs(found.of_kind(DreamResult)) or None},
)
