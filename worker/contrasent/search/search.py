"""What the strategies share: the edits on offer, how a run starts, and how an edit is scored."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from contrasent.core.limits import MAX_OFFERS, MAX_SENTENCE_WORDS
from contrasent.core.sentence import EDIT_KINDS, Edit, Sentence
from contrasent.search.asking import Asking, ask_fitness, ask_warnings
from contrasent.search.constraints import NoRepeats, Rule
from contrasent.search.fluency import Fluency, with_loss
from contrasent.search.objectives import Objective
from contrasent.search.part import answered
from contrasent.search.samplers import Sampler
from contrasent.search.state import Scored, SearchState


@dataclass(frozen=True)
class Pool:
    """`proposals` is the thesis's K. `spares` more make up for the words that are blocked.

    The rules of `scope` ignore an edit's words, so they apply before any are sampled.
    """

    sampler: Sampler
    scope: Sequence[Rule]
    repeats: NoRepeats | None
    rules: Sequence[Rule]
    proposals: int
    spares: int = 0

    def blanks(self, sentence: Sentence, position: int, width: int) -> list[Edit]:
        """The edits in scope at this position, still without words."""
        edits = (Edit(kind, position, width=width) for kind in EDIT_KINDS)
        return list(_allowed(sentence, edits, self.scope))

    def fill(self, sentence: Sentence, blank: Edit, rng: np.random.Generator) -> Asking[list[Edit]]:
        """Up to K edits that the rules allow, the sampler's favourite first."""
        offers: Iterable[str] = [""]
        if blank.kind != "delete":
            # A sampler may offer the words that the sentence already has, which are passed over.
            count = min(MAX_OFFERS, self.proposals + self.spares + MAX_SENTENCE_WORDS)
            gap = sentence.gap(blank.kind, blank.position, blank.width)
            gap = replace(gap, avoid=self.repeats.taken(sentence)) if self.repeats else gap
            offers = dict.fromkeys((yield from answered(self.sampler.sample(gap, count, rng))))
        edits = (Edit(blank.kind, blank.position, str(offer), blank.width) for offer in offers)
        return list(islice(_allowed(sentence, edits, (self.repeats, *self.rules)), self.proposals))

    def allows(self, sentence: Sentence, edit: Edit) -> bool:
        """Of one that did not come from `blanks` and `fill`."""
        return any(_allowed(sentence, [edit], (*self.scope, self.repeats, *self.rules)))


def _allowed(
    sentence: Sentence, edits: Iterable[Edit], rules: Iterable[Rule | None]
) -> Iterable[Edit]:
    for rule in filter(None, rules):
        edits = filter(partial(rule.allows, sentence), edits)
    return edits


@dataclass(frozen=True, kw_only=True)
class Search(ABC):
    """Maps one state to the next, and holds none. A state lists the `shortlist` best seen.

    Candidates are screened within the `tolerance`, and must pass `fluency` if there is one.
    """

    objective: Objective
    pool: Pool
    stream: int
    shortlist: int
    tolerance: float
    fluency: Fluency | None

    def start(self, seed: Sentence) -> Asking[SearchState]:
        (warnings,) = yield from ask_warnings([seed])
        scored = yield from self.objective.evaluate(seed, None, self.objective.context.error_bound)
        (scored,) = self._rewarded([scored], scored)
        if self.fluency:
            (fitness,) = yield from ask_fitness([seed])
            scored = yield from with_loss(replace(scored, fitness=fitness))
        front = (scored,) if self.fluency else ()
        return SearchState(scored, scored, scored, tuple(warnings), front=front)

    @abstractmethod
    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]: ...

    def wrap_up(self, state: SearchState) -> Asking[SearchState]:
        """A limit was reached: make the most of any work under way."""
        yield from ()
        return state

    def _score(self, draft: Scored, parent: Scored, words: int = 0) -> Asking[Scored]:
        found = yield from self.objective.evaluate(draft.sentence, parent, self.tolerance, words)
        return draft.with_values(found)

    def _rewarded(self, drafts: Sequence[Scored], seed: Scored) -> Sequence[Scored]:
        """With what each has not earned set apart."""
        return drafts


def random_stream(seed: int, sentence: Sentence, repeat: int) -> int:
    """Names a run's random numbers. `repeat` counts earlier copies of the sentence in its job.

    So a sentence gives the same result alone and in any job, and its copies give different ones.
    """
    return int.from_bytes(hashlib.sha256(f"{seed} {repeat} {sentence.text}".encode()).digest())
