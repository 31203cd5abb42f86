"""The commands about whole sentences' probabilities: `surprisal`, `pairs` and `natural-pairs`."""

from typing import Annotated

from contrasent.cli import options
from contrasent.cli.backends import Backend, Where
from contrasent.cli.flags import Flags, Given, those_set
from contrasent.cli.inputs import CorpusInput, SentenceInput, VocabularyInput, spec_fields
from contrasent.cli.jobs import cohort_of
from contrasent.cli.report import JobReporting
from contrasent.cli.setting_flags import fields_of, searching_with
from contrasent.schemas.probability_specs import (
    NaturalPairsSpec,
    PairSettings,
    PairsSpec,
    SurprisalSpec,
)
from contrasent.schemas.readouts import ReadoutChoice

Readout = Annotated[Given, Flags(fields_of(ReadoutChoice))]

_PAIR_FIELDS = [*(f for f in PairSettings.model_fields if f != "options"), "proposer", "judge"]


def surprisal(
    *,
    sentences: SentenceInput,
    model: options.Model,
    readout: Readout,
    backend: Where,
    report: JobReporting,
) -> None:
    """Give each word's surprisal, and each sentence's log-probability, in nats."""
    spec = SurprisalSpec(**sentences, model=model, **readout)
    report.run(backend, spec)


def pairs(
    *,
    sentences: SentenceInput,
    models: options.Models = None,
    settings: Annotated[Given, Flags(searching_with(fields_of(PairsSpec, _PAIR_FIELDS)))],
    readout: Readout,
    vocabulary: VocabularyInput,
    backend: Where,
    report: JobReporting,
) -> None:
    """Replace words until one model rejects a sentence that another still accepts.

    Give --accept and --reject, or --models to set each against each other.
    """
    given = settings | readout | those_set(**vocabulary)
    spec = PairsSpec(**sentences, **given, **_cohort(models, settings, backend))
    report.run(backend, spec)


def natural_pairs(
    *,
    corpus: CorpusInput,
    models: options.Models = None,
    ranking: Annotated[
        Given, Flags(fields_of(NaturalPairsSpec, ["top", "min_words", "max_words"]))
    ],
    readout: Readout,
    backend: Where,
    report: JobReporting,
) -> None:
    """Find pairs of a corpus's sentences that two models rank oppositely."""
    spec = NaturalPairsSpec(
        **spec_fields(corpus), models=cohort_of(models, backend), **ranking, **readout
    )
    report.run(backend, spec, corpus.origins)


def _cohort(models: list[str] | None, settings: Given, backend: Backend) -> Given:
    if not models and {"accept", "reject"} <= settings.keys():
        return {}
    return {"models": cohort_of(models, backend)}
