"""The bound on the error of returned scores: which is in force, and that it holds."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from contrasent.jobs.upgrades import upgraded
from contrasent.tasks import KINDS
from contrasent.tasks.task import parse_spec, task_of
from tests.support.fakes import SEEDS, HashModel, hash_models, in_process, map_for, with_maps

SEED = SEEDS[0]
SWEEP = {"max_evaluations": 60, "sampler": "random"}
JOBS = {
    "score": {},
    "mine": {"sentences": SEEDS, "top": 2},
    "synthesize": SWEEP,
    "compare": SWEEP | {"grid": {"beam": [2]}},
}


def job(kind, **fields):
    usual = {"kind": kind, "sentences": [SEED], "models": ["a", "b"], "vocabulary_size": 12}
    return parse_spec(usual | JOBS[kind] | fields)


def scored(text, tolerance, **fields):
    return in_process(job("score", sentences=[text], tolerance=tolerance, **fields)).results[0]


def test_only_the_kinds_that_score_distributions_have_a_tolerance():
    assert {kind for kind in KINDS if "tolerance" in task_of(kind).spec.model_fields} == {*JOBS}


@pytest.mark.parametrize("kind", JOBS)
@pytest.mark.parametrize(
    ("size", "loosened"),
    [(12, 5e-4), (3000, 5e-4), (6000, 0.002), ("30000", 0.05), (60_000, 0.1)],
)
def test_a_searchs_default_loosens_with_the_vocabulary(kind, size, loosened):
    expected = 5e-4 if kind in ("score", "mine") else loosened
    assert job(kind, vocabulary_size=size).model_dump()["tolerance"] == expected
    assert job(kind, vocabulary_size=size, tolerance=0).tolerance == 0


def test_the_default_counts_a_users_own_words():
    words = [f"w{number}" for number in range(9000)]
    assert job("synthesize", vocabulary_size=None, vocabulary=words).tolerance == 0.0045


@pytest.mark.parametrize(
    "fields", [{"tolerance": 1}, {"tolerance": -0.1}, {"vocabulary_size": "x"}, {"vocabulary": 3}]
)
def test_a_bad_value_is_refused_by_its_own_field(fields):
    with pytest.raises(ValidationError) as refusal:
        job("synthesize", **fields)
    assert [error["loc"] for error in refusal.value.errors()] == [tuple(fields)]


@pytest.mark.parametrize(
    ("kind", "fields", "bound"),
    [
        *((kind, {}, 5e-4) for kind in JOBS),
        *((kind, {"tolerance": 0}, 0) for kind in JOBS),
        ("score", {"tolerance": 0.3}, 0.3),
        ("mine", {"screening": 0}, 0),
        ("mine", {"screening": 0.002, "tolerance": 0.3}, 0.002),
        ("synthesize", {"screening": 0}, 0),
        ("synthesize", {"preset": "thesis"}, 0),
        ("synthesize", {"strategy": "climb", "screening": 0.5, "tolerance": 0.02}, 0.02),
        ("synthesize", {"screening": 0.002, "tolerance": 0.3}, 0.002),
    ],
)
def test_every_returned_value_was_read_within_the_bound_that_is_reported(kind, fields, bound):
    """A hash model's error grows with the tolerance, so a value read at another would show."""
    models = hash_models()
    found = in_process(job(kind, **fields), models)
    assert min(models["a"].tolerances) == bound
    assert {row["error_bound"] for row in found.rows()} == {bound}
    for result in found.results:
        alone = scored(result.sentence, bound)
        assert (result.positions, result.peak) == (alone.positions, alone.peak)
        assert result.coverage == alone.coverage
        if "history" in dict(result):
            assert result.initial_positions == scored(SEED, bound).positions
            assert result.history
            assert all(move.score == scored(move.sentence, bound).score for move in result.history)


def test_each_setting_of_a_comparison_has_its_own_bound():
    found = in_process(job("compare", grid={"screening": [0, 0.01, 0.5]}, tolerance=0.05))
    assert [result.error_bound for result in found.results] == [0, 0.01, 0.05]


def test_a_searchs_table_tells_of_a_bound_that_may_reach_its_digits():
    assert "within 0.002 of the exact" in in_process(job("synthesize", vocabulary_size=6000)).text()
    assert "within" not in in_process(job("synthesize")).text().split("evaluations")[-1]


def test_an_objective_that_reads_no_distribution_has_no_error():
    maps, files = with_maps(map_for("a"), map_for("b"))
    (result,) = in_process(job("score", objective="brain", **maps), files=files).results
    assert result.error_bound == 0


@pytest.mark.parametrize("kind", JOBS)
def test_a_job_that_was_stored_without_a_tolerance_stays_exact(kind):
    stored = job(kind).model_dump(mode="json")
    assert parse_spec(upgraded(stored)).tolerance == 5e-4
    del stored["tolerance"]
    assert parse_spec(upgraded(stored)).model_dump() == job(kind, tolerance=0).model_dump()


class Overstating(HashModel):
    """Its coverage is 0.85, which a tolerance lets it overstate. Little else is a word."""

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        return super().next_word(prefixes, vocabulary) + np.log(0.85 / (1 - tolerance))

    def complete(self, blanks, temperatures):
        return [replace(one, word_next=0.86) for one in super().complete(blanks, temperatures)]


def test_an_overstated_coverage_admits_no_cut():
    models = {name: Overstating(name) for name in "ab"}
    (result,) = in_process(job("score", objective="cloze", tolerance=0.1), models).results
    assert min(result.coverage[0]) > 0.9
    assert (result.score, result.peak) == (0, None)


@pytest.mark.download
@pytest.mark.parametrize("objective", ["jsd", "cloze"])
def test_real_models_scores_and_coverage_are_within_the_bound(objective, real_models):
    def read(tolerance):
        fields = {"objective": objective, "tolerance": tolerance, "vocabulary_size": 3000}
        return in_process(job("score", sentences=["We never saw it."], **fields), real_models)

    (exact,), (usual,), (loose,) = (read(tolerance).results for tolerance in (0, 5e-4, 0.05))
    assert usual.positions == pytest.approx(exact.positions, abs=1e-4)
    assert loose.positions != exact.positions
    for result in (usual, loose):
        most = result.error_bound * np.maximum(result.coverage, exact.coverage)
        assert (np.abs(np.subtract(result.coverage, exact.coverage)) <= most + 1e-5).all()


@pytest.fixture(scope="module")
def real_models():
    from tests.support import tiny  # the other tests need no torch

    return {"a": tiny.load("distilbert/distilgpt2"), "b": tiny.load(tiny.T5)}
