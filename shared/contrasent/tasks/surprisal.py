"""The job kind `surprisal`."""

from collections.abc import Iterator
from typing import Literal

from rich.console import Group, RenderableType

from contrasent.documents import Row, numbered, numbers, prose, table_of
from contrasent.options import OneModel, ReadoutChoice
from contrasent.schema import Output
from contrasent.tasks.results import SentenceResult
from contrasent.tasks.spec import Spec, composed
from contrasent.tasks.task import Results, Task


@composed(OneModel, ReadoutChoice)
class SurprisalSpec(Spec):
    """Give each word's surprisal, and each sentence's log-probability, in nats."""

    kind: Literal["surprisal"] = "surprisal"


class WordSurprisal(Output):
    word: str
    surprisal: float
    """In nats."""


class SurprisalResult(SentenceResult):
    log_prob: float
    """Minus the sum of the surprisals, that of `closing` included."""
    words: list[WordSurprisal]
    closing: WordSurprisal | None
    """The closing punctuation, if there is any."""

    def with_closing(self) -> list[WordSurprisal]:
        return [*self.words, *filter(None, [self.closing])]

    def rows(self) -> Iterator[Row]:
        """One a word."""
        whole = self.model_dump(mode="json", exclude={"words", "closing"})
        for place, word in enumerate(self.with_closing()):
            yield whole | dict(word) | {"position": place, "is_closing": word is self.closing}


def _table(found: Results) -> RenderableType:
    table = table_of(numbers("#"), numbers("surprisal"), prose("word"))
    for result in found.of_kind(SurprisalResult):
        for place, word in enumerate(result.with_closing()):
            number = "" if place else numbered(result.index, result.id)
            table.add_row(number, f"{word.surprisal:.3f}", word.word)
        table.add_row("", f"{-result.log_prob:.3f}", "(in all)", style="bold")
    return Group(table, f"\nIn nats, by the readout {found.spec['readout']}.")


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
