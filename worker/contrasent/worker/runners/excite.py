"""The job kind `excite`: mining, with a neuron's activation as the objective."""

from contrasent.core.materials import Materials
from contrasent.core.sentence import Sentence
from contrasent.schemas.aimed_specs import ExciteSpec
from contrasent.schemas.slices import AssignedRun
from contrasent.search.aiming.objective import AimObjective
from contrasent.search.part import Context
from contrasent.worker.runners.mine import CorpusRunner


def excite_runner(spec: ExciteSpec, run: AssignedRun, materials: Materials) -> CorpusRunner:
    neuron = spec.neuron(spec.layer, spec.unit)
    context = Context(Sentence.parse(run.input.sentence))
    return CorpusRunner(run, spec.top, context, lambda known: AimObjective(known, neuron))
