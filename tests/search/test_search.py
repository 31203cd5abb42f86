"""The search, through the slices that workers and in-process jobs both run."""

from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrasent.core.errors import ModelError, TooLongError, UnavailableError
from contrasent.core.files import JobFiles
from contrasent.core.sentence import Sentence
from contrasent.runners import step_all
from contrasent.runners.synthesize import SynthesizeRunner
from contrasent.search.asking import Models
from contrasent.tasks.score import ScoreSpec
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import assignment, failing_on, hash_models, in_process, spec_for

SEED, OTHER = "The dog saw the cat today.", "We should leave early!"


def test_the_thesis_preset_has_no_budget_and_may_step_down():
    spec = spec_for(SEED, preset="thesis", max_evaluations=None)
    assert (spec.proposals, spec.patience, spec.discount, spec.time_limit) == (25, 1000, 0.9, None)
    (result,) = in_process(spec).results
    assert result.stop_reason == "patience"
    assert any(later.score < earlier.score for earlier, later in pairwise(result.history))


def test_the_default_time_limit_gives_way_to_a_limit_on_evaluations():
    assert spec_for(SEED, max_evaluations=None).time_limit == 60
    assert spec_for(SEED, max_evaluations=5).time_limit is None


def test_patience_counts_from_the_last_best_score():
    (result,) = in_process(spec_for(SEED, patience=15, max_evaluations=10_000)).results
    assert result.stop_reason == "patience"
    assert result.evaluations == result.history[-1].evaluation + 15


def test_a_target_score_stops_the_run_that_reaches_it():
    (free,) = in_process(spec_for(SEED)).results
    target = free.best_scores[1]
    (result,) = in_process(spec_for(SEED, target_score=target.score)).results
    assert (result.stop_reason, result.evaluations) == ("target_score", target.evaluation)
    assert result.score == target.score < free.score
    (at_once,) = in_process(spec_for(SEED, target_score=0)).results
    assert (at_once.sentence, at_once.evaluations) == (SEED, 0)


def test_a_run_that_can_make_no_more_edits_stops_and_says_so():
    asked = []
    models = hash_models(fault=lambda text: asked.append("_" in text))
    rules = {"edits": ["insert"], "max_words": 7, "acceptance": "annealing", "temperature": 1e6}
    (result,) = in_process(spec_for(SEED, patience=10**9, **rules), models).results
    assert (result.evaluations, result.stop_reason, sum(asked)) == (1, "no_edits", 1)
    assert "ran out of possible edits" in result.warnings[0]


def test_length_bounds_can_be_set():
    (result,) = in_process(spec_for(SEED, min_words=6, max_words=6, max_evaluations=100)).results
    assert {move.edit for move in result.history} == {"replace"}


@pytest.mark.parametrize("text", ["Go.", "Stop - now", "« Oui »"])
def test_odd_seeds_stay_sentences(text):
    (result,) = in_process(spec_for(text, min_words=1, proposals=1, max_evaluations=80)).results
    assert result.evaluations == 80
    assert Sentence.parse(result.sentence).text == result.sentence


@pytest.mark.parametrize("text", ["We left early, John.", 'He paid (in cash), and said "bye."'])
@given(st.integers(0, 999))
@settings(max_examples=15)
def test_edits_keep_punctuation_sound_and_scores_true(text, seed):
    (result,) = in_process(spec_for(text, seed=seed, proposals=1, preset="thesis")).results
    steps = [result, *result.history]
    texts = [step.sentence for step in steps]
    afresh = ScoreSpec(sentences=texts, models=["a", "b"], vocabulary_size=12, tolerance=0)
    for step, again in zip(steps, in_process(afresh).results, strict=True):
        assert again.score == pytest.approx(step.score)
        assert [step.sentence.count(mark) for mark in '()"'] == [text.count(m) for m in '()"']


def test_a_result_depends_on_the_seed_and_not_on_the_rest_of_the_job():
    (alone,) = in_process(spec_for(SEED)).results
    _, first, copy = in_process(spec_for(OTHER, SEED, SEED)).results
    assert first.history == alone.history
    assert copy.history != alone.history
    assert in_process(spec_for(SEED, seed=1)).results[0].history != alone.history


def test_a_time_limit_counts_the_runs_share_of_each_batch():
    spec = spec_for(SEED, SEED, sampler="random", max_evaluations=None, time_limit=10)
    models = Models(list(hash_models().values())[:2], spec.shared_vocabulary)
    runners = [SynthesizeRunner(spec, assignment(spec).runs[0], JobFiles()) for _ in range(2)]
    clock = count().__next__  # a second a batch, so half a second for each of the two
    while runners[0].fraction() < 1:
        step_all(runners, models, clock)
    result = runners[0].report().result
    assert result.stop_reason == "time_limit"
    assert 18 <= result.evaluations <= 20


def test_runs_share_batches_and_unchanged_prefixes_are_not_asked_again():
    models = hash_models()
    in_process(spec_for(SEED, OTHER, max_evaluations=10), models)
    first, *later, _ = models["b"].batches  # the last is for the top words
    assert first == Sentence.parse(SEED).prefixes() + Sentence.parse(OTHER).prefixes()
    assert len(later) <= 10
    assert sum(batch.count("The") for batch in later) < 2


def test_one_bad_sentence_fails_alone():
    found = in_process(
        spec_for(SEED, OTHER), failing_on(lambda t: t == "We should", ModelError("NaN"))
    )
    assert found.status == "failed"
    assert [(f.index, f.sentence, f.error) for f in found.failures] == [(1, OTHER, "NaN")]
    assert found.results == in_process(spec_for(SEED)).results


def test_a_candidate_too_long_for_a_model_is_passed_over():
    short = failing_on(lambda text: "_" not in text and len(text.split()) > 6, TooLongError("long"))
    (result,) = in_process(spec_for(SEED), short).results
    assert result.stop_reason == "max_evaluations"
    assert all(len(move.sentence.split()) <= 6 for move in result.history)


def test_a_job_waits_rather_than_go_on_with_other_weights():
    spec = spec_for(SEED)
    provenance = run_slice(assignment(spec), Resources(hash_models()), 0).provenance
    report = run_slice(
        assignment(spec, provenance=provenance), Resources(hash_models(revision="2")), 0
    )
    assert report.runs == []
    assert "now served as revision 2" in report.waiting


def test_a_vocabulary_with_another_hash_is_an_error():
    report = run_slice(
        assignment(spec_for(SEED), vocabulary_hash="0000"), Resources(hash_models()), 0
    )
    assert "has the hash 0000" in report.runs[0].error


@pytest.mark.parametrize("error", [RuntimeError("a bug"), UnavailableError("out of memory")])
def test_an_unforeseen_error_in_process_loses_no_results(error):
    spec = spec_for(*[SEED] * 4, OTHER)
    found = in_process(spec, failing_on(lambda text: "leave _" in text, error))
    assert [r.stop_reason for r in found.results] == ["max_evaluations"] * 4 + ["failed"]
    assert str(error) in found.failures[0].error
