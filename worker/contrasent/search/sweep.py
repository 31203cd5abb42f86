"""The default search: a beam of drafts that rewrites a sentence from left to right.

An edit leaves the prefixes before it as they were, and the sweep comes to the later ones in their
turn. So a candidate is scored on one prefix, where Algorithm 1 reads half a sentence. The judge
reads only the beam, one word at a time, and that prices every candidate for the next word.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Edit, bare
from contrasent.core.vocabulary import thin
from contrasent.search.asking import Asking, together
from contrasent.search.search import Search
from contrasent.search.state import Scored, SearchState, Yields

# Where few candidates are scored, the beam narrows to one place for so many.
_FEWEST_SCORED = 4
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

    At a position, at most `scored` candidates are scored for each place in the beam.
    """

    merits: Sequence[Callable[[Scored, int], float]] = (total,)
    strain: float = 0.3
    risk: float = 12.0
    topic: float = 1.3
    likeness: float = 0.9
    sampler: float = 0.25
    scored: int = 7


class _Candidate(NamedTuple):
    """A way for a draft to go on. Few are scored, and only those are written out as drafts.

    `word` comes next. `place` is among the sampler's offers, with noise. A draft that stays as it
    was has no `edit`.
    """

    parent: Scored
    edit: Edit | None
    word: str
    place: float
    strain: float
    risk: float

    def draft(self) -> Scored:
        if self.edit:
            return self.parent.edited(self.edit, self.strain, self.risk)
        return replace(self.parent, strain=self.strain, risk=self.risk, surprisals=())


