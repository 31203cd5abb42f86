"""One slice: advance a few runs of a job for some seconds, and report where they stand."""

import time
from collections.abc import Callable, Mapping

from contrasent.core.errors import InputError, UnavailableError
from contrasent.core.protocols import Scorer
from contrasent.core.version import VERSION
from contrasent.schemas.results import Provenance
from contrasent.schemas.slices import Assignment, Report
from contrasent.search.driver import step_all
from contrasent.search.questions import FanOut, Models
from contrasent.worker.runners import RUNNERS, Runner


def run_slice(
    assignment: Assignment,
    scorers: Mapping[str, Scorer],
    fan_out: FanOut,
    duration: float,
    should_stop: Callable[[], bool] = lambda: False,
) -> Report:
    """Take one step of every run, and more until `duration` has passed or `should_stop` says so."""
    spec = assignment.spec
    try:
        models, provenance = _gather_models(assignment, scorers, fan_out)
    except UnavailableError as error:
        return Report(runs=[], waiting=str(error))

    runners = [RUNNERS[spec.kind](spec, run) for run in assignment.runs]
    errors: dict[Runner, str] = {}
    waiting, seconds = None, 0.0
    started = time.monotonic()
    while active := [r for r in runners if r.fraction() < 1 and r not in errors]:
        try:
            failures = step_all(active, models)
        except UnavailableError as error:
            waiting = str(error)
            break
        errors |= {active[place]: str(error) for place, error in failures.items()}
        seconds = time.monotonic() - started
        if seconds >= duration or should_stop():
            break
    runs = [runner.report().model_copy(update={"error": errors.get(runner)}) for runner in runners]
    return Report(runs=runs, provenance=provenance, seconds=seconds, waiting=waiting)


def _gather_models(
    assignment: Assignment, scorers: Mapping[str, Scorer], fan_out: FanOut
) -> tuple[Models, Provenance]:
    """The job's models, which must be those that its earlier slices used."""
    spec = assignment.spec
    vocabulary = spec.shared_vocabulary
    if vocabulary.hash != assignment.vocabulary_hash:
        raise InputError(
            f"the job's vocabulary has the hash {assignment.vocabulary_hash}, and this worker's "
            f"has {vocabulary.hash}; run one version of contrasent everywhere, and submit it again"
        )
    if missing := [name for name in spec.model_names() if name not in scorers]:
        raise UnavailableError(f"the worker has no service for {missing[0]}; give it a --service")
    proposer_name = spec.proposer_in_use()
    proposer = None if proposer_name is None else scorers[proposer_name]
    cohort = [scorers[name] for name in spec.models]
    provenance = Provenance(
        version=VERSION,
        vocabulary_hash=vocabulary.hash,
        vocabulary_size=len(vocabulary),
        models=list(fan_out(lambda model: model.info(), cohort)),
        proposer=None if proposer is None else proposer.info(),
    )
    now = provenance.identities()
    for name, identity in (assignment.provenance or provenance).identities().items():
        if now[name] != identity:
            raise UnavailableError(
                f"the job began with {name} as {identity}, and it is now served as {now[name]}; "
                "serve the earlier one again, or cancel the job"
            )
    return Models(cohort, vocabulary, proposer, fan_out), provenance
