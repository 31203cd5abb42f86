"""The two places where a lab's models can be: in this process, or behind a gateway."""

import re
import sys
import weakref
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from contrasent.api.extras import require_extra
from contrasent.api.lab import Interrupted, Lab, Request, T
from contrasent.api.loading import Loading, require_word_ends
from contrasent.api.progress import runs_noun, show_progress
from contrasent.client import Client
from contrasent.core import without_gc
from contrasent.core.errors import InputError, LoadError, ModelError, UnavailableError, say
from contrasent.core.files import FileKind, file_hash
from contrasent.core.parts import require_parts
from contrasent.core.protocols import DEFAULT_JUDGE, ModelInfo, ModelSettings, ReadoutCheck
from contrasent.http import scoring
from contrasent.http.access import TOKEN_VARIABLE, checked_token, token_in_environment
from contrasent.io.text import decode, read_bytes
from contrasent.jobs.admission import FileReader
from contrasent.jobs.status import ModelList
from contrasent.options import DEFAULT_PROPOSER, NO_MODEL, Group
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results
from contrasent.worker.checkpoints import Checkpointing

if TYPE_CHECKING:
    from contrasent.models.model import LanguageModel

_CURL_WITH_TOKEN = f'curl -H "Authorization: Bearer ${TOKEN_VARIABLE}"'
PATHS: dict[type, str] = {
    scoring.Distributions: "/v1/next-word",
    scoring.ClozeLogProbs: "/v1/cloze",
    scoring.HiddenStates: "/v1/hidden-states",
    ReadoutCheck: "/v1/readout-check",
}
_COMMIT = re.compile("[0-9a-f]{40}")  # a folder's hash is longer
_Models = dict[str, "LanguageModel"]


class LocalLab(Lab):
    """A model stays loaded for as long as the lab, which for a command `is_one_call`."""

    def __init__(
        self,
        loading: Loading,
        models: Sequence[str] = (),
        proposer: str = DEFAULT_PROPOSER,
        judge: str = DEFAULT_JUDGE,
        is_one_call: bool = False,
    ) -> None:
        self.models = list(models)
        self._proposer, self.judge = (None if n == NO_MODEL else n for n in (proposer, judge))
        self._only_model = {"model": models[0]} if len(models) == 1 else {}
        self._loading = loading
        self._is_one_call = is_one_call
        self._files: dict[str, bytes] = {}
        self._reader = FileReader(self._file)
        self._revisions: dict[str, str] = {}
        self._loaded: dict[ModelSettings, LanguageModel] = {}
        self._checked: set[LanguageModel] = set()

    def prepare(self, cohort: Sequence[str]) -> None:
        self._check(self._load(cohort))

    def info(self, model: str) -> ModelInfo:
        return self._load([model])[model].info()

    def ask(self, request: Request, answer: type[T]) -> Any:
        model = self._load([request.model])[request.model]
        if isinstance(request, scoring.ModelPrefixes):
            words, tolerance = request.shared_vocabulary, request.tolerance
            return scoring.Distributions.read(model, request.prefixes, words, tolerance)
        if isinstance(request, scoring.ModelClozeRequest):
            return scoring.ClozeLogProbs.read(model, request)
        if isinstance(request, scoring.ModelStatesRequest):
            return scoring.HiddenStates.read(model, request)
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
            self._warn_of(infos.values())
            identities = {name: info.identity() for name, info in infos.items()}
            with checkpointing.opened(spec, identities) as file:
                try:
                    show_progress(((state, None) for state in job.advance(file)), runs_noun(spec))
                except KeyboardInterrupt:
                    raise Interrupted(job.results()) from None
        return job.results()

    def _file(self, hash: str) -> bytes:
        if hash not in self._files:
            raise InputError(
                f"the job read a file, {hash}; give it as `maps`, `lexicon` or `style`"
            )
        return self._files[hash]

    def _prefer(self, models: Sequence[ModelInfo]) -> None:
        loaded = {one.name for one in self._loaded}
        on_hub = (one for one in models if _COMMIT.fullmatch(one.revision) and ":" not in one.name)
        self._revisions |= {one.name: one.revision for one in on_hub if one.name not in loaded}

    def _check(self, models: _Models) -> None:
        for model in set(models.values()) - self._checked:
            from contrasent.models.checking import warn_if_broken

            warn_if_broken(model)
            self._checked.add(model)

    def _load(self, cohort: Sequence[str], helpers: Iterable[str] = ()) -> _Models:
        """A model whose settings depend on its role is loaded for each."""
        names = list(dict.fromkeys([*cohort, *helpers]))
        later = [] if self._is_one_call else [self._proposer, self.judge]
        others = [*names, *(one.name for one in self._loaded), *later]
        settings = self._loading.settings_for([*self.models, *cohort], filter(None, others))
        for name in settings.keys() & self._revisions.keys():
            own = settings[name].revision or self._revisions[name]
            settings[name] = replace(settings[name], revision=own)
        if wanted := [settings[name] for name in names if settings[name] not in self._loaded]:
            require_extra("models")
            with without_gc() if self._is_one_call else nullcontext():
                from contrasent.models.loading import load_models

                models = load_models(wanted, progress_bars=sys.stderr.isatty())
            require_word_ends(wanted, [model.info() for model in (*self._loaded.values(), *models)])
            self._loaded |= dict(zip(wanted, models, strict=True))
        return {name: self._loaded[settings[name]] for name in names}


