"""A runner does one run of a job. Each is joined to its spec here, by the job kind's name."""

from collections.abc import Callable
from typing import Any, Protocol

from contrasent.core.materials import Materials
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.search.driver import Run
from contrasent.worker.runners.compare import CompareRunner
from contrasent.worker.runners.excite import excite_runner
from contrasent.worker.runners.fluent import FluentDreamRunner, FluentRestyleRunner
from contrasent.worker.runners.mine import mine_runner
from contrasent.worker.runners.natural_pairs import NaturalPairsRunner
from contrasent.worker.runners.pairs import PairRunner
from contrasent.worker.runners.score import ScoreRunner
from contrasent.worker.runners.sleeptalk import SleepTalkRunner
from contrasent.worker.runners.surprisal import SurprisalRunner
from contrasent.worker.runners.synthesize import SynthesizeRunner


class Runner(Run, Protocol):
    def fraction(self) -> float:
        """How much of the run is done; 1 when it is over, or has used up its slice's excerpt."""

    def report(self) -> RunReport:
        """The checkpoint and the result so far. Valid between steps."""


Make = Callable[[Any, AssignedRun, Materials], Runner]


def _by_method(fluent: Make) -> Make:
    return lambda spec, *rest: (fluent if spec.method == "fluent" else SleepTalkRunner)(spec, *rest)


RUNNERS: dict[str, Make] = {
    "score": ScoreRunner,
    "synthesize": SynthesizeRunner,
    "compare": CompareRunner,
    "mine": mine_runner,
    "dream": _by_method(FluentDreamRunner),
    "restyle": _by_method(FluentRestyleRunner),
    "excite": excite_runner,
    "surprisal": SurprisalRunner,
    "pairs": PairRunner,
    "natural-pairs": NaturalPairsRunner,
}
