"""The judge's two parts in a search: it follows each draft word by word, and gives verdicts."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from contrasent.core.protocols import Cue
from contrasent.core.sentence import Sentence
from contrasent.search.asking import Asking
from contrasent.search.questions import ask_continuations, ask_fitness, ask_surprisals
from contrasent.search.scored import Scored
from contrasent.search.topic import content_counts, kept_share

_USUAL_STRAIN = 2.5  # nats a word
# A draft's risk is how far its prospects have lately fallen short of this. Each word counts this
# much less than the one after it.
_GOOD_PROSPECT, _MEMORY = 0.8, 0.65
# The share of its seed's topic that a result keeps, and the share beyond which more is no better.
_LEAST_KEPT, _ENOUGH_KEPT = 0.15, 0.25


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
        (found,) = yield from ask_continuations([cue])
        risk = _MEMORY * draft.risk + (1 - _MEMORY) * max(0, _GOOD_PROSPECT - found.prospect)
        return risk, {word: -log_prob for word, log_prob in found.log_probs.items()}

    def repeats(self, words: Sequence[str]) -> bool:
        if self.repeatable is None:
            return False
        own = content_counts(self.seed.words)
        counts = content_counts(words).items()
        return any(n > max(1, own[word]) and word not in self.repeatable for word, n in counts)

    def on_topic(self, words: Sequence[str]) -> float:
        """From 0 to 1."""
        return min(1, kept_share(self.seed, words) / _ENOUGH_KEPT)

    def deserves_verdict(self, sentence: Sentence) -> bool:
        stays = not self.keeps_topic or kept_share(self.seed, sentence.words) >= _LEAST_KEPT
        return stays and not self.repeats(sentence.words)

    def verdict(self, scored: Scored, seed: Scored) -> Asking[Scored | None]:
        """None if it fails."""
        if not self.deserves_verdict(scored.sentence):
            return None
        (fitness,) = yield from ask_fitness([scored.sentence])
        if fitness < self.strictness:
            return None
        unusual = scored.strain / len(scored.sentence) - _USUAL_STRAIN
        odds = math.exp(self.second_opinion * unusual)
        chance = fitness / (fitness + (1 - fitness) * odds)
        doubt = (1 - chance) * max(0, scored.reward - seed.reward)
        return replace(scored, fitness=fitness, doubt=doubt)


def with_loss(scored: Scored) -> Asking[Scored]:
    if scored.surprisals:
        return scored
    (found,) = yield from ask_surprisals([scored.sentence.closed()])
    return replace(scored, surprisals=found)
