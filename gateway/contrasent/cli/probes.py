"""The commands that look at one model: `next-word` and `check`."""

from contrasent.cli import options
from contrasent.cli.backends import Where
from contrasent.cli.flags import those_set
from contrasent.cli.inputs import Texts, VocabularyInput
from contrasent.cli.report import Reporting
from contrasent.cli.tables import distributions_table, readout_table
from contrasent.http.scoring import ModelPrefixes, ModelReadoutCheckRequest
from contrasent.io.lists import without_blanks


def next_word(
    *,
    model: options.Model,
    prefixes: Texts,
    vocabulary: VocabularyInput,
    backend: Where,
    report: Reporting,
) -> None:
    """Show one model's next-word distribution after each prefix."""
    given = without_blanks(prefixes.read("prefixes"), prefixes.layout)
    request = ModelPrefixes(
        model=model, prefixes=given.texts, as_typed=prefixes.layout.as_typed, **vocabulary
    )
    request.require_room(request.shared_vocabulary)
    found = backend.next_word(request)
    document = dict(found) | those_set(columns=given.columns or None)
    report.deliver(document, distributions_table(found), [*found.model.warnings, *found.warnings])


def check(
    *,
    model: options.Model,
    texts: Texts,
    backend: Where,
    report: Reporting,
) -> None:
    """Test a model's readout against word frequency, and find a masked model's best tail.

    It predicts the words of your sentences, or else of a built-in sample.
    """
    given = texts.read().texts if texts.any_given() else None
    request = ModelReadoutCheckRequest(model=model, sentences=given, as_typed=texts.layout.as_typed)
    found = backend.check_readout(request)
    report.deliver(found, readout_table(found))
