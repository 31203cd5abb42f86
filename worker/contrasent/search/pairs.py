"""Setting one model against another over whole sentences (Golan et al. 2023)."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contrasent.core.files import Values
from contrasent.core.protocols import WordReadout
from contrasent.core.sentence import Gap, Sentence, bare, capitalised, is_closing
from contrasent.core.wordkinds import PREPOSITIONS
from contrasent.search.asking import Asking, ask_log_probs, ask_screened
from contrasent.search.objectives import Objective
from contrasent.search.part import Context
from contrasent.search.samplers import JudgeSampler, MixedSampler
from contrasent.search.state import Scored

# Whether a beginning's last word ends there is left open, so all that follow a prefix share a read.
_OPEN = WordReadout("uncorrected")
# A sum over a sentence is rounded otherwise in another batch, by up to 2e-4 nats. So a constraint
# is met by a margin, and natural pairs are ordered by few decimals.
_MARGIN, _DECIMALS = 0.002, 2
_REPEAT = 5.0  # nats owed for a repeated word
_DEBT = 3.0
_CONTRAST = 1.5  # the power of the ratio between the two models' probabilities
_COMPARED = 60  # of the judge's likeliest words
_OPENERS = {*PREPOSITIONS, *"a an the my your our their its and or but as than if".split()}  # noqa: SIM905


def _promise(draft: Scored, words: int, reserve: float) -> float:
    """The models agree on most words, so a nat that is saved can be spent on a drop later.

    The fewer words are left, the less of it can be, and the harder a debt is to make up.
    """
    if not draft.positions:
        return draft.score
    (saved, drop), left = draft.positions, len(draft.sentence) - words
    worth = left / (left + 1) if saved > reserve else 1 + _DEBT / (left + 1)
    return drop + (saved - reserve) * worth


# Nobody knows what a draft's ending will cost, so the beam holds bold ones and cautious ones.
MERITS = tuple(partial(_promise, reserve=nats) for nats in (0, 2, 5))


@dataclass
class Drop(Objective):
    """The drop in one model's log-probability, among the sentences that another model accepts.

    `rivals` are the places in the cohort of the accepting model and the rejecting one. A sentence
    that breaks the constraint, or repeats a word that is not `repeatable`, scores less than the
    seed's 0, and so is never a result.
    """

    context: Context
    rivals: tuple[int, int]
    readout: WordReadout
    repeatable: Collection[str]

    def evaluate(
        self, sentence: Sentence, parent: Scored | None = None, tolerance: float = 0, words: int = 0
    ) -> Asking[Scored]:
        """A beginning gets two values: the nats that it has saved, and its drop so far.

        They are against the seed's, spread evenly over its words, since a result may have its
        unlikely word anywhere.
        """
        whole = self.readout.looks_ahead or not 0 < words < len(sentence)
        seed, end = self.context.seed, None if whole else words
        read, readout = (sentence, self.readout) if whole else (sentence.beginning(words), _OPEN)
        before, after = yield from ask_log_probs([seed, read], readout, self.rivals)
        saved, risen = (sum(a[:end]) - _due(b, end) for a, b in zip(after, before, strict=True))
        single = [w for w in map(bare, sentence.words[:end]) if w and w not in self.repeatable]
        repeats = len(single) - len(set(single))
        if not whole:
            return Scored(sentence, (saved - _REPEAT * repeats, -risen))
        if sentence == seed:
            return Scored(sentence, (), 0.0)
        owed = max(0, _MARGIN - saved) + _REPEAT * repeats
        return Scored(sentence, (), -owed if owed else -risen)


@dataclass
class ContrastWriter(JudgeSampler):
    """The judge's words, moved up as far as the accepting model expects them more."""

    context: Context
    rivals: tuple[int, int]

    def sample(self, gap: Gap, count: int, rng: np.random.Generator) -> Asking[Sequence[str]]:
        """The length is fixed, so the last place is not wasted on a word that opens a phrase."""
        words = yield from super().sample(gap, count, rng)
        return [w for w in words if w not in _OPENERS] if is_closing(gap.right) else words

    def merits(self, prefix: str) -> Asking[dict[str, float]]:
        merits = yield from super().merits(prefix)
        words = sorted(merits, key=lambda word: -merits[word])[:_COMPARED]
        texts = [Sentence(tuple(capitalised(f"{prefix} {w}".strip()).split())) for w in words]
        found = yield from ask_log_probs(texts, _OPEN, self.rivals)
        return {
            word: merits[word] + _CONTRAST * (accepting[-2] - rejecting[-2])
            for word, (accepting, rejecting) in zip(words, found, strict=True)
        }


@dataclass
class ContrastSampler(MixedSampler):
    """Words that the accepting model expects more, by turns with the proposer's."""

    context: Context
    rivals: tuple[int, int]

    def chances(self, prefix: str) -> Asking[Values]:
        ((found, _),) = yield from ask_screened([prefix], self.context.tolerance, self.rivals)
        accepting, rejecting = np.maximum(found, 1e-30)
        return np.asarray(accepting * (accepting / rejecting) ** _CONTRAST)


class Opposed(NamedTuple):
    """The first model prefers the first sentence, and the second the second, both by `margin`."""

    margin: float
    models: tuple[int, int]
    places: tuple[int, int]


def opposed_pairs(log_probs: Values, lengths: NDArray[np.intp], top: int) -> list[Opposed]:
    """From (sentences, models), up to `top` for each two models, which take turns to choose.

    They rank a pair oppositely. Its sentences are of one length, and neither is in another pair.
    """
    free = np.ones(len(lengths), dtype=np.bool_)
    rivals = combinations(range(log_probs.shape[1]), 2)
    choosers = [_widest_first(log_probs, models, lengths, free) for models in rivals]
    found = [pair for _ in range(top) for chooser in choosers if (pair := next(chooser, None))]
    return sorted(found, key=lambda pair: -round(pair.margin, _DECIMALS))


def _due(log_probs: Sequence[float], words: int | None) -> float:
    """The share of a sentence's that falls on so many words. The last is its closing's."""
    if words is None:
        return sum(log_probs)
    first, *later, _ = log_probs
    return first + sum(later) * (words - 1) / len(later)


def _widest_first(
    log_probs: Values, models: tuple[int, int], lengths: NDArray[np.intp], free: NDArray[np.bool_]
) -> Iterator[Opposed]:
    """Each time, it takes two of the sentences that are still `free`.

    The heap bounds each first sentence's margin, so few are tried with every partner.
    """
    a, b = log_probs[:, models].T
    alike = {length: np.flatnonzero(lengths == length) for length in np.unique(lengths)}
    lean = a - b
    least = {length: lean[places].min() for length, places in alike.items()}
    heap = [(-round((lean[i] - least[n]) / 2, _DECIMALS), i) for i, n in enumerate(lengths)]
    heapq.heapify(heap)
    while heap:
        bound, first = heapq.heappop(heap)
        if not free[first]:
            continue
        others = alike[lengths[first]]
        margins = np.minimum(a[first] - a[others], b[others] - b[first]) * free[others]
        best = int(np.argmax(margins.round(_DECIMALS)))
        if (margin := margins[best].round(_DECIMALS)) >= -bound and margin > 0:
            free[[first, others[best]]] = False
            yield Opposed(float(margins[best]), models, (first, int(others[best])))
        elif margin > 0:
            heapq.heappush(heap, (-margin, first))
