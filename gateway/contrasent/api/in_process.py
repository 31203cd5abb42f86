"""A lab whose models are in this process."""

import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from contrasent.api.extras import require_extra
from contrasent.api.lab import Interrupted, Lab
from contrasent.api.loading import Loading, require_word_ends
from contrasent.api.progress import runs_noun, show_progress, warn_of_models
from contrasent.core.errors import LoadError, ModelError
from contrasent.core.files import FileKind, file_hash
from contrasent.core.parts import require_parts
from contrasent.core.protocols import DEFAULT_JUDGE, ModelInfo
from contrasent.core.readout_check import ReadoutCheck
from contrasent.http import scoring
from contrasent.jobs.admission import FileReader
from contrasent.options import DEFAULT_PROPOSER, NO_MODEL
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results
from contrasent.worker.checkpoints import Checkpointing

if TYPE_CHECKING:
    from contrasent.models.model import LanguageModel


class LocalLab(Lab):
    """A model stays loaded for as long as the lab. Each is loaded within `starting`."""

    def __init__(
        self,
        loading: Loading,
        models: Sequence[str] = (),
        proposer: str = DEFAULT_PROPOSER,
        judge: str = DEFAULT_JUDGE,
        starting: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._cohort = list(models)
        self._proposer, self._judge = (None if n == NO_MODEL else n for n in (proposer, judge))
        self._only_model = {"model": models[0]} if len(models) == 1 else {}
        self._loading = loading
        self._starting = starting
        self._files: dict[str, bytes] = {}
        self._reader = FileReader(self._files.__getitem__)
        self._loaded: dict[str, LanguageModel] = {}
        self._checked: set[str] = set()

    @property
    def models(self) -> list[str]:
        return self._cohort

    @property
    def judge(self) -> str | None:
        return self._judge

    def prepare(self, cohort: Sequence[str]) -> None:
        self._check(self._load(cohort))

    def info(self, model: str) -> ModelInfo:
        return self._one(model).info()

    def distributions(self, request: scoring.ModelPrefixes) -> scoring.Distributions:
        model = self._one(request.model)
        return scoring.Distributions.read(model, request.prefixes, request.shared_vocabulary)

    def hidden_states(self, request: scoring.ModelStatesRequest) -> scoring.HiddenStates:
        return scoring.HiddenStates.read(self._one(request.model), request)

    def readout_check(self, request: scoring.ModelReadoutCheckRequest) -> ReadoutCheck:
        model = self._one(request.model)
        from contrasent.models.checking import check_readout

        return check_readout(model, request.sentences)

    def upload(self, kind: FileKind, content: bytes) -> str:
        self._files[file_hash(content)] = content
        return file_hash(content)

    def execute(self, spec: Spec, checkpointing: Checkpointing) -> Results:
        from contrasent.worker.local import LocalJob
        from contrasent.worker.slices import Resources

        require_parts(spec.all_parts())
        self._reader.read(spec)  # a fault in its files shows before models load
        spec = spec.with_defaults(self._proposer, self.judge)
        try:
            models = self._load(spec.cohort(), spec.helpers().values())
        except LoadError as error:
            if error.model != spec.helpers().get("judge"):
                raise
            remedy = 'name another `judge`, or do without by `judge="none"`'
            raise ModelError(f"{error}; or {remedy}") from error
        self._check(models)
        infos = {name: model.info() for name, model in models.items()}
        # Models that share a device gain nothing from being asked at once.
        is_parallel = len({info.device for info in infos.values()}) > 1
        with ThreadPoolExecutor(len(spec.cohort())) as pool:
            job = LocalJob(spec, Resources(models, pool.map if is_parallel else map, self._reader))
            warn_of_models(infos.values())
            identities = {name: info.identity() for name, info in infos.items()}
            with checkpointing.opened(spec, identities) as file:
                try:
                    show_progress(((state, None) for state in job.advance(file)), runs_noun(spec))
                except KeyboardInterrupt:
                    raise Interrupted(job.results()) from None
        return job.results()

    def _check(self, models: dict[str, "LanguageModel"]) -> None:
        for name in models.keys() - self._checked:
            from contrasent.models.checking import warn_if_broken

            warn_if_broken(models[name])
            self._checked.add(name)

    def _one(self, name: str) -> "LanguageModel":
        return self._load([name])[name]

    def _load(
        self, cohort: Sequence[str], helpers: Iterable[str] = ()
    ) -> dict[str, "LanguageModel"]:
        names = list(dict.fromkeys([*cohort, *helpers]))
        if lacking := [name for name in names if name not in self._loaded]:
            others = filter(None, [*names, *self._loaded, self._proposer, self.judge])
            settings = self._loading.settings_for([*self.models, *cohort], others)
            wanted = [settings[name] for name in lacking]
            require_extra("models")
            with self._starting():
                from contrasent.models.loading import load_models

                models = load_models(wanted, progress_bars=sys.stderr.isatty())
            require_word_ends(wanted, [model.info() for model in (*self._loaded.values(), *models)])
            self._loaded |= dict(zip(lacking, models, strict=True))
        return {name: self._loaded[name] for name in names}
