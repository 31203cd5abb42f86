"""A command's work, with models that it loads itself."""

import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.console import warn_of
from contrasent.cli.extras import require_extra
from contrasent.cli.model_flags import ModelFlags, require_word_ends
from contrasent.cli.progress import runs_noun, show_progress
from contrasent.cli.signals import until_interrupted
from contrasent.cli.startup import lasting
from contrasent.core.errors import InputError, LoadError, ModelError
from contrasent.core.materials import FileKind, file_hash
from contrasent.core.parts import require_parts
from contrasent.core.protocols import DEFAULT_JUDGE, ModelInfo
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http.scoring import (
    Distributions,
    HiddenStates,
    ModelPrefixes,
    ModelReadoutCheckRequest,
    ModelStatesRequest,
)
from contrasent.schemas.materials import MaterialReader
from contrasent.schemas.results import Results
from contrasent.schemas.spec import DEFAULT_PROPOSER
from contrasent.schemas.specs import JobSpec

if TYPE_CHECKING:
    from contrasent.models.model import LanguageModel


class InProcess:
    def __init__(self, flags: ModelFlags) -> None:
        self._flags = flags
        self._files: dict[str, bytes] = {}
        self._models: dict[str, LanguageModel] = {}
        self._checked: set[str] = set()

    def default_models(self) -> list[str]:
        raise InputError(
            "name the models to compare, as in "
            "--models openai-community/gpt2,FacebookAI/roberta-base"
        )

    def prepare(self, cohort: Sequence[str]) -> None:
        self._check(self._load(cohort))

    def info(self, model: str) -> ModelInfo:
        return self._one(model).info()

    def next_word(self, request: ModelPrefixes) -> Distributions:
        model = self._one(request.model)
        return Distributions.read(model, request.prefixes, request.shared_vocabulary)

    def hidden_states(self, request: ModelStatesRequest) -> HiddenStates:
        return HiddenStates.read(self._one(request.model), request)

    def check_readout(self, request: ModelReadoutCheckRequest) -> ReadoutCheck:
        model = self._one(request.model)
        from contrasent.models.checking import check_readout

        return check_readout(model, request.sentences)

    def upload(self, kind: FileKind, content: bytes) -> str:
        self._files[file_hash(content)] = content
        return file_hash(content)

    def run(self, spec: JobSpec, checkpointing: Checkpointing) -> Results:
        """Ctrl-C or SIGTERM ends the job early, with the best that it has found."""
        from contrasent.worker.local import LocalJob
        from contrasent.worker.resources import Resources

        require_parts(spec.all_parts())
        files = MaterialReader(self._files.__getitem__)
        files.read(spec)  # a fault in them shows before models load
        spec, models = self._load_for(spec)
        self._check(models)
        # Models that share a device gain nothing from being asked at once.
        parallel = len({model.info().device for model in models.values()}) > 1
        with ThreadPoolExecutor(len(spec.cohort())) as pool:
            job = LocalJob(spec, Resources(models, pool.map if parallel else map, files))
            warn_of(model.info() for model in models.values())
            identities = {name: model.info().identity() for name, model in models.items()}
            with checkpointing.opened(spec, identities) as file, until_interrupted():
                show_progress(((progress, None) for progress in job.advance(file)), runs_noun(spec))
        return job.results()

    def _load_for(self, given: JobSpec) -> tuple[JobSpec, dict[str, "LanguageModel"]]:
        spec = given.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
        try:
            return spec, self._load(spec.cohort(), spec.helpers().values())
        except LoadError as error:
            if error.model != spec.helpers().get("judge"):
                raise
            raise ModelError(
                f"{error}; or name another --judge, or do without by --no-fluency --judge none"
            ) from error

    def _check(self, models: dict[str, "LanguageModel"]) -> None:
        from contrasent.models.checking import warn_if_broken

        for name in models.keys() - self._checked:
            warn_if_broken(models[name])
            self._checked.add(name)

    def _one(self, name: str) -> "LanguageModel":
        return self._load([name])[name]

    def _load(
        self, cohort: Sequence[str], helpers: Iterable[str] = ()
    ) -> dict[str, "LanguageModel"]:
        names = [*cohort, *helpers]
        if not self._models.keys() >= set(names):
            settings = self._flags.settings(cohort, names)
            require_extra("models")
            with lasting():
                from contrasent.models.loading import load_models

                models = load_models(settings, progress_bars=sys.stderr.isatty())
            require_word_ends(settings, [model.info() for model in models])
            self._models |= {model.info().name: model for model in models}
        return {name: self._models[name] for name in names}
