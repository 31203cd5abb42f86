"""The commands that look at one model: `next-word` and `check`."""

from typing import Annotated, Any

from contrasent.cli import options
from contrasent.cli.backends import Where
from contrasent.cli.flags import Flags
from contrasent.cli.inputs import texts, vocabulary_flags
from contrasent.cli.report import Reporting
from contrasent.cli.tables import distributions_table, readout_table
from contrasent.schemas.scoring import ModelPrefixes, ModelReadoutCheckRequest


def next_word(
    *,
    model: options.Model,
    prefixes: options.Sentences = None,
    input_files: options.InputFiles = None,
    vocabulary: Annotated[dict[str, Any], Flags(vocabulary_flags)],
    backend: Where,
    report: Reporting,
) -> None:
    """Show one model's next-word distribution after each prefix."""
    given = texts(prefixes, input_files, "prefixes")
    request = ModelPrefixes(model=model, prefixes=given, **vocabulary)
    request.require_room(request.shared_vocabulary)
    found = backend.next_word(request)
    report.deliver(found, distributions_table(found), [*found.model.warnings, *found.warnings])


def check(
    *,
    model: options.Model,
    sentences: options.Sentences = None,
    input_files: options.InputFiles = None,
    backend: Where,
    report: Reporting,
) -> None:
    """Test a model's readout against word frequency, and find a masked model's best tail.

    It predicts the words of your sentences, or else of a built-in sample.
    """
    given = texts(sentences, input_files, "sentences") if sentences or input_files else None
    found = backend.check_readout(ModelReadoutCheckRequest(model=model, sentences=given))
    report.deliver(found, readout_table(found))
