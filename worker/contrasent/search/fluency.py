"""What keeps a search fluent and on its seed's topic: the judge's part in it."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress

from contrasent.core.protocols import Cue
from contrasent.core.sentence import WORDS_REMEMBERED, Sentence, bare, shared_words
from contrasent.core.wordkinds import FUNCTION_WORDS
from contrasent.core.wordlist import in_general
from contrasent.search import asking
from contrasent.search.asking import Asking, together
from contrasent.search.state import Scored, SearchState, beats, ranked

_USUAL_STRAIN = 2.5  # nats a word
# A draft's risk is how far its prospects have lately fallen short of this. Each word counts this
# much less than the one after it.
_GOOD_PROSPECT, _MEMORY = 0.8, 0.65
# The share of its seed's topic that a result keeps, and the share beyond which more is no better.
_LEAST_KEPT, _ENOUGH_KEPT = 0.15, 0.25
_ROUNDS, _PER_ROUND = 4, 10  # of verdicts, each of which costs some ten evaluations
# A sentence's promise is its gain over the seed, which falls by this share for a nat a word of
# strain, by this for a risk of 1, and by this for being all like one that was read before.
_STRAINED, _RISKY, _ALIKE = 0.75, 0.02, 0.6
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e|'s)$")
_COMMON = 6.0  # a word of less surprisal than this, in nats, says next to nothing of a topic
_RARE = 12.0

_PASSAGE = """Each sentence is followed by another plain, well-formed sentence on the same topic.

The farmer sold his horses after the long winter.
The horses had cost the farmer far more than he could afford.

She often plays the piano when guests arrive.
She taught herself to play on a piano that nobody wanted.

We found a wallet on the floor of the bus.
We handed the wallet to the driver as soon as we could.

"""

ANY_TOPIC = """Each line is a plain, well-formed sentence on a topic of its own.

