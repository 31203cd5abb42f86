"""The default search: a beam of drafts that rewrites a sentence from left to right.

An edit leaves the prefixes before it as they were, and the sweep comes to the later ones in their
turn. So a candidate is scored on one prefix, where Algorithm 1 reads half a sentence. The judge
reads only the beam, one word at a time, and that prices every candidate for the next word.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from contrasent.core.sentence import Edit
from contrasent.core.vocabulary import thin
from contrasent.search.asking import Asking
from contrasent.search.beam import Taste
from contrasent.search.scored import Scored
from contrasent.search.search import Search, edited
from contrasent.search.state import SearchState
from contrasent.search.together import together
from contrasent.search.verdicts import judged
from contrasent.search.yields import expected, updated

# At each position, the most candidates that are scored for each place in the beam. Where few are
# scored, the beam narrows to one place for the fewest.
_SCORED, _FEWEST_SCORED = 7, 4
# Until a run has found something, a sweep leaves the budget of so many positions for another try.
_SPARE_STEPS = 4
# In nats: a word that surprises the judge more than this is not tried, and a draft ends only where
# its closing punctuation surprises it less than this.
_FAR_FETCHED, _BREAKS_OFF = 9.0, 3.0
# In SDs, what a candidate's promise gains by its word's yield, and loses from first parent to last.
_YIELD, _PARENT = 1.1, 0.8
# A whole sweep without an evaluation counts as this many empty pools.
_EMPTY_SWEEP = 100


class _Candidate(NamedTuple):
    """`place` is among the sampler's offers, with noise. A draft that stays as it was has none."""

    draft: Scored
    parent: Scored
    place: float | None = None


