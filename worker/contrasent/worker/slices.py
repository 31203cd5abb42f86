"""One slice: gather a job's models and files, advance a few of its runs, and report on them."""

import logging
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from contrasent.core import VERSION, errors
from contrasent.core.files import JobFiles
from contrasent.core.parts import installed
from contrasent.core.protocols import Scorer
from contrasent.jobs.admission import FileReader, suited
from contrasent.jobs.slices import Assignment, Report, RunReport
from contrasent.runners import Runner, runner_for, step_all
from contrasent.search.asking import FanOut, Models
from contrasent.tasks.results import Provenance

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resources:
    scorers: Mapping[str, Scorer]
    fan_out: FanOut = map
    files: FileReader = field(default_factory=lambda: FileReader(dict[str, bytes]().__getitem__))

    def gather(self, assignment: Assignment) -> tuple[Models, JobFiles, Provenance]:
        """The job's models, which must be those that its earlier slices used, and its files."""
        spec, vocabulary = assignment.spec, assignment.spec.shared_vocabulary
        if spec.vocabulary_hash() != assignment.vocabulary_hash:
            raise errors.InputError(
                f"the job's vocabulary has the hash {assignment.vocabulary_hash}, and this "
                f"worker's has {spec.vocabulary_hash()}; run one version of contrasent everywhere, "
                "and submit it again"
            )
        for role, part in spec.all_parts():
            if part not in installed(role):  # another worker may have it, so the job only waits
                raise errors.UnavailableError(
                    f"a worker lacks the {role} {part!r}; install its plug-in on every worker, "
                    "or cancel the job"
                )
        cohort = [self.scorers[name] for name in spec.cohort()]
        helpers = {role: self.scorers[name] for role, name in spec.helpers().items()}
        provenance = Provenance(
            version=VERSION,
            vocabulary_hash=spec.vocabulary_hash(),
            vocabulary_size=0 if vocabulary is None else len(vocabulary),
            models=list(self.fan_out(lambda model: model.info(), cohort)),
            proposer=helpers["proposer"].info() if "proposer" in helpers else None,
            judge=helpers["judge"].info() if "judge" in helpers else None,
        )
        served = provenance.identities()
        for name, first in (assignment.provenance or provenance).identities().items():
            if served[name] != first:
                raise errors.UnavailableError(
                    f"the job began with {name} as {first}, and it is now served as "
                    f"{served[name]}; serve the earlier one again, or cancel the job"
                )
        files = suited(spec, self.files.read(spec), provenance.models)
        return Models(cohort, vocabulary, helpers, files.maps, self.fan_out), files, provenance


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
    try:
        models, files, provenance = resources.gather(assignment)
    except errors.UnavailableError as error:
        return Report(runs=[], waiting=str(error))
    except Exception as error:
        cause = _cause(error)
        return Report(runs=[RunReport(index=run.index, error=cause) for run in assignment.runs])
    runners, unstarted = [], []
    for run in assignment.runs:
        try:
            runners.append(runner_for(assignment.spec, run, files))
        except Exception as error:
            unstarted.append(RunReport(index=run.index, error=_cause(error)))

    causes: dict[Runner, str] = {}
    outage, steps, seconds = None, 0, 0.0
    started = time.monotonic()
    while active := [r for r in runners if r.can_go_on() and r not in causes]:
        try:
            failures = step_all(active, models, clock)
        except errors.UnavailableError as error:
            outage = None if should_stop() else error
            break
        except Exception as error:
            causes |= dict.fromkeys(active, _cause(error))
            break
        causes |= {active[place]: _cause(error) for place, error in failures.items()}
        steps, seconds = steps + 1, time.monotonic() - started
        if seconds >= duration or should_stop():
            break
    return Report(
        runs=[r.report().model_copy(update={"error": causes.get(r)}) for r in runners] + unstarted,
        provenance=provenance,
        seconds=seconds,
        waiting=None if outage is None else str(outage),
        suspect=isinstance(outage, errors.CutOffError) and steps == 0,
    )


def _cause(error: Exception) -> str:
    """Such an error would come back with every retry, so its runs fail, and keep what they have."""
    if isinstance(error, errors.ContrasentError):
        return str(error)
    logger.error("a slice failed", exc_info=error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"the search failed with {type(error).__name__}: {errors.one_line(error)}, "
        f"in {place.name} at line {place.lineno} of {Path(place.filename).name}; "
        "the worker's log has the details"
    )