_Way = tuple[Edit | None, str, float]  # a candidate's edit, word and place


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
        by_parent = [found[0] if found else [] for found in offered]
        finished = [draft for _, endings in filter(None, offered) for draft in endings]
        new = self._by_promise(by_parent, state)
        tried = [c for candidates in by_parent for c in candidates if not c.edit] + new[:quota]

        found = yield from together(self._score(c.draft(), c.parent, words) for c in tried)
        drafts = self._rewarded(list(filter(None, found)), state.initial)
        parents = [candidate.parent for candidate in compress(tried, found)]
        width = min(self.width, math.ceil(quota / _FEWEST_SCORED) or 1)
        idle = math.ceil(_EMPTY_SWEEP / len(state.current.sentence))
        state = replace(
            state,
            iterations=state.iterations + 1,
            evaluations=state.evaluations + min(quota, len(new)),
            empty_pools=0 if new else state.empty_pools + idle,
            beam=self._beam(drafts, words, width),
            cursor=words,
            yields=self._yields(state, drafts, parents, begins),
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
        share = min(share, self.width * self.taste.scored)
        return math.ceil(share) if share >= 1 else int(rng.random() < share)

    def _offers(
        self, draft: Scored, cursor: int, rng: Generator
    ) -> Asking[tuple[list[_Candidate], list[Scored]]]:
        """How the draft may go on from the cursor, and the sentence that it makes by ending."""
        ways = yield from self._ways(draft, cursor, rng)
        endings = self._cut_short(draft, cursor)
        if not (judge := self.fluency):
            return [_Candidate(draft, *way, 0, 0) for way in ways], endings
        head, closing = draft.sentence.words[:cursor], draft.sentence.closed().closing
        used_up = judge.used_up(head)
        ways = [] if judge.repeats(head) else [way for way in ways if bare(way[1]) not in used_up]
        risk, found = yield from judge.follow(draft, cursor, [closing, *(w for _, w, _ in ways)])

        must_stay = not draft.trail or len(ways) == 1
        candidates = [
            _Candidate(draft, edit, word, place, draft.strain + found[word], risk)
            for edit, word, place in ways
            if self.rewords or found[word] <= _FAR_FETCHED or (must_stay and not edit)
        ]
        ends_as_seed = draft.sentence.words[cursor - 1 :] == self.objective.context.seed.words[-1:]
        if not (ends_as_seed or found[closing] <= _BREAKS_OFF):
            return candidates, []
        strain = draft.strain + found[closing]
        return candidates, [replace(e, strain=strain, risk=risk, surprisals=()) for e in endings]

    def _ways(self, draft: Scored, cursor: int, rng: Generator) -> Asking[list[_Way]]:
        """At the cursor, each with a random place that favours the sampler's first."""
        sentence, sampler = draft.sentence, self.pool.sampler
        widths = sampler.widths if self.rewords else [int(rng.choice(sampler.widths))]
        blanks = [blank for width in widths for blank in self.pool.blanks(sentence, cursor, width)]
        blanks = blanks if sampler.looks_right else blanks[:1]
        filled = yield from together(self.pool.fill(sentence, blank, rng) for blank in blanks)
        ways: dict[tuple[str, ...], tuple[Edit | None, float]] = {
            sentence.words[cursor:]: (None, 0)
        }
        for blank, edits in zip(blanks, filled, strict=True):
            # An insertion leaves its old neighbour to be dealt with, so fewer of them are tried.
            delays = rng.exponential(2 if blank.kind == "insert" else 1, self.pool.proposals)
            places = (delays * np.arange(1, len(delays) + 1)).tolist()
            after = sentence.words[blank.removed.stop :]
            for edit, place in zip(edits or (), places, strict=False):
                rest = (*edit.added, *after) if cursor else sentence.words_after(edit)
                ways.setdefault(rest, (edit, place))
        return [(edit, rest[0], place) for rest, (edit, place) in ways.items() if rest]

    def _cut_short(self, draft: Scored, cursor: int) -> list[Scored]:
        if not (rest := len(draft.sentence) - cursor):
            return [draft]
        edit = Edit("delete", cursor, width=rest)
        if self.rewords or not (cursor and self.pool.allows(draft.sentence, edit)):
            return []
        return [replace(draft.edited(edit), positions=draft.positions, coverage=draft.coverage)]

    def _by_promise(
        self, by_parent: Sequence[Sequence[_Candidate]], state: SearchState
    ) -> list[_Candidate]:
        """Those with an edit, which are not yet scored."""
        taste, judge, new, promises = self.taste, self.fluency, [], []
        for rank, (parent, candidates) in enumerate(zip(state.beam, by_parent, strict=True)):
            head, behind = parent.sentence.words[: state.cursor], rank / len(state.beam)
            own = [candidate for candidate in candidates if candidate.edit]
            nearer = judge.nearer_topic(head, [c.word for c in own]) if judge else [0] * len(own)
            for (_, _, word, place, strain, risk), topic in zip(own, nearer, strict=True):
                gains, tries = state.yields.get(word, (0, 0))
                value = _YIELD * ((gains + _HOPE) / (tries + 1)) - _PARENT * behind
                value += taste.topic * topic - taste.sampler * math.log(place or 1)
                value -= taste.risk * (risk - parent.risk / 2)
                promises.append(value - taste.strain * (strain - parent.strain))
            new += own
        return [new[i] for i in np.argsort(np.negative(promises), kind="stable").tolist()]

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
        numbers = map(dict[str, int]().setdefault, chain(*heads), count())
        chosen, table = [], np.fromiter(numbers, int).reshape(-1, words)  # (drafts, words)
        for turn in range(min(width, len(set(heads)))):
            row = values[turn % len(values)]
            place = int(np.argmax(row >= row.max() - NEAR_TIE / unit))
            chosen.append(drafts[place])
            shared = np.logical_and.accumulate(table == table[place], 1).sum(1)
            values -= np.where(shared == words, np.inf, taste.likeness * shared / words)
        return tuple(chosen)

    def _yields(
        self, state: SearchState, drafts: Sequence[Scored], parents: Sequence[Scored], begins: bool
    ) -> Yields:
        """With what each new word has brought. Models that differ after it once often do again."""
        merit, at, yields = self.taste.merits[0], state.cursor, dict(state.yields)
        # At a sweep's start, the parent's values are those of a whole sentence.
        before = [0 if begins else merit(parent, at) for parent in parents]
        gains = np.subtract([merit(draft, at + 1) for draft in drafts], before)
        if drafts and gains.std():
            for draft, gain in zip(drafts, (gains - gains.mean()) / gains.std(), strict=True):
                word = draft.sentence.words[at]
                earlier, tries = yields.get(word, (0, 0))
                yields[word] = earlier + float(gain), tries + 1
        return yields

    def _rewarded(self, drafts: Sequence[Scored], seed: Scored) -> Sequence[Scored]:
        coverage = [shares for d in drafts if d.whole is None for shares in d.coverage]
        if not (coverage and seed.coverage):
            return drafts
        shares = np.fromiter(chain(*coverage), float).reshape(len(coverage), -1)
        are_thin = iter(thin(shares, seed.coverage).tolist())

        def rewarded(draft: Scored) -> Scored:
            own = compress(draft.positions, islice(are_thin, len(draft.coverage)))
            unearned = sum(value for value in own if value > 0)
            return draft if unearned == draft.unearned else replace(draft, unearned=float(unearned))

        return [rewarded(draft) if draft.whole is None else draft for draft in drafts]

    def _with_finished(self, state: SearchState, drafts: Sequence[Scored]) -> Asking[SearchState]:
        seed = state.initial
        # One that has no value yet is no parent to itself.
        parents = [d if d.positions or d.whole is not None else seed for d in drafts]
        found = yield from together(map(self._score, drafts, parents))
        scored = self._rewarded(list(filter(None, found)), seed)
        known = {one.sentence for one in (*state.finished, *state.leads)}
        new = {d.sentence: d for d in scored if d.improves_on(seed)}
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
