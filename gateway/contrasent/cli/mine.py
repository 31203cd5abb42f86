"""The command `mine`."""

from typing import Annotated

from contrasent.cli.backends import Where
from contrasent.cli.flags import Flags, Given
from contrasent.cli.inputs import CorpusInput, spec_fields
from contrasent.cli.jobs import Cohort
from contrasent.cli.report import JobReporting
from contrasent.cli.setting_flags import corpus_flags, fields_of, measure_flags
from contrasent.schemas.specs import MineSpec


def mine(
    *,
    corpus: CorpusInput,
    cohort: Cohort,
    ranking: Annotated[Given, Flags(corpus_flags)],
    screening: Annotated[Given, Flags(fields_of(MineSpec, ["screening"]))],
    measure: Annotated[Given, Flags(measure_flags)],
    backend: Where,
    report: JobReporting,
) -> None:
    """Find the sentences of a corpus that the models most disagree about."""
    given = cohort.given(backend) | measure | ranking | screening
    spec = MineSpec(**spec_fields(corpus), **given)
    report.run(backend, spec, corpus.origins)
