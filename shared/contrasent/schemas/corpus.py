"""Which sentences of a corpus are ranked, and an account of the others."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, plain_form
from contrasent.schema import Output

_NAMED = 5


class Reject(Output):
    index: int
    reason: str


class CorpusSummary(Output):
    """In a complete job, each sentence is screened, a copy, outside the bounds or unusable."""

    sentences: int
    screened: int = 0
    """Those that have had a first score, screened or exact."""
    confirmed: int = 0
    """Those of them that have had an exact score."""
    copies: int = 0
    outside_bounds: int = 0
    """Those with fewer words than `min_words`, or more than `max_words`."""
    unusable: int = 0
    """Those with no words, damaged, over the limits on input, or too long for a model."""
    first_unusable: list[Reject] = Field([])
    """The first five."""
    largest_error: float = 0
    """The largest difference that was seen between a screened score and the exact one."""
    complete: bool = False
    """If not, the results are only the best of those confirmed so far."""

    def counting(self, field: Literal["screened", "confirmed"], more: int) -> Self:
        return self.model_copy(update={field: getattr(self, field) + more})

    def rejecting(self, rejects: Sequence[Reject]) -> Self:
        first = sorted([*self.first_unusable, *rejects], key=lambda reject: reject.index)[:_NAMED]
        return self.model_copy(
            update={"unusable": self.unusable + len(rejects), "first_unusable": first}
        )


def sift(texts: Sequence[str], fewest: int, most: int) -> tuple[list[int], CorpusSummary]:
    """The places of the sentences to rank: the first copy of each that has so many words."""
    places: dict[str, int] = {}
    rejects, copies, outside = [], 0, 0
    for index, text in enumerate(texts):
        try:
            sentence = Sentence.parse(text, "it")
        except InputError as error:
            rejects.append(Reject(index=index, reason=str(error)))
            continue
        if not fewest <= len(sentence) <= most:
            outside += 1
        elif places.setdefault(plain_form(text), index) != index:
            copies += 1
    summary = CorpusSummary(sentences=len(texts), copies=copies, outside_bounds=outside)
    return list(places.values()), summary.rejecting(rejects)
