"""What holds for every sampler that is registered, under any mix of the other parts."""

from collections import Counter
from itertools import count, pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from contrasent.core.errors import UnavailableError
from contrasent.core.parts import BUILT_IN
from contrasent.core.protocols import Continuation
from contrasent.core.sentence import EDIT_KINDS, Sentence, bare
from contrasent.core.wordkinds import is_name, is_offensive
from contrasent.core.wordlist import fragments, words_by_frequency
from contrasent.jobs.slices import Report
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import HashModel, assignment, failing_on, in_process, spec_for

every_sampler = pytest.mark.parametrize("sampler", BUILT_IN["sampler"])

SEEDS = st.sampled_from(["The dog saw the cat in the park today.", "We should leave at six now!"])
WORDS = words_by_frequency()
WHOLE_WORDS = {word.casefold() for word in WORDS[:10_000]} - fragments()
NO_WORDS = [",", "##ing", "[MASK]", "</s>", "'s", "non", "3"]
# Names, an obscenity, words of the seeds, and a word of each list of blocked ones.
TEMPTING = ["Paris", "john", "shit", "dog", "six", *WORDS[:2], *NO_WORDS]
# The average sampler draws from this, so it is offered them too.
VOCABULARY = list(dict.fromkeys([*WORDS[:40], *TEMPTING]))

PARTS = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 999),
        "proposals": st.integers(1, 4),
        "models": st.sampled_from([["a", "b"], ["a", "b", "c"]]),
    },
    optional={
        "min_words": st.integers(4, 6),
        "max_words": st.integers(9, 11),
        "frozen": st.lists(st.sampled_from([0, 1, -1, -2]), max_size=2),
        "edits": st.sets(st.sampled_from(EDIT_KINDS)).map(lambda kinds: ["replace", *sorted(kinds)])
        | st.just(["insert", "delete"]),
        "blocked_words": st.sampled_from([[w.upper() for w in WORDS[n:400:2]] for n in (0, 1)]),
        "allow_repeats": st.just(["The", "you"]),
        "rerank": st.integers(1, 4),
    },
)
STRATEGIES = st.fixed_dictionaries(
    {"acceptance": st.sampled_from(["greedy", "discounted", "annealing"])},
    optional={"screening": st.just(0.5), "fluency": st.booleans()},
) | st.fixed_dictionaries(
    {"strategy": st.just("sweep")},
    optional={"screening": st.just(0), "fluency": st.booleans(), "beam": st.integers(1, 3)},
)
# So hot that every candidate is accepted, and so shows in the history.
HOT = {"acceptance": "annealing", "temperature": 1e6, "cooling": 1}


class Tempting(HashModel):
    """As a proposer or a judge, its favourite words are those that a constraint forbids."""

    def propose(self, gaps, count, masks=1):
        found = zip(gaps, super().propose(gaps, count, masks), strict=True)
        rest = ["time", "way"]
        return [[" ".join([w, *rest][: gap.width]) for w in TEMPTING] + own for gap, own in found]

    def continuations(self, cues, count):
        offered = dict.fromkeys(TEMPTING if count else [], 0.0)
        return [Continuation(c.log_probs | offered) for c in super().continuations(cues, count)]


def job(text, sampler, parts, evaluations):
    words = {"vocabulary": VOCABULARY, "vocabulary_size": None}
    return spec_for(
        text, sampler=sampler, max_evaluations=evaluations, patience=60, **words, **parts
    )


