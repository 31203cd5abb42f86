"""What it takes to run a job again from its results, and to tell whether they came again."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import Field

from contrasent.api.saving import JobSaving
from contrasent.core import VERSION
from contrasent.core.protocols import ModelInfo
from contrasent.tasks.results import Result
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results


class Repeating(JobSaving):
    maps: list[Path] = Field([])
    """The job's own, if it had any. Results name files only by their hashes."""
    lexicon: Path | None = None
    """Likewise."""
    style: Path | None = None
    """Likewise."""


def doubts_about(earlier: Results, spec: Spec, now: Mapping[str, ModelInfo]) -> Iterator[str]:
    """The reasons for which its results may differ."""
    for name, then in (earlier.provenance.identities() if earlier.provenance else {}).items():
        if name in now and now[name].identity() != then:
            yield f"the job read {name} with {then}, and this has {now[name].identity()}"
    if earlier.provenance and (then := earlier.provenance.version) != VERSION and spec.searches():
        yield f"contrasent {then} ran the job, and {VERSION} may search otherwise"
    if any(search.time_limit for search in spec.searches()):
        yield "the job has a limit on time, so it will find other sentences"


def agreement(earlier: Results, found: Results) -> str:
    now = {(one.key(), *one.texts()): one for one in found.results}
    keys = ((one, (one.key(), *(one.edited_from or one.texts()))) for one in earlier.results)
    same = [(one, now[key]) for one, key in keys if key in now]
    said = f"{len(same)} of the {len(earlier.results)} results have the same sentences as before"
    gaps = [abs(_score(one) - _score(again)) for one, again in same if not one.edited_from]
    said += f", and their scores differ by at most {max(gaps):.2g}." if gaps else "."
    is_reviewed = any(one.vetoed or one.edited_from for one in earlier.results)
    return said + " Vetoes and hand edits are not repeated." * is_reviewed


def _score(result: Result) -> float:
    fields = dict(result)
    return float(fields["score" if "score" in fields else "log_prob"])
