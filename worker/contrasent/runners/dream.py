"""The job kind `dream`."""

from dataclasses import replace

from contrasent.core.dreaming import Neuron, neuron_label
from contrasent.core.files import JobFiles
from contrasent.jobs.slices import AssignedRun
from contrasent.runners import Runner
from contrasent.runners.methods import SleepTalkRunner, dreamed
from contrasent.runners.searching import SearchRunner, fluency_for, pool_for, seed_of
from contrasent.search.dreaming import GuidedSampler, TargetObjective
from contrasent.search.fluency import ANY_TOPIC
from contrasent.search.part import Context
from contrasent.search.state import SearchState
from contrasent.search.sweep import Taste
from contrasent.tasks.dream import DreamResult, DreamSpec
from contrasent.tasks.methods import TargetResult


def runner(spec: DreamSpec, run: AssignedRun, files: JobFiles) -> Runner:
    neuron = spec.targets(files)[run.index % spec.runs_per_sentence]
    if spec.method == "fluent":
        return _FluentRunner(spec, run, neuron)
    return SleepTalkRunner(spec, run, neuron, lambda plain, *_: _result(plain, neuron))


class _FluentRunner(SearchRunner):
    """The usual sweep, with the neuron as its objective."""

    # The gradient's order of words is worth heeding, and a neuron has its own topic.
    TASTE = Taste(strain=0.15, risk=8, topic=0, sampler=1)

    def __init__(self, spec: DreamSpec, run: AssignedRun, neuron: Neuron) -> None:
        self._neuron = neuron
        context, settings = Context(seed_of(run)), spec.search_settings
        pool = pool_for(settings, context, GuidedSampler(context, neuron))
        fluency = replace(fluency_for(settings, context.seed), passage=ANY_TOPIC, keeps_topic=False)
        super().__init__(spec, run, settings, TargetObjective(context, neuron), pool, fluency)

    def _result(self, state: SearchState) -> DreamResult:
        return _result(dreamed(super()._result(state), self._seed), self._neuron)


def _result(plain: TargetResult, neuron: Neuron) -> DreamResult:
    return DreamResult(
        **dict(plain),
        setting=neuron_label(neuron.layer, neuron.unit),
        layer=neuron.layer,
        unit=neuron.unit,
        initial_activation=plain.initial_score,
        activation=plain.score,
        embedding_activation=plain.frames[-1].embedding_score if plain.frames else None,
    )
