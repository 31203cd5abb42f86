"""A runner does one run of a job. Each is joined to its spec here, by the job kind's name."""

from collections.abc import Callable
from typing import Any, Protocol

from contrasent.core.materials import Materials
from contrasent.runners.compare import CompareRunner
from contrasent.runners.excite import excite_runner
from contrasent.runners.fluent import FluentDreamRunner, FluentRestyleRunner
from contrasent.runners.mine import mine_runner
from contrasent.runners.natural_pairs import NaturalPairsRunner
from contrasent.runners.pairs import PairRunner
from contrasent.runners.score import ScoreRunner
from contrasent.runners.sleeptalk import SleepTalkRunner
from contrasent.runners.surprisal import SurprisalRunner
from contrasent.runners.synthesize import SynthesizeRunner
from contrasent.schemas.slices import AssignedRun, RunReport
from contrasent.search.asking import Run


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