The farmer sold his horses after the long winter.
She taught herself to play on a piano that nobody wanted.
Prices will rise again if the harvest is poor.
We handed the wallet to the driver as soon as we could.
"""


@dataclass(frozen=True)
class Fluency:
    """The judge reads each draft after the `passage`. A result's fitness reaches the `strictness`.

    Content words come once, but for the seed's own repeats and those that are `repeatable`.

    A gain counts by its chance of being fit. A search finds the head's blind spots, so each nat a
    word of strain beyond the usual lowers the log-odds of that chance by the `second_opinion`.
    """

    seed: Sentence
    passage: str
    strictness: float
    repeatable: Collection[str] | None = ()
    second_opinion: float = 0.75
    keeps_topic: bool = True

    def follow(
        self, draft: Scored, words: int, asked: Sequence[str]
    ) -> Asking[tuple[float, dict[str, float]]]:
        """The draft's `risk` after so many words, and the surprisal of each that might be next."""
        beginning = " ".join(draft.sentence.words[:words])
        cue = Cue(self.passage, beginning, tuple(dict.fromkeys(asked)))
        (found,) = yield from asking.ask_continuations([cue])
        risk = _MEMORY * draft.risk + (1 - _MEMORY) * max(0, _GOOD_PROSPECT - found.prospect)
        return risk, {word: -log_prob for word, log_prob in found.log_probs.items()}

    def repeats(self, words: Sequence[str]) -> bool:
        return any(n > self._most(word) for word, n in content_counts(words).items())

    def used_up(self, words: Sequence[str]) -> set[str]:
        """The bare words that cannot follow these."""
        return {word for word, n in content_counts(words).items() if n >= self._most(word)}

    def on_topic(self, words: Sequence[str]) -> float:
        """From 0 to 1."""
        return min(1, _kept(self._topic, words) / _ENOUGH_KEPT)

    def nearer_topic(self, words: Sequence[str], nexts: Iterable[str]) -> list[float]:
        """What each of the `nexts` would add to `on_topic`, after these words."""
        lack, stems = 1 - self.on_topic(words), set(map(stem, words))
        new = (item for item in self._topic.items() if lack and item[0] not in stems)
        gains = {word: min(lack, weight / _ENOUGH_KEPT) for word, weight in new}
        return [gains.get(word, 0) for word in map(stem, nexts)] if gains else [0 for _ in nexts]

    def deserves_verdict(self, sentence: Sentence) -> bool:
        stays = not self.keeps_topic or kept_share(self.seed, sentence.words) >= _LEAST_KEPT
        return stays and not self.repeats(sentence.words)

    def verdict(self, scored: Scored, seed: Scored) -> Asking[Scored | None]:
        """None if it fails."""
        if not self.deserves_verdict(scored.sentence):
            return None
        (fitness,) = yield from asking.ask_fitness([scored.sentence])
        if fitness < self.strictness:
            return None
        unusual = scored.strain / len(scored.sentence) - _USUAL_STRAIN
        odds = math.exp(self.second_opinion * unusual)
        chance = fitness / (fitness + (1 - fitness) * odds)
        doubt = (1 - chance) * max(0, scored.reward - seed.reward)
        return replace(scored, fitness=fitness, doubt=doubt)

    def judged(self, state: SearchState, room: int) -> Asking[SearchState]:
        """With the finished drafts that pass among its leads, which have `room` for so many."""
        seed = state.initial
        waiting = [_Finished(d, seed) for d in state.finished if self.deserves_verdict(d.sentence)]
        for _ in range(_ROUNDS + (room - 1) // _PER_ROUND):
            bar = state.leads[-1].rank if len(state.leads) == room else seed.reward
            waiting, read = [one for one in waiting if beats(one.draft.reward, bar)], []
            for _ in range(min(_PER_ROUND, len(waiting))):
                best, *waiting = ranked(waiting, _Finished.promise)
                read.append(best.draft)
                for one in waiting:
                    one.compare(best.draft)
            found = yield from together(self.verdict(draft, seed) for draft in read)
            passed = ranked(filter(None, found), lambda one: one.rank)
            worthy = [one for one in passed if beats(one.rank, bar)][: room + 1]
            for lead in filter(None, (yield from together(map(with_loss, worthy)))):
                state = state.leading(lead, room)
        return state

    def _most(self, word: str) -> float:
        """How often a bare content word may come."""
        if self.repeatable is None or word in self.repeatable:
            return math.inf
        return max(1, self._own[word])

    @cached_property
    def _own(self) -> Counter[str]:
        return content_counts(self.seed.words)

    @cached_property
    def _topic(self) -> Mapping[str, float]:
        return _weights(self.seed)


class _Finished:
    """A draft that awaits its verdict."""

    def __init__(self, draft: Scored, seed: Scored) -> None:
        self.draft, self._words = draft, draft.sentence.words
        strain = draft.strain / len(self._words)
        self._gain: float = (draft.reward - seed.reward) * _STRAINED**strain * _RISKY**draft.risk
        self._shared = 0

    def compare(self, read: Scored) -> None:
        self._shared = max(self._shared, shared_words(self._words, read.sentence.words))

    def promise(self) -> float:
        return float(self._gain * _ALIKE ** (self._shared / len(self._words)))


def with_loss(scored: Scored) -> Asking[Scored]:
    if scored.surprisals:
        return scored
    (found,) = yield from asking.ask_surprisals([scored.sentence])
    return replace(scored, surprisals=found)


def passage_about(seed: Sentence) -> str:
    """After it, the judge goes on with a sentence on the seed's topic."""
    return f"{_PASSAGE}{seed.closed().text}\n"


def kept_share(seed: Sentence, words: Iterable[str]) -> float:
    """Of the seed's content words, in any form. The rarer ones count for more."""
    return _kept(_weights(seed), words)


def _kept(weights: Mapping[str, float], words: Iterable[str]) -> float:
    stems = set(map(stem, words))
    return sum(compress(weights.values(), map(stems.__contains__, weights))) if weights else 1.0


def content_counts(words: Iterable[str]) -> Counter[str]:
    return Counter(word for word in map(bare, words) if word and word not in FUNCTION_WORDS)


@lru_cache(WORDS_REMEMBERED)
def stem(word: str) -> str:
    return _ENDING.sub("", bare(word))


@lru_cache(256)
def _weights(seed: Sentence) -> Mapping[str, float]:
    rarity = {
        stem(word): min(max(-math.log(in_general(word)) - _COMMON, 0.5), _RARE - _COMMON)
        for word in content_counts(seed.words)
    }
    return {word: value / sum(rarity.values()) for word, value in rarity.items()}
