"""One slice: advance a few runs of a job for some seconds, and report where they stand."""

import logging
import time
from collections.abc import Callable, Mapping

from contrasent.core.errors import ContrasentError, InputError, UnavailableError, one_line
from contrasent.core.protocols import Scorer
from contrasent.core.version import VERSION
from contrasent.schemas.results import Provenance
from contrasent.schemas.slices import Assignment, Report, RunReport
from contrasent.search.driver import step_all
from contrasent.search.questions import FanOut, Models
from contrasent.worker.runners import RUNNERS, Runner

logger = logging.getLogger(__name__)


def run_slice(
    assignment: Assignment,
    scorers: Mapping[str, Scorer],
    fan_out: FanOut,
    duration: float,
    should_stop: Callable[[], bool] = lambda: False,
    clock: Callable[[], float] = time.monotonic,
) -> Report:
    """Take one step of every run, and more until `duration` has passed or `should_stop` says so.

    `clock` measures what counts towards the runs' time limits.
    """
    spec = assignment.spec
    try:
        models, provenance = _gather_models(assignment, scorers, fan_out)
        runners = [RUNNERS[spec.kind](spec, run) for run in assignment.runs]
    except UnavailableError as error:
        return Report(runs=[], waiting=str(error))
    except Exception as error:
        cause = _cause(error)
        return Report(runs=[RunReport(index=run.index, error=cause) for run in assignment.runs])

    errors: dict[Runner, str] = {}
    waiting, steps, seconds = None, 0, 0.0
    started = time.monotonic()
    while active := [r for r in runners if r.fraction() < 1 and r not in errors]:
        try:
            failures = step_all(active, models, clock)
        except UnavailableError as error:
            waiting = str(error)
            break
        except Exception as error:
            errors |= dict.fromkeys(active, _cause(error))
            break
        errors |= {active[place]: str(error) for place, error in failures.items()}
        steps, seconds = steps + 1, time.monotonic() - started
        if seconds >= duration or should_stop():
            break
    return Report(
        runs=[r.report().model_copy(update={"error": errors.get(r)}) for r in runners],
        provenance=provenance,
        seconds=seconds,
        waiting=waiting,
        suspect=waiting is not None and steps == 0 and not should_stop(),
    )


def _cause(error: Exception) -> str:
    """Such an error would come back with every retry, so its runs fail, and keep what they have."""
    if isinstance(error, ContrasentError):
        return str(error)
    logger.error("a slice failed", exc_info=error)
    return f"the search failed with {type(error).__name__}: {one_line(error)}; see the log"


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
        raise UnavailableError(
            f"the worker knows no service for {missing[0]}; serve it again, or cancel the job"
        )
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