class Access(Group):
    TOPIC = "Server"
    # There is no option for the token itself, since all a machine's users can read a command line.
    token_file: Path | None = None
    """A file with the deployment's token. By default, CONTRASENT_TOKEN."""

    @cached_property
    def token(self) -> str | None:
        if (file := self.token_file) is None:
            return token_in_environment()
        return checked_token(decode(read_bytes(file), str(file)), str(file))


class ServedLab(Lab):
    """Its models are a gateway's."""

    @abstractmethod
    def served(self) -> ModelList: ...

    @cached_property
    def models(self) -> list[str]:  # type: ignore[override]
        return self.served().default_models

    @cached_property
    def judge(self) -> str | None:  # type: ignore[override]
        return self.served().default_judge

    def prepare(self, cohort: Sequence[str]) -> None:
        for model in cohort:
            self.info(model)

    def info(self, model: str) -> ModelInfo:
        served = {one.name: one.info for one in self.served().models}
        if model not in served:
            raise InputError(f"the model {model!r} is not served; choose from {', '.join(served)}")
        if (info := served[model]) is None:
            raise UnavailableError(f"the service for {model} does not answer; check that it runs")
        return info


class RemoteLab(ServedLab):
    """Whatever happens to this process, its jobs go on. Its `client` can find them again."""

    def __init__(self, url: str, token: str | None) -> None:
        self.client = Client(url, token)
        weakref.finalize(self, self.client.close)
        self._has_token = bool(token or token_in_environment())

    def served(self) -> ModelList:
        return self.client.models()

    def ask(self, request: Request, answer: type[T]) -> T:
        return self.client.ask(PATHS[answer], request, answer)

    def upload(self, kind: FileKind, content: bytes) -> str:
        return self.client.upload(kind, content)

    def execute(self, spec: Spec, checkpointing: Checkpointing) -> Results:
        if checkpointing.named:
            raise InputError("a gateway keeps the progress itself; drop `checkpoint`")
        job = self.client.submit(**spec.model_dump(mode="json"))
        address = self.client.address_of(job)
        say(f"Submitted {address}")
        try:
            states = self.client.follow(job)
            show_progress(((state.progress, state.waiting) for state in states), runs_noun(spec))
        except KeyboardInterrupt:
            curl = _CURL_WITH_TOKEN if self._has_token else "curl"
            say(f"The job goes on.\n  Results: {curl} {address}/results")
            say(f"  Stop it: {curl} -X POST {address}/cancel")
            raise
        found = self.client.results(job)
        self._warn_of(found.provenance.all_models() if found.provenance else ())
        return found
