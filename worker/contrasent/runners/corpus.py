"""Reading a batch of a corpus, and leaving out the sentences whose length does not suit."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from contrasent.schemas.corpus import CorpusSummary, Reject
from contrasent.search.asking import Asking, together

T = TypeVar("T")

TOO_LONG = "it has more pieces than a model has positions; shorten it"


def read_batch(
    places: Sequence[int],
    read_one: Callable[[int], Asking[T]],
    corpus: CorpusSummary,
    unfit: str = TOO_LONG,
) -> Asking[tuple[dict[int, T], CorpusSummary]]:
    """The readings by place, and the summary with the other sentences rejected as `unfit`."""
    readings = yield from together(map(read_one, places))
    read = {place: one for place, one in zip(places, readings, strict=True) if one is not None}
    rejects = [Reject(index=place, reason=unfit) for place in places if place not in read]
    return read, corpus.rejecting(rejects)
