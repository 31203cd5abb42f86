"""The job kind `excite`: mining, with a neuron's activation as the objective."""

from functools import partial

from contrasent.core.files import JobFiles
from contrasent.core.sentence import Sentence
from contrasent.jobs.slices import AssignedRun
from contrasent.runners.mine import TOO_LONG, MiningRunner
from contrasent.search.dreaming import TargetObjective
from contrasent.search.part import Context
from contrasent.tasks.excite import ExciteSpec


def runner(spec: ExciteSpec, run: AssignedRun, files: JobFiles) -> MiningRunner:
    (neuron,) = spec.targets(files)
    context = Context(Sentence.parse(run.input.sentence))
    objective = partial(TargetObjective, target=neuron)
    unfit = TOO_LONG
    if (position := neuron.position) is not None:
        needed = position + 1 if position >= 0 else -position
        unfit = (
            f"position {position} needs from {needed} pieces to as many as the model takes; "
            "choose another position, or none"
        )
    return MiningRunner(run, spec.top, context, objective, unfit=unfit)
