"""A lab: models, and all that can be asked of them. Only where they run differs between two."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from contrasent.api import inputs
from contrasent.api.inputs import BlockedWordsInput, ListLayout, VocabularyInput
from contrasent.api.probes import CheckedReadout, CheckOptions, NextWordOptions, NextWords
from contrasent.api.progress import warn_of_results
from contrasent.api.regions import RowChoice, Surprisals, TableOfRegions
from contrasent.api.repeating import Repeating, agreement, doubts_about
from contrasent.api.saving import JobSaving
from contrasent.api.signatures import documented, job_help, job_options, kind_for, options_in
from contrasent.api.stored import read_results
from contrasent.core.columns import plain_columns
from contrasent.core.errors import InputError, refuse_unused, say, warn
from contrasent.core.files import FILE_FIELDS, FileKind
from contrasent.core.protocols import ModelInfo, ReadoutCheck
from contrasent.documents import Document, Shown
from contrasent.http import scoring
from contrasent.io.lists import Listing, read_corpus, read_sentences, without_blanks
from contrasent.io.text import read_bytes
from contrasent.jobs.admission import PARSERS
from contrasent.jobs.upgrades import upgraded
from contrasent.schema import taken, validated
from contrasent.tasks import COMMANDS
from contrasent.tasks.spec import Spec
from contrasent.tasks.task import Results, lacks_models, task_of
from contrasent.worker.checkpoints import Checkpointing

T = TypeVar("T")
D = TypeVar("D", bound=Shown)
Request = (
    scoring.ModelPrefixes
    | scoring.ModelClozeRequest
    | scoring.ModelStatesRequest
    | scoring.ModelReadoutCheckRequest
)
_EXAMPLE_MODELS = "openai-community/gpt2 and FacebookAI/roberta-base"


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a job in this process, which had found these `results`."""

    def __init__(self, results: Results) -> None:
        super().__init__("the best so far is in the lab's `last`")
        self.results = results