@every_sampler
@settings(max_examples=12)
@given(SEEDS, PARTS, st.sampled_from([HOT, {"strategy": "sweep", "fluency": False}]))
def test_every_candidate_keeps_the_constraints(sampler, text, parts, strategy):
    """A sweep's result shows few of its edits, or none, so they are seen as they are made."""
    spec, seed, edited = (
        job(text, sampler, parts | strategy, 25),
        Sentence.parse(text),
        Sentence.edited,
    )
    with mock.patch.object(Sentence, "edited", autospec=True, side_effect=edited) as spy:
        (result,) = in_process(spec, {name: Tempting(name) for name in "abcj"}).results
    tried = {call.args: edited(*call.args) for call in spy.call_args_list}
    assert spy.call_count >= result.evaluations
    assert result.evaluations or spec.frozen

    steps = result.history if result.trail is None else result.trail
    trail = [text, *(step.sentence for step in steps)]
    made = {(b.text, e.kind, e.position, e.width, after.text) for (b, e), after in tried.items()}
    for (before, after), step in zip(pairwise(trail), steps, strict=True):
        assert (before, step.edit, step.position, step.width, after) in made
    assert len(steps) == result.evaluations if strategy == HOT else trail[-1] == result.sentence

    for (before, edit), after in tried.items():
        old, new = list(map(bare, before.words)), list(map(bare, after.words))
        start, width = edit.position, edit.width
        added = [] if edit.kind == "delete" else new[start : start + width]
        rest = old[start:] if edit.kind == "insert" else old[start + width :]
        assert new == old[:start] + added + rest != old
        cut_short = strategy != HOT and edit.kind == "delete" and not rest
        assert cut_short or width in ((2, 3) if sampler == "phrase" else (1,))
        assert edit.kind in spec.edits
        assert set(added) <= WHOLE_WORDS - {word.lower() for word in spec.blocked_words}
        for place, word in enumerate(edit.added, start):
            assert not is_offensive(word)
            assert not is_name(word, first=place == 0)
        for word in set(added) - {word.lower() for word in spec.allow_repeats}:
            assert Counter(old + added)[word] == 1
        assert (spec.min_words or len(seed) - 3) <= len(new) <= (spec.max_words or len(seed) + 3)
        assert [new[place] for place in spec.frozen] == [bare(seed.words[p]) for p in spec.frozen]
        assert (after.text[0].isupper(), after.closing) == (True, seed.closing)


@every_sampler
@settings(max_examples=6)
@given(SEEDS, PARTS, STRATEGIES, st.lists(st.floats(0.1, 10), min_size=3, max_size=3))
def test_every_score_is_scipys_and_within_its_bounds(sampler, text, parts, strategy, weights):
    weights = weights[: len(parts["models"])]
    spec = job(text, sampler, {**parts, **strategy, "weights": weights, "tolerance": 0}, 15)
    shares = np.array(weights) / sum(weights)

    def positions(sentence):
        prefixes = Sentence.parse(sentence).prefixes()
        by_model = [HashModel(m).next_word(prefixes, spec.shared_vocabulary) for m in spec.models]
        stacked = np.exp(np.stack(by_model, 1).astype(float))
        return [entropy(shares @ ps) - shares @ entropy(ps, axis=1) for ps in stacked]

    (result,) = in_process(spec).results
    assert result.positions == pytest.approx(positions(result.sentence), abs=1e-6)
    assert all(0 <= value <= np.log(len(spec.models)) for value in result.positions)
    for step in (result, *result.history, *result.shortlist, *result.front):
        assert step.score == pytest.approx(np.mean(positions(step.sentence)), abs=1e-6)

    scores = [result.initial_score, *(move.score for move in result.history)]
    assert result.score >= result.initial_score
    if spec.fluency is False:  # else a fitter sentence may displace one that scores higher
        assert spec.acceptance != "greedy" or scores == sorted(scores)
        assert spec.rerank or result.score >= max(scores) - 1e-5


@every_sampler
@settings(max_examples=5)
@given(SEEDS, PARTS, STRATEGIES)
def test_a_run_resumed_after_every_step_and_outage_equals_an_unbroken_one(
    sampler, text, parts, strategy
):
    spec, calls = job(text, sampler, parts | strategy, 12), count()
    down = {5, 60, 120, 300, 700}
    flaky = Resources(failing_on(lambda _: next(calls) in down, UnavailableError("down")))
    checkpoint, fraction, outages = None, 0, 0
    while fraction < 1:
        report = run_slice(assignment(spec, checkpoint), flaky, duration=0)
        (stored,) = Report.model_validate_json(report.model_dump_json()).runs
        checkpoint, fraction = stored.checkpoint, stored.fraction
        outages += report.waiting == "down"
    assert outages
    assert stored.result == in_process(spec).results[0].model_dump(mode="json")
