"""The job kind `excite`: mining, with a neuron's activation as the score."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from contrasent.core.dreaming import Neuron
from contrasent.core.files import JobFiles
from contrasent.options import Number, OneModel
from contrasent.options.search import Lengths
from contrasent.tasks import mine
from contrasent.tasks.corpus import CorpusSpec
from contrasent.tasks.dream import NeuronSite
from contrasent.tasks.methods import DEFAULT_MODEL
from contrasent.tasks.spec import composed


@composed(OneModel, NeuronSite, Lengths, defaults={"model": DEFAULT_MODEL})
class ExciteSpec(CorpusSpec):
    """Find those that excite a neuron of one model most: the baseline for `dream`."""

    kind: Literal["excite"] = "excite"
    layer: Number
    """The neuron's block, counted from 1."""
    unit: Number
    """The neuron's unit, counted from 0."""

    def targets(self, files: JobFiles) -> Sequence[Neuron]:
        return [self.group(NeuronSite).neuron(self.layer, self.unit)]


TASK = replace(
    mine.TASK,
    spec=ExciteSpec,
    columns=("index", "status", "sentence", "score"),
    about="A corpus's sentences that excite one neuron most.",
    score_name="activation",
)
