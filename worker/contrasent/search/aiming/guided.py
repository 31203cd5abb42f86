"""The proposer's words, in the order in which the gradient favours them."""

from collections.abc import Sequence

import numpy as np

from contrasent.core.dreaming import Aim, Offer
from contrasent.core.sentence import Gap
from contrasent.search.aiming.questions import ask_promise
from contrasent.search.asking import Asking
from contrasent.search.part import Context
from contrasent.search.questions import ask_proposer
from contrasent.search.samplers.base import Sampler

_WORDS = 400
# What it costs a word, in SDs of the estimates, to be e times further down the proposer's list.
_PRICE_OF_RANK = 0.6


class GuidedSampler(Sampler):
    def __init__(self, context: Context, aim: Aim) -> None:
        super().__init__(context)
        self._aim = aim

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        if not (words := (yield from ask_proposer(gap, max(count, _WORDS)))):
            return []
        promise = np.array((yield from ask_promise(self._aim, Offer(gap, tuple(words)))))
        ranks = np.arange(1, len(words) + 1)
        merit = promise / (promise.std() or 1) - _PRICE_OF_RANK * np.log(ranks)
        return [words[place] for place in np.argsort(-merit, kind="stable")]
