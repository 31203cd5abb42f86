"""What the benchmarks of whole jobs share."""

from collections.abc import Mapping
from pathlib import Path

from contrasent.cli.progress import show_progress
from contrasent.core.protocols import Scorer
from contrasent.files.results import read_results
from contrasent.schemas.results import Results
from contrasent.schemas.specs import JobSpec
from contrasent.worker.local import LocalJob
from contrasent.worker.resources import Resources

_RUNS_AT_ONCE = 48  # large batches are quicker, and nobody waits for the first results


def run_once(spec: JobSpec, models: Mapping[str, Scorer], path: Path) -> Results:
    """The job's results, which are kept at `path`. Those of the same job and models are reused."""
    if path.exists():
        kept = read_results(path)
        now = {name: models[name].info().identity() for name in spec.model_names()}
        same_models = kept.provenance is not None and kept.provenance.identities() == now
        if same_models and kept.spec == spec.model_dump(mode="json"):
            return kept
    job = LocalJob(spec, Resources(models), _RUNS_AT_ONCE)
    show_progress(((progress, None) for progress in job.advance()), "runs")
    found = job.results()
    if found.failures:
        raise SystemExit(f"a run failed: {found.failures[0].error}")
    path.write_text(found.model_dump_json(), encoding="utf-8")
    return found
