"""A masked model's words, of the replaced word's part of speech (thesis, 3.3.3)."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.limits import MAX_OFFERS
from contrasent.core.sentence import Gap
from contrasent.search.asking import Asking
from contrasent.search.samplers.masked import MaskedSampler


class MaskedPosSampler(MaskedSampler):
    """An unclassified word matches nothing: it is never replaced, and never replaces."""

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        if not gap.replaces:
            return (yield from super().sample(gap, count, rng))
        lexicon = self.context.lexicon
        wanted = lexicon and lexicon.part_of_speech(gap.replaces)
        if not (lexicon and wanted):
            return []
        words = yield from super().sample(gap, MAX_OFFERS, rng)
        return [word for word in words if lexicon.part_of_speech(word) == wanted]
