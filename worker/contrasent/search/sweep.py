"""The default search: a beam of drafts that rewrites a sentence from left to right.

An edit leaves the prefixes before it as they were, and the sweep comes to the later ones in their
turn. So a candidate is scored on one prefix, where Algorithm 1 reads half a sentence. The judge
reads only the beam, one word at a time, and that prices every candidate for the next word.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Edit
from contrasent.core.vocabulary import thin
from contrasent.search.asking import Asking, together
from contrasent.search.search import Search
from contrasent.search.state import Scored, SearchState, Yields, shared_words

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
_HOPE = 0.2  # a yield is shrunk towards 0, with this much hope for a word that was seldom tried
_EMPTY_SWEEP = 100  # a whole sweep without an evaluation counts as this many empty pools


def total(draft: Scored, words: int) -> float:
    """The usual merit of a draft, after so many words."""
    return sum(draft.positions) - draft.unearned if draft.positions else draft.score


@dataclass(frozen=True)
class Taste:
    """The `merits` take turns to choose the beam. The rest are in SDs of the drafts' newest values.

    They are what a draft pays for a nat of `strain`, for its `risk`, for having nothing of the
    seed's `topic`, and for its `likeness` to each that was chosen before it. A candidate that is
    not yet scored pays for being e times further down its `sampler`'s list.
    """

    merits: Sequence[Callable[[Scored, int], float]] = (total,)
    strain: float = 0.3
    risk: float = 12.0
    topic: float = 1.3
    likeness: float = 0.9
    sampler: float = 0.25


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
    taste: Taste
    rewords: bool

    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]:
        """One position: list the beam's edits, score the most promising, and keep the best."""
        rng = np.random.default_rng([self.stream, state.iterations])
        if begins := not state.beam:
            state = self._begun(state, rng)
        words, quota = state.cursor + 1, self._quota(state, evaluations_left, rng)

        offered = yield from together(self._offers(d, state.cursor, rng) for d in state.beam)
        candidates = [candidate for offers, _ in filter(None, offered) for candidate in offers]
        finished = [draft for _, endings in filter(None, offered) for draft in endings]
        new = [candidate for candidate in candidates if candidate.place is not None]
        new.sort(key=lambda candidate: -self._promise(candidate, state))
        tried = [candidate for candidate in candidates if candidate.place is None] + new[:quota]

        found = yield from together(self._score(d, p, state.initial, words) for d, p, _ in tried)
        scored = [c._replace(draft=draft) for c, draft in zip(tried, found, strict=True) if draft]
        width = min(self.width, math.ceil(quota / _FEWEST_SCORED) or 1)
        idle = math.ceil(_EMPTY_SWEEP / len(state.current.sentence))
        state = replace(
            state,
            iterations=state.iterations + 1,
            evaluations=state.evaluations + min(quota, len(new)),
            empty_pools=0 if new else state.empty_pools + idle,
            beam=self._beam([candidate.draft for candidate in scored], words, width),
            cursor=words,
            yields=self._yields(state, scored, begins),
        )
        state = yield from self._with_finished(state, [*finished, *state.beam * self.rewords])
        return state if state.beam else (yield from self._concluded(state))

    def wrap_up(self, state: SearchState) -> Asking[SearchState]:
        """Drafts count as they stand. Words not yet reached strain the judge as the others did."""
        drafts = [
            replace(draft, strain=draft.strain * len(draft.sentence) / state.cursor, surprisals=())
            for draft in state.beam
        ]
        return (yield from self._concluded((yield from self._with_finished(state, drafts))))

    def _begun(self, state: SearchState, rng: Generator) -> SearchState:
        """A later sweep keeps some opening words. If nothing was found, the seed lends a third."""
        best, length = state.current, len(state.current.sentence)
        first, last = 0 if state.leads else length // 3, 2 * length // 3
        cursor = int(rng.integers(first, last, endpoint=True)) if state.iterations else 0
        strain = best.strain * cursor / length  # the share of the words that stay
        start = replace(best, strain=strain, risk=0, surprisals=(), fitness=None, doubt=0)
        return replace(state, beam=(start,), cursor=cursor)

    def _quota(self, state: SearchState, evaluations_left: float, rng: Generator) -> int:
        """How many candidates to score here, so that the budget lasts to the sweep's end."""
        steps_left = max(1, max(len(draft.sentence) for draft in state.beam) - state.cursor)
        steps_left += 0 if state.leads else _SPARE_STEPS
        share = max(1, evaluations_left) / (1 if self.rewords else steps_left)
        share = min(share, self.width * _SCORED)
        return math.ceil(share) if share >= 1 else int(rng.random() < share)

    def _offers(
        self, draft: Scored, cursor: int, rng: Generator
    ) -> Asking[tuple[list[_Candidate], list[Scored]]]:
        """How the draft may go on from the cursor, and the sentence that it makes by ending."""
        candidates = yield from self._edits(draft, cursor, rng)
        endings = self._cut_short(draft, cursor)
        if not (judge := self.fluency):
            return candidates, endings
        words = cursor + 1
        candidates = [c for c in candidates if not judge.repeats(c.draft.sentence.words[:words])]
        nexts = [candidate.draft.sentence.words[cursor] for candidate in candidates]
        closing = draft.sentence.closed().closing
        risk, found = yield from judge.follow(draft, cursor, [closing, *nexts])

        def with_next(child: Scored, word: str) -> Scored:
            return replace(child, strain=draft.strain + found[word], risk=risk, surprisals=())

        must_stay = not draft.trail or len(candidates) == 1
        priced = [
            _Candidate(with_next(child, word), parent, place)
            for (child, parent, place), word in zip(candidates, nexts, strict=True)
            if self.rewords or found[word] <= _FAR_FETCHED or (place is None and must_stay)
        ]
        ends_as_seed = draft.sentence.words[cursor - 1 :] == self.objective.context.seed.words[-1:]
        may_end = ends_as_seed or found[closing] <= _BREAKS_OFF
        return priced, [with_next(ending, closing) for ending in endings if may_end]

    def _edits(self, draft: Scored, cursor: int, rng: Generator) -> Asking[list[_Candidate]]:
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
            for rank, child in enumerate(map(draft.edited, edits or ())):
                place = float(delays[rank] * (rank + 1))
                candidates.setdefault(child.sentence, _Candidate(child, draft, place))
        return [c for c in candidates.values() if len(c.draft.sentence) > cursor]

    def _cut_short(self, draft: Scored, cursor: int) -> list[Scored]:
        if not (rest := len(draft.sentence) - cursor):
            return [draft]
        edit = Edit("delete", cursor, width=rest)
        if self.rewords or not (cursor and self.pool.allows(draft.sentence, edit, self.pool.scope)):
            return []
        return [replace(draft.edited(edit), positions=draft.positions, coverage=draft.coverage)]

    def _promise(self, candidate: _Candidate, state: SearchState) -> float:
        """Of a candidate that is not yet scored."""
        draft, parent, place = candidate
        words = draft.sentence.words[: state.cursor + 1]
        gains, count = state.yields.get(words[-1], (0, 0))
        behind = state.beam.index(parent) / len(state.beam)
        value = _YIELD * ((gains + _HOPE) / (count + 1)) - _PARENT * behind
        value -= self.taste.sampler * math.log(place or 1)
        if judge := self.fluency:
            value += self.taste.topic * (judge.on_topic(words) - judge.on_topic(words[:-1]))
        value -= self.taste.risk * (draft.risk - parent.risk / 2)
        return value - self.taste.strain * (draft.strain - parent.strain)

    def _beam(self, drafts: Sequence[Scored], words: int, width: int) -> tuple[Scored, ...]:
        """The best after so many words, but not so alike that one slip would spoil them all."""
        if not drafts:
            return ()
        unit = float(np.std([d.positions[-1] if d.positions else d.score for d in drafts])) or 1
        heads, taste = [draft.sentence.words[:words] for draft in drafts], self.taste
        values = np.array([[merit(d, words) for d in drafts] for merit in taste.merits]) / unit
        if self.fluency:
            values -= taste.strain * np.array([draft.strain for draft in drafts])
            values -= taste.risk * np.array([draft.risk for draft in drafts])
            values += taste.topic * np.array(list(map(self.fluency.on_topic, heads)))
        chosen = []
        for turn in range(min(width, len(set(heads)))):
            row = values[turn % len(values)]
            place = int(np.argmax(row >= row.max() - NEAR_TIE / unit))
            chosen.append(drafts[place])
            shared = np.array([shared_words(heads[place], head) for head in heads])
            values -= np.where(shared == words, np.inf, taste.likeness * shared / words)
        return tuple(chosen)

    def _yields(self, state: SearchState, scored: list[_Candidate], begins: bool) -> Yields:
        """With what each new word has brought. Models that differ after it once often do again."""
        merit, at, yields = self.taste.merits[0], state.cursor, dict(state.yields)
        # At a sweep's start, the parent's values are those of a whole sentence.
        gains = np.array([merit(d, at + 1) - (0 if begins else merit(p, at)) for d, p, _ in scored])
        if scored and gains.std():
            for candidate, gain in zip(scored, (gains - gains.mean()) / gains.std(), strict=True):
                word = candidate.draft.sentence.words[at]
                earlier, count = yields.get(word, (0, 0))
                yields[word] = earlier + float(gain), count + 1
        return yields

    def _rewarded(self, scored: Scored, seed: Scored) -> Scored:
        if scored.whole is not None or not (scored.coverage and seed.coverage):
            return scored
        unearned = np.maximum(scored.positions, 0) @ thin(scored.coverage, seed.coverage)
        return replace(scored, unearned=float(unearned))

    def _with_finished(self, state: SearchState, drafts: Sequence[Scored]) -> Asking[SearchState]:
        seed = state.initial
        # One that has no value yet is no parent to itself.
        parents = [d if d.positions or d.whole is not None else seed for d in drafts]
        scored = yield from together(map(self._score, drafts, parents, repeat(seed)))
        known = {one.sentence for one in (*state.finished, *state.leads)}
        new = {d.sentence: d for d in scored if d and d.improves_on(seed)}
        finished = (*state.finished, *(d for s, d in new.items() if s not in known))
        return replace(state, finished=finished)

    def _concluded(self, state: SearchState) -> Asking[SearchState]:
        if self.fluency:
            state = yield from self.fluency.judged(state, self.shortlist)
        else:
            for draft in state.finished:
                state = state.leading(draft, self.shortlist)
        current = state.leads[0] if state.leads else state.initial
        return replace(state, beam=(), finished=(), current=current)
