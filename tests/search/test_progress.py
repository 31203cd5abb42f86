"""A run's fraction against a clock that counts what the models read."""

from types import SimpleNamespace

import pytest

from contrasent.jobs.status import seconds_left
from contrasent.tasks.dream import DreamSpec
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import SEEDS, HashModel, assignment, pairs_for, spec_for, sweep_for

SEED = SEEDS[0]
TIMED = {"max_evaluations": None, "time_limit": 60}


class Paced(HashModel):
    """An exact prefix takes a second, a screened one a fiftieth, and any other text a hundredth."""

    def __init__(self, name, clock):
        super().__init__(name, self._tick)
        self._clock = clock

    def _tick(self, _):
        self._clock.now += 0.01

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        self._clock.now += len(prefixes) * (0.01 if tolerance > 0.01 else 0.99)
        return super().next_word(prefixes, vocabulary, tolerance, normalize)


def course(spec, change=lambda checkpoint: checkpoint):
    """The time and the report after each step."""
    clock, steps, checkpoint = SimpleNamespace(now=0.0), [], None
    resources = Resources({name: Paced(name, clock) for name in "abj"})
    while not steps or steps[-1][1].fraction < 1:
        report = run_slice(assignment(spec, checkpoint), resources, 0, clock=lambda: clock.now)
        (run,) = report.runs
        assert run.error is None
        steps.append((clock.now, run))
        checkpoint = change(run.checkpoint)
    return steps


@pytest.mark.parametrize(
    "spec",
    [
        sweep_for(SEED, max_evaluations=100, time_limit=1000),
        sweep_for(SEED, max_evaluations=250, rerank=3),
        sweep_for(SEED, max_evaluations=500, fluency=False),
        sweep_for(SEED, rerank=3, **TIMED),
        spec_for(SEED, preset="thesis", sampler="random"),
        pairs_for(SEED, models=["a", "b"], accept="a", reject="b"),
        DreamSpec(sentences=[SEED], model="a", layer=1, unit=0, max_evaluations=200).with_defaults(
            "a", "j"
        ),
    ],
    ids=["few", "reranked", "long", "timed", "climb", "pairs", "dream"],
)
def test_the_time_left_is_near_what_the_run_then_takes(spec):
    """Finalists that begin alike share prefixes, so several can cost less than was foreseen."""
    steps = course(spec)
    whole, _ = steps[-1]
    for now, run in steps:
        if now > whole / 3:
            assert 0.75 < (now + seconds_left(run.fraction, now)) / whole < 1.6


def test_a_checkpoint_without_the_confirmations_time_goes_on_to_the_same_result():
    def older(checkpoint):
        state = dict(checkpoint["state"])
        del state["confirming_seconds"]
        return checkpoint | {"state": state}

    spec = sweep_for(SEED, rerank=3, **TIMED)
    assert course(spec, older)[-1][1].result == course(spec)[-1][1].result