class Lab(ABC):
    """It has a method for each kind of job, such as `score`, `synthesize` and `natural_pairs`.

    Each takes sentences as a list, a file's path or a data frame, and the job's options by name.
    `last` is the latest document, also if its job was interrupted or it could not be saved.
    """

    models: list[str]  # what a job compares if it names none
    judge: str | None
    last: Shown | None = None
    _only_model: Mapping[str, str] = {}  # a lab of one model reads that, if a call names none
    _warned = frozenset[str]()
    show: Callable[[Shown], None] | None = None  # it gets each document before its warnings come

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if (command := name.replace("_", "-")) not in COMMANDS:
            raise AttributeError(f"a lab has no {name!r}", name=name, obj=self)

        def job(sentences: Any, **options: Any) -> Results | Surprisals:
            return self._run(command, inputs.normalised(sentences), options)

        job.__name__, job.__doc__ = name, job_help(command)
        return documented(job_options(command))(job)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(command.replace("-", "_") for command in COMMANDS)]

    @documented(options_in(NextWordOptions))
    def next_word(self, prefixes: Any, **options: Any) -> NextWords:
        """Show one model's next-word distribution after each prefix."""
        given = validated(NextWordOptions, {**self._only_model, **options})
        given.check_outputs(prefixes := inputs.normalised(prefixes))
        read = without_blanks(inputs.read_texts(prefixes, given, "prefixes"), given.layout)
        fields = {"model": given.model, "prefixes": read.texts, "as_typed": given.as_typed}
        request = validated(scoring.ModelPrefixes, fields | given.chosen())
        request.require_room(request.shared_vocabulary)
        answer = self.ask(request, scoring.Distributions)
        found = NextWords(**dict(answer), columns=read.columns or None)
        return self.deliver(found, given.output, [*found.model.warnings, *found.warnings])

    @documented(options_in(CheckOptions))
    def check(self, sentences: Any = (), **options: Any) -> CheckedReadout:
        """Test a model's readout against word frequency, and find a masked model's best tail.

        It predicts the words of your sentences, or else of a built-in sample.
        """
        given = validated(CheckOptions, {**self._only_model, **options})
        given.check_outputs(sentences := inputs.normalised(sentences))
        is_given = inputs.is_frame(sentences) or sentences or given.layout != ListLayout().layout
        texts = inputs.read_texts(sentences, given).texts if is_given else None
        fields = {"model": given.model, "sentences": texts, "as_typed": given.as_typed}
        found = self.ask(validated(scoring.ModelReadoutCheckRequest, fields), ReadoutCheck)
        return self.deliver(CheckedReadout(**vars(found)), given.output)

    @documented(options_in(Repeating))
    def repeat(self, results: Any, **options: Any) -> Results:
        """Run a job again from its results' JSON, with its settings and its models' revisions."""
        given = validated(Repeating, options)
        given.check_outputs(files := inputs.files_in(results))
        earlier = read_results(inputs.only(files))
        spec = validated(task_of(earlier.spec["kind"]).spec, upgraded(earlier.spec))
        for field in FILE_FIELDS.keys() & options.keys():
            for path in _as_paths(getattr(given, field), field):
                if self._upload_file(FILE_FIELDS[field], path) not in str(earlier.spec.get(field)):
                    raise InputError(f"{path} is not what the job had as `{field}`; give that file")
        self._prefer(earlier.provenance.all_models() if earlier.provenance else [])
        self.prepare(spec.cohort())
        warn(*doubts_about(earlier, spec, {name: self.info(name) for name in spec.model_names()}))
        found = self._carry_out(
            spec, given, [f"sentence {n + 1}" for n in range(len(spec.sentences))]
        )
        assert isinstance(found, Results)
        say(agreement(earlier, found))
        return found

    def deliver(self, document: D, output: Path | None, warnings: Iterable[str] = ()) -> D:
        """How every call ends."""
        self.last = document
        if isinstance(document, Document):
            document._origin.lab = self
        if output is not None:
            document.save(output)
        if self.show is not None:
            self.show(document)
        warn(*warnings)
        return document

    @abstractmethod
    def prepare(self, cohort: Sequence[str]) -> None:
        """These will be asked one by one, and the options that say how to load them are for all."""

    @abstractmethod
    def info(self, model: str) -> ModelInfo:
        """Which weights the model has, and how it is read."""

    @abstractmethod
    def ask(self, request: Request, answer: type[T]) -> T:
        """What one model answers at once."""

    @abstractmethod
    def upload(self, kind: FileKind, content: bytes) -> str:
        """The hash by which a job can name the file."""

    @abstractmethod
    def execute(self, spec: Spec, checkpointing: Checkpointing) -> Results:
        """Do the job, with a show of its progress."""

    def _run(self, command: str, sentences: Any, options: dict[str, Any]) -> Results | Surprisals:
        columns = plain_columns(options.pop("columns", {}))
        task = task_of(kind := kind_for(command, options))
        saving, layout = taken(JobSaving, options), taken(ListLayout, options)
        vocabulary, blocked = taken(VocabularyInput, options), taken(BlockedWordsInput, options)
        files = {field: _as_paths(options[field], field) for field in FILE_FIELDS.keys() & options}
        word_files = vocabulary.vocabulary_file, blocked.blocked_words_file
        saving.check_outputs(sentences, *files.values(), *word_files)

        table = None
        if (rows := taken(RowChoice, options)) != RowChoice():
            refuse_unused("on a table of words", columns=columns)
            table = TableOfRegions(sentences, rows, layout)
            read = Listing(table.texts, [])
        else:
            reader = partial(read_sentences, most=task.spec.most_words(options))
            read = inputs.read_texts(
                sentences, layout, read=read_corpus if task.findings else reader
            )
        options |= {"kind": kind, "sentences": read.texts}
        options["as_typed"] = layout.as_typed or table is not None
        options |= vocabulary.chosen()
        for name in columns.keys() & read.columns.keys():
            raise InputError(f"the sentences have a column {name!r} already; give it only once")
        options["columns"] = read.columns | columns or None
        if more := blocked.words():
            options["blocked_words"] = [*options.get("blocked_words", ()), *more]
        if "model" in task.spec.model_fields:
            options = {**self._only_model, **options}
        if lacks_models(kind, options):
            if not (usual := self.models):
                raise InputError(f"name the `models` to compare, such as {_EXAMPLE_MODELS}")
            options["models"] = usual
        for field, paths in files.items():
            hashes = [self._upload_file(FILE_FIELDS[field], path) for path in paths]
            options[field] = hashes if field == "maps" else hashes[0]

        return self._carry_out(validated(task.spec, options), saving, read.origins, table)

    def _carry_out(
        self,
        spec: Spec,
        saving: JobSaving,
        origins: Sequence[str],
        table: TableOfRegions | None = None,
    ) -> Results | Surprisals:
        checkpointing = Checkpointing(saving.checkpoint, saving.output)

        def hand_over(found: Results) -> Results | Surprisals:
            made = found if table is None else table.filled(found)
            self.deliver(made, saving.place_for(found), getattr(made, "warnings", ()))
            if table is None:
                warn_of_results(found, origins)
            checkpointing.finish(found.status == "succeeded")
            return made

        try:
            return hand_over(self.execute(spec, checkpointing))
        except Interrupted as stop:
            hand_over(stop.results)
            raise

    def _prefer(self, models: Sequence[ModelInfo]) -> None:  # noqa: B027
        """Those that it has yet to load are to have these revisions."""

    def _warn_of(self, models: Iterable[ModelInfo]) -> None:
        """Of each doubt about a model, once."""
        doubts = [warning for info in models for warning in info.warnings]
        warn(*(doubt for doubt in doubts if doubt not in self._warned))
        self._warned = self._warned.union(doubts)

    def _upload_file(self, kind: FileKind, path: Path) -> str:
        content = read_bytes(path)
        PARSERS[kind](content, str(path))  # so that a fault is told by the file's own name
        return self.upload(kind, content)


def _as_paths(given: Any, field: str) -> list[Path]:
    paths = given if field == "maps" else [given]
    if not all(isinstance(path, Path) for path in paths):
        raise InputError(f"`{field}` takes a file's path, and not {given!r:.50}")
    return list(paths)
