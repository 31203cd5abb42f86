"""The default search: a beam of drafts that edits a sentence from left to right, again and again.

An edit leaves the prefixes before it as they were, and the sweep comes to the later ones in their
turn. So a candidate is judged and scored on one prefix, where Algorithm 1 reads half a sentence.
A draft may be broken beyond the cursor, since the next steps can mend it. In case none is mended,
the beam always holds one `sound` draft, which is fluent as a whole.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from contrasent.core.sentence import Edit
from contrasent.search.asking import Asking
from contrasent.search.scored import Scored, ranked
from contrasent.search.search import Search, edited
from contrasent.search.state import SearchState
from contrasent.search.together import together

# At each position, for each place in the beam: the candidates judged, and the most that are scored.
_JUDGED, _SCORED = 18, 8
# Where few are scored, the beam narrows to one place for so many of them.
_FEWEST_SCORED = 4
# What a nat of the judge's surprisal costs a draft, in SDs of its rivals' newest values.
_PRICE, _PRICE_OVER_CEILING = 0.1, 0.5
# A whole sweep without an evaluation counts as this many empty pools.
_EMPTY_SWEEP = 100


class _Candidate(NamedTuple):
    draft: Scored
    parent: Scored

    @property
    def is_new(self) -> bool:
        """Otherwise it is a draft of the beam, left as it was."""
        return self.draft.trail != self.parent.trail


Merit = Callable[[Scored], float]


def total(draft: Scored) -> float:
    return sum(draft.positions) if draft.positions else draft.score


@dataclass(frozen=True, kw_only=True)
class Sweep(Search):
    """With `every_width`, a position gets edits of all the sampler's widths, and not of one.

    The `merits` take turns to choose the drafts that go on. If sweeps are `staggered`, each but the
    first begins at a random position.
    """

    width: int
    every_width: bool = False
    merits: Sequence[Merit] = (total,)
    staggered: bool = False

    def iterate(self, state: SearchState, evaluations_left: float) -> Asking[SearchState]:
        """One position."""
        rng = np.random.default_rng([self.stream, state.iterations])
        if not state.beam:
            cursor = self._first_position(state, rng)
            state = replace(state, beam=(state.current,), sound=state.current, cursor=cursor)
        words = state.cursor + 1
        quota = self._quota(state, evaluations_left, rng)

        kept = [_Candidate(draft, draft) for draft in state.beam]
        offers = quota * _JUDGED // _SCORED + _SCORED
        proposed = (yield from self._propose(state, offers, rng)) if quota else []
        # With so few to score, a draft that broke would seldom be mended, so it is judged whole.
        passed = yield from self._judge(kept + proposed, None if quota < _SCORED else words, state)
        new = [candidate for candidate in passed if candidate.is_new]
        chosen = [candidate for candidate in passed if not candidate.is_new] + new[:quota]
        drafts = _present((yield from together(self.scored(*c, words) for c in chosen)))

        idle = math.ceil(_EMPTY_SWEEP / len(state.current.sentence))
        state = replace(
            state,
            iterations=state.iterations + 1,
            evaluations=state.evaluations + min(quota, len(new)),
            empty_pools=0 if new else state.empty_pools + idle,
        )
        width = min(self.width, math.ceil(quota / _FEWEST_SCORED) or 1)
        return (yield from self._advance(state, drafts, width))

    def wrap_up(self, state: SearchState) -> Asking[SearchState]:
        if state.beam and state.sound:
            scored = yield from together([self.scored(state.sound, state.sound)])
            for finished in _present(scored):
                state = state.leading(finished, self.shortlist)
        return replace(state, beam=(), sound=None)

    def _first_position(self, state: SearchState, rng: np.random.Generator) -> int:
        """Where a free hand has found nothing, the seed's first third lends its grammar."""
        if not (self.staggered and state.iterations):
            return 0
        length = len(state.current.sentence)
        return int(rng.integers(0 if state.leads else length // 3, 2 * length // 3, endpoint=True))

    def _quota(self, state: SearchState, evaluations_left: float, rng: np.random.Generator) -> int:
        """How many candidates to score here, so that the budget lasts to the sweep's end."""
        steps_left = max(len(draft.sentence) for draft in state.beam) - state.cursor
        share = min(self.width * _SCORED, max(1, evaluations_left) / steps_left)
        return math.ceil(share) if share >= 1 else int(rng.random() < share)

    def _propose(
        self, state: SearchState, count: int, rng: np.random.Generator
    ) -> Asking[list[_Candidate]]:
        """Edits of the drafts at the cursor, in a random order that favours the sampler's first."""
        widths = self.pool.sampler.widths
        blanks = [
            (draft, blank)
            for draft in state.beam
            for width in (widths if self.every_width else [int(rng.choice(widths))])
            for blank in self.pool.blanks(draft.sentence, state.cursor, width)
        ]
        filled = yield from together(self.pool.fill(d.sentence, blank, rng) for d, blank in blanks)
        offers = []
        for (draft, blank), edits in zip(blanks, filled, strict=True):
            # An insertion leaves its old neighbour to be dealt with, so fewer of them are tried.
            delays = rng.exponential(2 if blank.kind == "insert" else 1, self.pool.proposals)
            offers += [(delays[n] * (n + 1), draft, edit) for n, edit in enumerate(edits or ())]
        seen = {draft.sentence for draft in state.beam}
        candidates = []
        for _, draft, edit in sorted(offers, key=lambda offer: offer[0])[:count]:
            if (child := edited(draft, edit)).sentence not in seen:
                seen.add(child.sentence)
                candidates.append(_Candidate(child, draft))
        return candidates

    def _judge(
        self, candidates: Sequence[_Candidate], words: int | None, state: SearchState
    ) -> Asking[list[_Candidate]]:
        """Those whose first `words` pass, with their surprisals."""
        if self.fluency is None:
            return list(candidates)
        found = yield from together(self.fluency.rate(c.draft, words) for c in candidates)
        return [
            _Candidate(rated, candidate.parent)
            for candidate, rated in zip(candidates, found, strict=True)
            if rated and (_same(rated, state.sound) or self.fluency.passes(rated, state.initial))
        ]

    def _advance(self, state: SearchState, drafts: list[Scored], width: int) -> Asking[SearchState]:
        """The finished drafts are noted, and the best of the others go on."""
        words = state.cursor + 1
        going = self._by_merit([draft for draft in drafts if len(draft.sentence) > words])
        by_beginning: dict[tuple[str, ...], Scored] = {}
        for draft in going:
            by_beginning.setdefault(draft.sentence.words[:words], draft)
        distinct = list(by_beginning.values())
        beam = distinct[:width]

        # Some are judged as whole sentences, to find the next sound draft and any early ending.
        whole = [*going[: width + 2], *(draft for draft in going if _same(draft, state.sound))]
        whole += self._cut_short(distinct[: 2 * width], words)
        judged = yield from self._judge([_Candidate(draft, draft) for draft in whole], None, state)
        fluent = [candidate.draft for candidate in judged]
        finished = [draft for draft in drafts if len(draft.sentence) <= words]
        finished += [d for d in fluent if len(d.sentence) <= words or d.whole is not None]
        for draft in finished:
            state = state.leading(draft, self.shortlist)
        sound = next((draft for draft in fluent if len(draft.sentence) > words), None)
        if sound and not any(_same(sound, draft) for draft in beam):
            beam.append(sound)
        start = state.leads[0] if state.leads else state.initial
        return replace(state, beam=tuple(beam), sound=sound, cursor=words, current=start)

    def _cut_short(self, drafts: list[Scored], words: int) -> Iterator[Scored]:
        """A draft may end at the cursor, which takes no further reading."""
        for draft in drafts:
            edit = Edit("delete", words, width=len(draft.sentence) - words)
            if draft.positions and self.pool.allows(draft.sentence, edit):
                yield replace(edited(draft, edit), positions=draft.positions)

    def _by_merit(self, drafts: list[Scored]) -> list[Scored]:
        if not drafts:
            return []
        spread = float(np.std([d.positions[-1] if d.positions else d.score for d in drafts]))

        def merit(draft: Scored, value: Merit) -> float:
            if self.fluency is None:
                return value(draft)
            over = self.fluency.overspent(draft)
            price = _PRICE * sum(draft.surprisals) + _PRICE_OVER_CEILING * over
            return value(draft) - spread * price

        orders = [ranked(drafts, partial(merit, value=value)) for value in self.merits]
        return list(dict.fromkeys(chain(*zip(*orders, strict=True))))


def _same(a: Scored, b: Scored | None) -> bool:
    return b is not None and a.sentence == b.sentence


def _present(found: Iterable[Scored | None]) -> list[Scored]:
    return [scored for scored in found if scored is not None]
