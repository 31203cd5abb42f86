"""A runner does one run of a job. Each is joined to its spec here, by the job kind's name."""

from collections.abc import Callable
from typing import Any, Protocol

from contrasent.core.materials import Materials
from contrasent.schemas.aimed_specs import PursuitSpec
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.search.driver import Run
from contrasent.worker.runners.compare import CompareRunner
from contrasent.worker.runners.excite import excite_runner
from contrasent.worker.runners.fluent import FluentRunner
from contrasent.worker.runners.mine import mine_runner
from contrasent.worker.runners.score import ScoreRunner
from contrasent.worker.runners.sleeptalk import SleepTalkRunner
from contrasent.worker.runners.synthesize import SynthesizeRunner


class Runner(Run, Protocol):
    def fraction(self) -> float:
        """How much of the run is done; 1 when it is over, or has used up its slice's excerpt."""

    def report(self) -> RunReport:
        """The checkpoint and the result so far. Valid between steps."""


def _by_method(spec: PursuitSpec, run: AssignedRun, materials: Materials) -> Runner:
    return (FluentRunner if spec.method == "fluent" else SleepTalkRunner)(spec, run, materials)


RUNNERS: dict[str, Callable[[Any, AssignedRun, Materials], Runner]] = {
    "score": ScoreRunner,
    "synthesize": SynthesizeRunner,
    "compare": CompareRunner,
    "mine": mine_runner,
    "dream": _by_method,
    "restyle": _by_method,
    "excite": excite_runner,
}
