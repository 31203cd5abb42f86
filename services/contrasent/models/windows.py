"""Which words of a passage one step reads, and which it reads them after."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from contrasent.core.limits import WINDOW

_PIECES_PER_STEP = 8192  # some ten seconds on a CPU


def room_in(positions: int | None, overhead: int) -> int:
    """How many of a text's pieces a window holds."""
    return min(positions or WINDOW, WINDOW) - overhead


def window(lengths: Sequence[int], start: int, room: int) -> slice:
    """For a model that reads a row once: half is context, and the rest has the words from `start`.

    `lengths` are the pieces of each word, and then of the closing, which stays with the last word.
    """
    ends = [0, *accumulate(lengths)]
    first = 0 if ends[-1] <= room else bisect_left(ends, ends[start] - room // 2)
    stop = bisect_right(ends, ends[first] + room) - 1
    if stop == len(lengths) - 1 and stop - 1 > start:
        stop -= 1
    return slice(first, max(stop, start + 1 + (start == len(lengths) - 2)))


def contexts(lengths: Sequence[int], start: int, room: int) -> Iterator[slice]:
    """For a model that needs a row for each word: as many of the words before it as fit."""
    ends, pieces = [0, *accumulate(lengths)], 0
    for place in range(start, len(lengths)):
        first = min(place, bisect_left(ends, ends[place + 1] - room))
        if pieces > _PIECES_PER_STEP and place < len(lengths) - 1:
            return
        pieces += ends[place + 1] - ends[first]
        yield slice(first, place)
