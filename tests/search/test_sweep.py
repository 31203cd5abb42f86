"""The default search: its budget, its fluency, and what it confirms."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from contrasent.core.errors import InputError, TooLongError
from contrasent.core.files import JobFiles
from contrasent.core.limits import NEAR_TIE
from contrasent.core.sentence import Sentence, bare
from contrasent.jobs.slices import AssignedRun
from contrasent.options.search import DEFAULT_SCREENING
from contrasent.options.tolerance import DEFAULT_TOLERANCE
from contrasent.runners import runner_for, step_all
from contrasent.search.asking import Models
from contrasent.search.state import beats, ranked
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import (
    SEEDS,
    HashModel,
    assignment,
    failing_on,
    hash_models,
    in_process,
    spec_for,
    sweep_for,
)

SEED, OTHER = "The dog saw the cat in the park.", "We should leave early today!"


def surprisals(text):
    return -np.array(HashModel("j").word_log_probs([Sentence.parse(text)])[0])


def settings(**fields):
    return SynthesizeSpec(sentences=[SEED], models=["a", "b"], **fields)


class Offering(HashModel):
    """A proposer with only these words."""

    def propose(self, gaps, count, masks=1):
        return [["Paris", "shit", "mark", "window"] for _ in gaps]


def test_the_default_is_a_screened_sweep_and_the_thesis_preset_stays_faithful():
    def summary(spec):
        judge = spec.with_defaults("a", "j").judge
        return spec.strategy, spec.sampler, spec.screening, spec.keep, judge, spec.allow_names

    assert summary(settings()) == ("sweep", "judge", 1, 1, "j", False)
    assert summary(settings(preset="thesis")) == ("climb", "masked", 0, 0, None, True)
    assert summary(settings(acceptance="greedy")) == ("climb", "masked", 0, 0, None, False)
    assert settings(preset="thesis", strictness=0.6).fluency
    assert summary(settings(sampler="random"))[4] is None
    assert settings(fluency=False).sampler == settings(proposer="p").sampler == "mixed"
    assert settings(frozen=[2]).keep == 0


@pytest.mark.parametrize(
    "fields",
    [
        *({}, {"preset": "thesis"}, {"fluency": False}, {"two_masks": 1}, {"strictness": 0.3}),
        {"preset": "thesis", "strategy": "sweep", "objective": "own"},
    ],
)
def test_an_accepted_spec_means_the_same_when_it_is_submitted_again(fields):
    spec = settings(**fields)
    for sent in (spec.model_dump(), spec.model_dump(exclude_unset=True)):
        assert SynthesizeSpec(**sent).model_dump() == spec.model_dump()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"strategy": "sweep", "acceptance": "annealing"}, "needs the strategy climb"),
        ({"preset": "thesis", "beam": 2}, "needs the strategy sweep"),
        ({"fluency": False, "strictness": 0.3}, "needs fluency"),
        ({"strictness": 0.3, "judge": "none"}, "need a judge"),
        ({"screening": 2}, "less than or equal to 1"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(fields, cause):
    with pytest.raises((InputError, ValidationError), match=cause):
        settings(**fields).with_defaults("a", "j")


def test_a_sweep_finds_more_than_a_climb_for_the_same_readings():
    def gain_and_cost(spec):
        models = hash_models()
        (result,) = in_process(spec, models).results
        return result.score - result.initial_score, sum(map(len, models["b"].batches))

    sweep = gain_and_cost(sweep_for(SEED, fluency=False, sampler="masked", max_evaluations=250))
    climb = gain_and_cost(spec_for(SEED, max_evaluations=100))
    assert sweep[0] > climb[0]
    assert sweep[1] < climb[1]


@pytest.mark.parametrize("budget", [1, 7, 60, 700])
def test_any_budget_is_spent_exactly_and_loses_nothing(budget):
    (result,) = in_process(sweep_for(SEED, max_evaluations=budget, fluency=False)).results
    assert (result.evaluations, result.stop_reason) == (budget, "max_evaluations")
    assert result.score >= result.initial_score + (0.01 if budget > 1 else 0)
    assert result.sentence.startswith("The ")


def test_a_tiny_budget_reaches_every_position():
    specs = (sweep_for(SEED, max_evaluations=2, fluency=False, seed=seed) for seed in range(30))
    places = {step.position for spec in specs for step in in_process(spec).results[0].trail}
    assert places >= set(range(1, 8))


def test_a_result_does_not_depend_on_the_rest_of_the_job():
    (alone,) = in_process(sweep_for(SEED, max_evaluations=100)).results
    _, joined, copy = in_process(sweep_for(OTHER, SEED, SEED, max_evaluations=100)).results
    assert joined.trail == alone.trail != copy.trail


def test_candidates_are_screened_and_only_a_few_get_an_exact_score():
    models = hash_models()
    (result,) = in_process(sweep_for(SEED), models).results
    calls = list(zip(models["b"].tolerances, models["b"].batches, strict=True))
    assert {tolerance for tolerance, _ in calls} == {DEFAULT_TOLERANCE, DEFAULT_SCREENING}
    exact = [prefix for tolerance, batch in calls if tolerance < 0.01 for prefix in batch]
    assert set(Sentence.parse(result.sentence).prefixes()) <= set(exact)
    assert len(exact) < 50


def test_the_front_trades_score_for_loss():
    (result,) = in_process(sweep_for(SEED, front=4, strictness=0, max_evaluations=1500)).results
    assert result.score > result.initial_score
    assert len(result.front) > 1
    for point in result.front:
        expected = surprisals(point.sentence).sum() / len(point.sentence.split())
        assert point.loss == pytest.approx(expected)
    for higher, lower in pairwise(result.front):
        assert (higher.score > lower.score, higher.loss > lower.loss) == (True, True)


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ({}, {"mark", "window"}),
        ({"allow_names": True}, {"mark", "window", "paris"}),
        ({"allow_obscenities": True}, {"mark", "window", "shit"}),
    ],
)
def test_names_and_obscenities_are_tried_only_on_request(allowed, expected):
    models = hash_models() | {"a": Offering("a")}
    in_process(sweep_for(SEED, sampler="masked", fluency=False, keep=0, **allowed), models)
    tried = [prefix.split() for batch in models["b"].batches for prefix in batch]
    assert {bare(w) for words in tried for w in words} - set(SEED.lower()[:-1].split()) == expected
    assert any(words == ["Mark"] for words in tried) == ("allow_names" in allowed)


def test_a_target_is_reached_by_an_exact_score():
    (free,) = in_process(sweep_for(SEED, max_evaluations=500)).results
    target = (free.initial_score + free.score) / 2
    (result,) = in_process(sweep_for(SEED, max_evaluations=500, target_score=target)).results
    assert result.stop_reason == "target_score"
    assert result.score >= target
    assert result.evaluations < 500


def test_a_run_under_way_shows_a_confirmed_lead():
    spec, checkpoint = sweep_for(SEED, max_evaluations=10_000), None
    for _ in range(20):
        (run,) = run_slice(assignment(spec, checkpoint), Resources(hash_models()), 0).runs
        checkpoint = run.checkpoint
    assert run.result.stop_reason is None
    assert run.result.score == run.result.history[-1].score > run.result.initial_score


@pytest.mark.parametrize(
    ("limit", "fields"), [(15, {}), (60, {}), (60, {"rerank": 20}), (40, {"screening": 0})]
)
def test_a_time_limit_covers_the_exact_scores_too(limit, fields):
    models = hash_models()

    def clock():
        calls = zip(models["b"].tolerances, models["b"].batches, strict=True)
        return sum(len(batch) * (0.015 if tolerance > 0.01 else 0.6) for tolerance, batch in calls)

    spec = sweep_for(SEED, max_evaluations=None, time_limit=limit, **fields)
    (run,) = run_slice(assignment(spec), Resources(models), 1e9, clock=clock).runs
    assert run.result.stop_reason == "time_limit"
    assert run.result.score > run.result.initial_score
    assert 0.8 * limit < clock() < limit + 3


def test_a_candidate_too_long_for_a_model_is_passed_over():
    def too_long(text):
        return len(text.removesuffix(" end").split()) > 8 and "_" not in text

    (result,) = in_process(sweep_for(SEED), failing_on(too_long, TooLongError("long"))).results
    assert result.score > result.initial_score
    assert len(result.sentence.split()) <= 8


@pytest.mark.parametrize(
    "text", ["« Well, he left - and so, we did too »", "Yes, the dog ran, sir."]
)
def test_the_judge_is_asked_only_what_a_service_would_read_back_unchanged(text):
    class Strict(HashModel):
        def word_log_probs(self, sentences):
            assert [Sentence.parse(sentence.text) for sentence in sentences] == sentences
            return super().word_log_probs(sentences)

        def fitness(self, sentences):
            assert [Sentence.parse(sentence.text) for sentence in sentences] == sentences
            return super().fitness(sentences)

    found = in_process(sweep_for(text), hash_models() | {"j": Strict("j")})
    assert (found.failures, found.results[0].evaluations) == ([], 400)


def test_runs_at_different_stages_share_a_steps_requests():
    asked = []

    class Noting(HashModel):
        def continuations(self, cues, count):
            asked.append(("offers" if count else "prices", len({cue.passage for cue in cues})))
            return super().continuations(cues, count)

        def fitness(self, sentences):
            asked.append(("verdicts", len(sentences)))
            return super().fitness(sentences)

    cohort = [HashModel("a"), HashModel("b")]
    spec = sweep_for(*SEEDS[:4], max_evaluations=10_000)
    models = Models(cohort, spec.shared_vocabulary, {"judge": Noting("j")})
    runs = [AssignedRun(index=n, input=one, checkpoint=None) for n, one in enumerate(spec.split())]
    runners, joined = [runner_for(spec, run, JobFiles()) for run in runs], set()
    for step in range(16):
        asked.clear()
        cohort[0].tolerances.clear()
        assert not step_all(runners[max(0, 3 - step) :], models)  # they set out one by one
        kinds = [kind for kind, _ in asked]
        assert kinds == sorted(kinds)
        assert max(kinds.count("offers"), kinds.count("prices")) <= 1
        assert len(set(cohort[0].tolerances)) == len(cohort[0].tolerances)
        joined.update(asked)
    assert joined >= {("offers", 4), ("prices", 4)}


@given(st.lists(st.integers(0, 8)))
def test_among_near_ties_each_goes_ahead_of_the_first_that_it_beats(steps):
    items, expected = list(enumerate(0.4 * NEAR_TIE * step for step in steps)), []
    for item in items:
        beaten = [place for place, other in enumerate(expected) if beats(item[1], other[1])]
        expected.insert(min(beaten, default=len(expected)), item)
    assert list(ranked(items, lambda item: item[1])) == expected