@dataclass(frozen=True, kw_only=True)
class Sweep(Search):
    """A sweep that `rewords` has few edits, which its sampler has vetted, and each may be the last.

    So a position gets edits of all the sampler's widths, and every draft counts as finished.
    """

    width: int
    taste: Taste = field(default_factory=Taste)
    rewords: bool = False

    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]:
        """One position."""
        rng = np.random.default_rng([self.stream, state.iterations])
        if begins := not state.beam:
            best, cursor = state.current, self._first_position(state, rng)
            strain = best.strain * cursor / len(best.sentence)  # the share of the words that stay
            start = replace(best, strain=strain, risk=0, surprisals=(), fitness=None, doubt=0)
            state = replace(state, beam=(start,), cursor=cursor)
        words, quota = state.cursor + 1, self._quota(state, evaluations_left, rng)

        offered = yield from together(self._offers(d, state.cursor, rng) for d in state.beam)
        candidates = [candidate for offers, _ in filter(None, offered) for candidate in offers]
        finished = [draft for _, endings in filter(None, offered) for draft in endings]
        kept = [candidate for candidate in candidates if candidate.place is None]
        new = self._queued([c for c in candidates if c.place is not None], state)
        chosen = kept + new[:quota]
        scored = yield from together(self.scored(c.draft, c.parent, words) for c in chosen)
        pairs = [
            (self.rewarded(draft, state.initial), candidate.parent)
            for draft, candidate in zip(scored, chosen, strict=True)
            if draft
        ]
        drafts, merit = [draft for draft, _ in pairs], self.taste.merits[0]
        # At a sweep's start, the parent's values are those of a whole sentence.
        gains = [merit(d, words) - (0 if begins else merit(p, words - 1)) for d, p in pairs]

        width = min(self.width, math.ceil(quota / _FEWEST_SCORED) or 1)
        idle = math.ceil(_EMPTY_SWEEP / len(state.current.sentence))
        state = replace(
            state,
            iterations=state.iterations + 1,
            evaluations=state.evaluations + min(quota, len(new)),
            empty_pools=0 if new else state.empty_pools + idle,
            beam=tuple(self.taste.choose(drafts, words, width, self.fluency)),
            cursor=words,
            yields=updated(state.yields, [d.sentence.words[state.cursor] for d in drafts], gains),
        )
        state = yield from self._with_finished(state, [*finished, *state.beam * self.rewords])
        return state if state.beam else (yield from self._conclude(state))

    def wrap_up(self, state: SearchState) -> Asking[SearchState]:
        """The drafts under way count as they stand."""
        state = yield from self._with_finished(
            state, [self._unwritten(d, state) for d in state.beam]
        )
        return (yield from self._conclude(replace(state, beam=())))

    def rewarded(self, scored: Scored, seed: Scored | None = None) -> Scored:
        if not (scored.coverage and (usual := (seed or scored).coverage)):
            return scored
        unearned = np.maximum(scored.positions, 0) @ thin(scored.coverage, usual)
        return replace(scored, unearned=float(unearned))

    def _unwritten(self, draft: Scored, state: SearchState) -> Scored:
        """The words that the judge has not reached strain it as much as the others did."""
        strain = draft.strain * len(draft.sentence) / state.cursor
        return replace(draft, strain=strain, surprisals=())

    def _first_position(self, state: SearchState, rng: np.random.Generator) -> int:
        """A later sweep keeps some opening words. If nothing was found, the seed lends a third."""
        if not state.iterations:
            return 0
        length = len(state.current.sentence)
        return int(rng.integers(0 if state.leads else length // 3, 2 * length // 3, endpoint=True))

    def _quota(self, state: SearchState, evaluations_left: float, rng: np.random.Generator) -> int:
        """How many candidates to score here, so that the budget lasts to the sweep's end."""
        steps_left = max(1, max(len(draft.sentence) for draft in state.beam) - state.cursor)
        steps_left += 0 if state.leads else _SPARE_STEPS
        share = min(
            self.width * _SCORED, max(1, evaluations_left) / (1 if self.rewords else steps_left)
        )
        return math.ceil(share) if share >= 1 else int(rng.random() < share)

    def _queued(self, candidates: Sequence[_Candidate], state: SearchState) -> list[_Candidate]:
        """The most promising first."""
        behind = {draft.sentence: n / len(state.beam) for n, draft in enumerate(state.beam)}

        def promise(candidate: _Candidate) -> float:
            draft, parent, place = candidate
            words = draft.sentence.words[: state.cursor + 1]
            value = _YIELD * expected(state.yields, words[-1]) - _PARENT * behind[parent.sentence]
            value -= self.taste.sampler * math.log(place or 1)
            if self.fluency:
                topical = self.fluency.on_topic(words) - self.fluency.on_topic(words[:-1])
                value += self.taste.topic * topical
            value -= self.taste.risk * (draft.risk - parent.risk / 2)
            return value - self.taste.strain * (draft.strain - parent.strain)

        return sorted(candidates, key=promise, reverse=True)

    def _offers(
        self, draft: Scored, cursor: int, rng: np.random.Generator
    ) -> Asking[tuple[list[_Candidate], list[Scored]]]:
        """How the draft may go on from the cursor, and the sentence that it makes by ending."""
        candidates = yield from self._edits(draft, cursor, rng)
        endings = self._cut_short(draft, cursor)
        if self.fluency is None:
            return candidates, endings
        candidates = [
            c for c in candidates if not self.fluency.repeats(c.draft.sentence.words[: cursor + 1])
        ]
        nexts = [candidate.draft.sentence.words[cursor] for candidate in candidates]
        closing = draft.sentence.closed().closing
        risk, found = yield from self.fluency.follow(draft, cursor, [closing, *nexts])

        def with_next(child: Scored, word: str) -> Scored:
            return replace(child, strain=draft.strain + found[word], risk=risk, surprisals=())

        must_stay = not draft.trail or len(candidates) == 1
        priced = [
            _Candidate(with_next(child, word), parent, place)
            for (child, parent, place), word in zip(candidates, nexts, strict=True)
            if self.rewords or found[word] <= _FAR_FETCHED or (place is None and must_stay)
        ]
        may_end = found[closing] <= _BREAKS_OFF or self._ends_as_seed(draft, cursor)
        return priced, [with_next(ending, closing) for ending in endings if may_end]

    def _ends_as_seed(self, draft: Scored, cursor: int) -> bool:
        return draft.sentence.words[cursor - 1 :] == self.objective.context.seed.words[-1:]

    def _edits(
        self, draft: Scored, cursor: int, rng: np.random.Generator
    ) -> Asking[list[_Candidate]]:
        """At the cursor, each with a random place that favours the sampler's first."""
        sentence, sampler = draft.sentence, self.pool.sampler
        widths = sampler.widths if self.rewords else [int(rng.choice(sampler.widths))]
        blanks = [blank for width in widths for blank in self.pool.blanks(sentence, cursor, width)]
        blanks = blanks if sampler.looks_right else blanks[:1]
        filled = yield from together(self.pool.fill(sentence, blank, rng) for blank in blanks)
        candidates = {sentence: _Candidate(draft, draft)}
        for blank, edits in zip(blanks, filled, strict=True):
            # An insertion leaves its old neighbour to be dealt with, so fewer of them are tried.
            delays = rng.exponential(2 if blank.kind == "insert" else 1, self.pool.proposals)
            for rank, edit in enumerate(edits or ()):
                child = edited(draft, edit)
                place = float(delays[rank] * (rank + 1))
                candidates.setdefault(child.sentence, _Candidate(child, draft, place))
        return [c for c in candidates.values() if len(c.draft.sentence) > cursor]

    def _cut_short(self, draft: Scored, cursor: int) -> list[Scored]:
        if not (rest := len(draft.sentence) - cursor):
            return [draft]
        edit = Edit("delete", cursor, width=rest)
        if not (cursor and not self.rewords and self.pool.allows(draft.sentence, edit)):
            return []
        return [replace(edited(draft, edit), positions=draft.positions, coverage=draft.coverage)]

    def _with_finished(self, state: SearchState, drafts: Sequence[Scored]) -> Asking[SearchState]:
        # One that has no value yet is no parent to itself.
        parents = [d if d.positions or d.whole is not None else state.initial for d in drafts]
        scored = yield from together(map(self.scored, drafts, parents))
        whole = (self.rewarded(draft, state.initial) for draft in scored if draft)
        known = {one.sentence for one in (*state.finished, *state.leads)}
        new = {d.sentence: d for d in whole if d.improves_on(state.initial)}
        finished = (*state.finished, *(d for s, d in new.items() if s not in known))
        return replace(state, finished=finished)

    def _conclude(self, state: SearchState) -> Asking[SearchState]:
        if self.fluency:
            state = yield from judged(state, self.fluency, self.shortlist)
        else:
            for draft in state.finished:
                state = state.leading(draft, self.shortlist)
        return replace(state, finished=(), current=state.leads[0] if state.leads else state.initial)
