"""What the benchmarks of whole jobs share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from contrasent.cli.progress import show_progress
from contrasent.cli.tables import with_interval
from contrasent.core.protocols import ModelSettings
from contrasent.files.results import read_results
from contrasent.models.loading import load_models
from contrasent.models.model import LanguageModel
from contrasent.schemas.results import Estimate, Results
from contrasent.schemas.specs import JobSpec
from contrasent.schemas.summary import estimate
from contrasent.study.figures import FIGURES
from contrasent.study.figures.canvas import render
from contrasent.study.figures.selection import Selection
from contrasent.worker.local import LocalJob
from contrasent.worker.resources import Resources

Models = Mapping[str, LanguageModel]

_RUNS_AT_ONCE = 48  # large batches are quicker, and nobody waits for the first results


def load(names: Sequence[str], device: str) -> Models:
    return dict(zip(names, load_models([ModelSettings(n, device) for n in names]), strict=True))


def run_once(spec: JobSpec, models: Models, path: Path) -> Results:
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


def save_figure(name: str, selection: Selection, folder: Path) -> None:
    for format in ("png", "svg"):
        content, _ = render(lambda: FIGURES[name](selection), format)
        (folder / f"{name}.{format}").write_bytes(content)


def interval(values: Estimate | list[float] | None, digits: int) -> str:
    return with_interval(estimate(values) if isinstance(values, list) else values, digits)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
