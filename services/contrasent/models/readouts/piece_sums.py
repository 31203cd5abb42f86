"""Words' log-probabilities from left to right, as the sums over their own pieces."""

from collections import defaultdict
from collections.abc import Sequence

from contrasent.core.protocols import LogProbs
from contrasent.models.cache import PrefixCache
from contrasent.models.readouts.base import Query, Readout
from contrasent.models.speller import Pieces, Units
from contrasent.models.trie import WordTrie


def piece_sums(
    readout: Readout, sentences: Sequence[Units], cache: PrefixCache[LogProbs]
) -> list[list[float]]:
    """Each word's, and then the closing punctuation's.

    A search asks about the same beginnings again and again, and each takes a masked model a row.
    So words that follow one prefix share its read, and are kept in the cache.
    """
    keys = [[(unit, sum(units[:i], ())) for i, unit in enumerate(units)] for units in sentences]
    known = {key: cache.get(key) for own in keys for key in own if key[0]}
    missing: dict[Pieces, list[Pieces]] = defaultdict(list)
    for (unit, context), value in known.items():
        if value is None:
            missing[context].append(unit)
    queries = [Query(context, WordTrie(units)) for context, units in missing.items()]
    for (context, units), values in zip(missing.items(), readout.read(queries), strict=True):
        for unit, value in zip(units, values[:, None], strict=True):
            known[unit, context] = value
            cache.add((unit, context), value)
    return [[0.0 if (v := known.get(key)) is None else v.item() for key in own] for own in keys]
