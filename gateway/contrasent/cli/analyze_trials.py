"""The models that `analyze` compares on choices and cloze answers, and how it gets their scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from contrasent.cli import readings
from contrasent.cli.backends import Backend
from contrasent.cli.flags import Flags, Given, refuse_unused
from contrasent.cli.inputs import VocabularyInput
from contrasent.cli.options import split_list
from contrasent.cli.setting_flags import fields_of
from contrasent.cli.study_flags import refuse_unused_vocabulary, vocabulary_for
from contrasent.core.errors import InputError
from contrasent.core.protocols import LEFT_TO_RIGHT, WordReadout, require_readout
from contrasent.io.trials import Trial
from contrasent.schemas.readouts import ReadoutChoice
from contrasent.study.documents import Manifest, Pool, StimulusSet, read_set, set_of
from contrasent.study.reports import OutOfVocabulary

if TYPE_CHECKING:
    from contrasent.study.significance import Scores


@dataclass(frozen=True, kw_only=True)
class Contenders:
    stimuli: Annotated[
        Path | None,
        typer.Option(
            "--set", metavar="FILE", help="The set or its manifest, whose models are compared."
        ),
    ] = None
    models: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Compare these models instead.")
    ] = None
    readout: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="How to read a choice's sentences: left-to-right, uncorrected, chain or pll. "
            "With several, each is a contender. By default, as the set was read.",
        ),
    ] = None
    chain: Annotated[Given, Flags(fields_of(ReadoutChoice, ["orders", "order_seed"]))]
    vocabulary: VocabularyInput
    add_answers: Annotated[
        bool,
        typer.Option("--add-answers", help="Add all cloze answers to the vocabulary, typos too."),
    ] = False

    def names(self) -> list[str]:
        if self.models:
            return list(dict.fromkeys(split_list(self.models, "--models")))
        return self._pool.models if self._pool else []

    def shown_texts(self) -> set[str]:
        items = self._pool.candidates if self._pool else []
        return {text for item in items for text in (*item.sentences, item.prefix) if text}

    def with_roles(self, trials: list[Trial]) -> list[Trial]:
        from contrasent.study.trials import with_roles

        return trials if self._document is None else with_roles(trials, self._document)

    def refuse_cloze_flags(self, reason: str) -> None:
        refuse_unused(reason, add_answers=self.add_answers)
        refuse_unused_vocabulary(reason, self.vocabulary)

    def refuse_choice_flags(self, reason: str) -> None:
        refuse_unused(reason, readout=self.readout, **dict.fromkeys(self.chain, True))

    def on_choices(self, trials: Sequence[Trial], backend: Backend) -> "Scores":
        from contrasent.study.trials import score_choices

        self.refuse_cloze_flags("on choices")
        preferences = {
            model: [trial.log_probs[model][0] - trial.log_probs[model][1] for trial in trials]
            for model in trials[0].log_probs
        }
        if not (preferences or self.names()):
            raise InputError("name the models, with --set, --models or --log-prob-columns")
        texts = sorted({text for trial in trials for text in trial.shown})
        for label, own in self._log_probs(texts, backend):
            if label in trials[0].log_probs:
                raise InputError(f"{label} has columns in the table, and is named too; drop one")
            preferences[label] = [own[trial.shown[0]] - own[trial.shown[1]] for trial in trials]
        return score_choices(trials, preferences)

    def on_cloze(
        self, trials: Sequence[Trial], backend: Backend
    ) -> tuple["Scores", OutOfVocabulary]:
        from contrasent.study.trials import prefixes_of, score_cloze, sort_out, with_answers

        if not (models := self.names()):
            raise InputError("name the models, with --set or --models")
        self.refuse_choice_flags("on cloze answers")
        vocabulary = vocabulary_for(self.vocabulary, self._pool)
        if self.add_answers:
            vocabulary = with_answers(vocabulary, trials)
        inside, outside = sort_out(trials, vocabulary)
        backend.prepare(models)
        prefixes = prefixes_of(inside)
        found = {m: readings.read_next_words(backend, m, prefixes, vocabulary) for m in models}
        return score_cloze(inside, vocabulary, found), outside

    @cached_property
    def _document(self) -> StimulusSet | Manifest | None:
        return None if self.stimuli is None else read_set(self.stimuli)

    @property
    def _pool(self) -> Pool | None:
        return None if self._document is None else set_of(self._document).pool

    def _log_probs(
        self, texts: Sequence[str], backend: Backend
    ) -> Iterator[tuple[str, Mapping[str, float]]]:
        models, pool = self.names(), self._pool
        if not (self.readout or self.chain):
            known = readings.known_log_probs(pool.candidates if pool else [])
            readout = pool.readout if pool else LEFT_TO_RIGHT
            yield from readings.completed_log_probs(backend, models, readout, texts, known).items()
            return
        readouts = self._readouts()
        if not models:
            raise InputError("--readout says how models are read; name some with --models")
        backend.prepare(models)
        infos = list(map(backend.info, models))
        for readout in readouts:
            require_readout(readout, infos)
        for model, info in zip(models, infos, strict=True):
            for readout in dict.fromkeys(readout.suiting(info.family) for readout in readouts):
                yield readout.label(model), readings.read_log_probs(backend, model, readout, texts)

    def _readouts(self) -> list[WordReadout]:
        names = split_list(self.readout or [LEFT_TO_RIGHT.name], "--readout")
        chosen = (
            {"readout": name} | (self.chain if name == "chain" or "chain" not in names else {})
            for name in names
        )
        return [ReadoutChoice.model_validate(one).word_readout for one in chosen]
