"""What a process has to run jobs with, and what of it one job gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from contrasent.core import VERSION
from contrasent.core.errors import InputError, NotFoundError, UnavailableError
from contrasent.core.materials import Materials, match_maps
from contrasent.core.parts import installed
from contrasent.core.protocols import ModelInfo, Scorer
from contrasent.schemas.materials import MaterialReader
from contrasent.schemas.results import Provenance
from contrasent.schemas.slices import Assignment
from contrasent.schemas.specs import JobSpec
from contrasent.search.asking import FanOut, Models


def _no_files(hash: str) -> bytes:
    raise NotFoundError(f"there is no file with the hash {hash}")


@dataclass(frozen=True)
class Resources:
    scorers: Mapping[str, Scorer]
    fan_out: FanOut = map
    files: MaterialReader = field(default_factory=lambda: MaterialReader(_no_files))

    def materials(self, spec: JobSpec, cohort: Sequence[ModelInfo]) -> Materials:
        """With the maps in the cohort's order. It refuses a cohort that does not suit the job."""
        spec.check_models(cohort)
        found = self.files.read(spec)
        return replace(found, maps=tuple(match_maps(found.maps, cohort))) if found.maps else found

    def gather(self, assignment: Assignment) -> tuple[Models, Materials, Provenance]:
        """The job's models, which must be those that its earlier slices used, and its files."""
        spec, vocabulary = assignment.spec, assignment.spec.vocabulary_in_use()
        if spec.vocabulary_hash() != assignment.vocabulary_hash:
            raise InputError(
                f"the job's vocabulary has the hash {assignment.vocabulary_hash}, and this "
                f"worker's has {spec.vocabulary_hash()}; run one version of contrasent everywhere, "
                "and submit it again"
            )
        self._require(spec)
        cohort = [self.scorers[name] for name in spec.cohort()]
        proposer, judge = (
            self.scorers[name] if (name := spec.helpers().get(role)) else None
            for role in ("proposer", "judge")
        )
        provenance = Provenance(
            version=VERSION,
            vocabulary_hash=spec.vocabulary_hash(),
            vocabulary_size=0 if vocabulary is None else len(vocabulary),
            models=list(self.fan_out(lambda model: model.info(), cohort)),
            proposer=None if proposer is None else proposer.info(),
            judge=None if judge is None else judge.info(),
        )
        _require_same_models(assignment.provenance or provenance, provenance)
        materials = self.materials(spec, provenance.models)
        models = Models(cohort, vocabulary, proposer, judge, materials.maps, self.fan_out)
        return models, materials, provenance

    def _require(self, spec: JobSpec) -> None:
        """Another worker may have what this one lacks, so the job waits and does not fail."""
        for role, name in spec.all_parts():
            if name not in installed(role):
                raise UnavailableError(
                    f"a worker lacks the {role} {name!r}; install its plug-in on every worker, "
                    "or cancel the job"
                )


def _require_same_models(first: Provenance, now: Provenance) -> None:
    served = now.identities()
    for name, identity in first.identities().items():
        if served[name] != identity:
            raise UnavailableError(
                f"the job began with {name} as {identity}, and it is now served as {served[name]}; "
                "serve the earlier one again, or cancel the job"
            )
