"""The job kind `surprisal`."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from rich.console import Group, RenderableType

from contrasent.core.limits import MAX_PASSAGE_WORDS, MAX_SENTENCE_WORDS
from contrasent.core.protocols import WordReadout
from contrasent.documents import Row, numbered, numbers, prose, table_of
from contrasent.options import OneModel, ReadoutChoice
from contrasent.schema import Output
from contrasent.tasks.results import SentenceResult, when_set
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Results, Task


@composed(OneModel, ReadoutChoice)
class SurprisalSpec(Spec):
    """Give each word's surprisal, and each sentence's or passage's log-probability."""

    kind: Literal["surprisal"] = "surprisal"
    sentences: list[str]
    """The texts, of up to 100,000 words each, or 128 for the readouts chain and pll."""
    bits: bool = False
    """Give bits, and not nats."""

    @staticmethod
    def most_words(fields: Mapping[str, Any]) -> int:
        is_whole = WordReadout(fields.get("readout", "")).looks_ahead
        return MAX_SENTENCE_WORDS if is_whole else MAX_PASSAGE_WORDS


class WordSurprisal(Output):
    word: str
    surprisal: float
    """In nats, or the job's `bits`."""


class SurprisalResult(SentenceResult):
    log_prob: float
    """Minus the sum of the surprisals, that of `closing` included."""
    words: list[WordSurprisal]
    closing: WordSurprisal | None
    """The closing punctuation, if there is any."""
    unfinished: bool = when_set(False)
    """Of a passage that is read only so far."""

    def is_final(self) -> bool:
        return not self.unfinished

    def with_closing(self) -> list[WordSurprisal]:
        return [*self.words, *filter(None, [self.closing])]

    def rows(self) -> Iterator[Row]:
        """One a word. A passage's text is in the first alone, or the file would be vast."""
        whole = self.model_dump(mode="json", exclude={"words", "closing"})
        is_long = self.sentence.count(" ") > MAX_SENTENCE_WORDS
        for place, word in enumerate(self.with_closing()):
            yield whole | dict(word) | {"position": place, "is_closing": word is self.closing}
            if is_long:
                whole["sentence"] = None


def _table(found: Results) -> RenderableType:
    table = table_of(numbers("#"), numbers("surprisal"), prose("word"))
    for result in found.of_kind(SurprisalResult):
        for place, word in enumerate(result.with_closing()):
            number = "" if place else numbered(result.index, result.id)
            table.add_row(number, f"{word.surprisal:.3f}", word.word)
        extent = "(so far)" if result.unfinished else "(in all)"
        table.add_row("", f"{-result.log_prob:.3f}", extent, style="bold")
    unit = "bits" if found.spec.get("bits") else "nats"
    return Group(table, f"\nIn {unit}, by the readout {found.spec['readout']}.")


TASK = Task(
    spec=SurprisalSpec,
    result=SurprisalResult,
    columns=(
        *("index", "status", "sentence", "position", "word", "is_closing"),
        *("surprisal", "log_prob"),
    ),
    about="How unexpected each word is to one model.",
    score_name="log-probability",
    table=_table,
)
