"""The job kind `excite`: mining, with a neuron's activation as the objective."""

from functools import partial

from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.runners.corpus import TOO_LONG
from contrasent.runners.mine import MiningRunner
from contrasent.schemas.aimed_specs import ExciteSpec
from contrasent.schemas.slices import AssignedRun
from contrasent.search.dreaming import AimObjective
from contrasent.search.part import Context


def excite_runner(spec: ExciteSpec, run: AssignedRun, materials: Materials) -> MiningRunner:
    neuron = spec.neuron(spec.layer, spec.unit)
    context = Context(Sentence.parse(run.input.sentence))
    unfit = TOO_LONG
    if (position := spec.position) is not None:
        needed = position + 1 if position >= 0 else -position
        unfit = (
            f"position {position} needs from {needed} pieces to as many as the model takes; "
            "choose another position, or none"
        )
    return MiningRunner(run, spec.top, context, partial(AimObjective, aim=neuron), unfit=unfit)
