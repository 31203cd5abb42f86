"""One slice: advance a few runs of a job for some seconds, and report where they stand."""

import logging
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from contrasent.core.errors import ContrasentError, CutOffError, UnavailableError, one_line
from contrasent.runners import RUNNERS, Runner
from contrasent.schemas.slices import Assignment, Report, RunReport
from contrasent.search.asking import step_all
from contrasent.worker.resources import Resources

logger = logging.getLogger(__name__)


def run_slice(
    assignment: Assignment,
    resources: Resources,
    duration: float,
    should_stop: Callable[[], bool] = lambda: False,
    clock: Callable[[], float] = time.monotonic,
) -> Report:
    """Take one step of every run, and more until `duration` has passed or `should_stop` says so.

    `clock` measures what counts towards the runs' time limits.
    """
    spec = assignment.spec
    try:
        models, materials, provenance = resources.gather(assignment)
    except UnavailableError as error:
        return Report(runs=[], waiting=str(error))
    except Exception as error:
        cause = _cause(error)
        return Report(runs=[RunReport(index=run.index, error=cause) for run in assignment.runs])
    runners, unstarted = [], []
    for run in assignment.runs:
        try:
            runners.append(RUNNERS[spec.kind](spec, run, materials))
        except Exception as error:
            unstarted.append(RunReport(index=run.index, error=_cause(error)))

    errors: dict[Runner, str] = {}
    outage, steps, seconds = None, 0, 0.0
    started = time.monotonic()
    while active := [r for r in runners if r.fraction() < 1 and r not in errors]:
        try:
            failures = step_all(active, models, clock)
        except UnavailableError as error:
            outage = None if should_stop() else error
            break
        except Exception as error:
            errors |= dict.fromkeys(active, _cause(error))
            break
        errors |= {active[place]: _cause(error) for place, error in failures.items()}
        steps, seconds = steps + 1, time.monotonic() - started
        if seconds >= duration or should_stop():
            break
    return Report(
        runs=[r.report().model_copy(update={"error": errors.get(r)}) for r in runners] + unstarted,
        provenance=provenance,
        seconds=seconds,
        waiting=None if outage is None else str(outage),
        suspect=isinstance(outage, CutOffError) and steps == 0,
    )


def _cause(error: Exception) -> str:
    """Such an error would come back with every retry, so its runs fail, and keep what they have."""
    if isinstance(error, ContrasentError):
        return str(error)
    logger.error("a slice failed", exc_info=error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"the search failed with {type(error).__name__}: {one_line(error)}, in {place.name} at "
        f"line {place.lineno} of {Path(place.filename).name}; the worker's log has the details"
    )
