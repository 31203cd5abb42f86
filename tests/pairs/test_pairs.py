"""`pairs` and `natural-pairs`, on hash models."""

import json
import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrasent.core.errors import InputError
from contrasent.core.sentence import Sentence, bare
from contrasent.core.wordkinds import FUNCTION_WORDS, PREPOSITIONS
from contrasent.core.wordlist import words_by_frequency
from contrasent.search.pairs import opposed_pairs
from contrasent.tasks.natural_pairs import NaturalPairsSpec
from contrasent.tasks.pairs import PairsSpec
from contrasent.worker.slices import Resources, run_slice
from tests.support.fakes import SEEDS, HashModel, assignment, hash_models, in_process, pairs_for


def log_prob(model, text):
    return sum(HashModel(model).word_log_probs([Sentence.parse(text)])[0])


@pytest.mark.parametrize("fields", [{}, {"readout": "pll"}, {"judge": "j", "strictness": 0.1}])
def test_every_pair_meets_its_constraints_when_scored_afresh(fields):
    seeds = [SEEDS[0], SEEDS[10], "Well, he sat in the sun in June."]
    found = in_process(pairs_for(*seeds, models=["a", "b", "c"], max_evaluations=55, **fields))
    contests = [(r.index, r.accept, r.reject) for r in found.results]
    assert contests == [(n, a, b) for n in range(3) for a in "abc" for b in "abc" if a != b]
    changed = [r for r in found.results if r.sentence != r.seed_sentence]
    assert len(changed) > 12
    for result in changed:
        seed, new = result.seed_sentence, result.sentence
        assert log_prob(result.accept, new) >= log_prob(result.accept, seed)
        drop = log_prob(result.reject, seed) - log_prob(result.reject, new)
        assert 0 < drop == pytest.approx(result.score)
        assert {m: (v.seed, v.synthetic) for m, v in result.log_probs.items()} == {
            model: (log_prob(model, seed), log_prob(model, new)) for model in "abc"
        }
        assert len(new.split()) == len(seed.split())
        assert {step.edit for step in result.trail} == {"replace"}
        counts = Counter(map(bare, new.split()))
        repeatable = FUNCTION_WORDS if "judge" in fields else PREPOSITIONS
        assert all(count == 1 or word in repeatable for word, count in counts.items())


def test_prepositions_and_frozen_words_may_repeat():
    class Fond(HashModel):
        def word_log_probs(self, sentences, readout=None):
            value = -1 if self.name == "a" else -9
            return [[value if word == "of" else -4 for word in s.words] + [0] for s in sentences]

        def propose(self, gaps, count, masks=1):
            return [["of"] for _ in gaps]

    spec = pairs_for("The dog saw the cat there.", accept="a", reject="b", frozen=[0, 3])
    (result,) = in_process(spec, {name: Fond(name) for name in "ab"}).results
    assert (result.sentence, result.score) == ("The of of the of of.", 20)


def test_where_nothing_meets_the_constraint_the_seed_stands_with_a_warning():
    class Loyal(HashModel):
        def word_log_probs(self, sentences, readout=None):
            own = ("It", "is", "late")
            return [[-1 if word in own else -2 for word in s.words] + [0] for s in sentences]

    spec = pairs_for("It is late", accept="a", reject="b")
    (result,) = in_process(spec, {name: Loyal(name) for name in "ab"}).results
    assert (result.sentence, result.score) == ("It is late", 0)
    assert ["full stop" in result.warnings[-2], "seed stands" in result.warnings[-1]] == [True] * 2


def test_a_later_sweep_keeps_the_opening_words_where_changing_them_leads_nowhere():
    seed = Sentence.parse(SEEDS[2]).words

    class Tempting(HashModel):
        """A new opening promises the largest drop, but no sentence can end after it."""

        def word_log_probs(self, sentences, readout=None):
            new = [-2] * 3 + [-1] * 6 if self.name == "a" else [-20] * 3 + [-3] * 6
            return [
                [-2 if word == seed[n] else new[n] for n, word in enumerate(s.words)]
                + [0 if s.words[:3] == seed[:3] else -100]
                for s in sentences
            ]

    spec = pairs_for(SEEDS[2], accept="a", reject="b", max_evaluations=1500, beam=8)
    (result,) = in_process(spec, {name: Tempting(name) for name in "ab"}).results
    assert (result.sentence.split()[:3], result.score) == (list(seed[:3]), 6)


def test_what_the_seed_spends_on_its_last_word_can_be_spent_earlier():
    class Thrifty(HashModel):
        def word_log_probs(self, sentences, readout=None):
            costs = {"late": (20, 20), "tea": (5, 9)}
            return [
                [-costs.get(word, (1, 1))[self.name == "b"] for word in s.words] + [0]
                for s in sentences
            ]

        def propose(self, gaps, count, masks=1):
            return [["of", "tea"] for _ in gaps]

    seed = "We came home far too late."
    spec = pairs_for(seed, accept="a", reject="b", beam=1, allow_repeats=["tea"], proposals=4)
    (result,) = in_process(spec, {name: Thrifty(name) for name in "ab"}).results
    assert result.sentence.count("tea") == 4


def test_a_run_that_is_resumed_after_every_step_equals_an_unbroken_one():
    spec, resources = pairs_for(SEEDS[0], accept="b", reject="a"), Resources(hash_models())
    (run,) = run_slice(assignment(spec), resources, 0).runs
    while run.fraction < 1:
        (run,) = run_slice(assignment(spec, run.checkpoint), resources, 0).runs
    assert run.result.score > 0
    assert [run.result] == in_process(spec).results


def test_one_role_alone_sets_that_model_against_each_other():
    spec = PairsSpec(sentences=SEEDS, models=["a", "b", "c"], reject="b")
    assert spec.labels(dict(spec)) == ["accept=a reject=b", "accept=c reject=b"]
    assert PairsSpec(**spec.model_dump()) == spec


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"accept": "a"}, "name the models to `accept` and to `reject`"),
        ({"accept": "a", "reject": "a"}, "named 2 times"),
        ({"models": ["a"]}, "at least two models"),
        ({"models": ["a", "b"], "accept": "c"}, "not among the models"),
        ({"models": ["a", "b"], "accept": "a", "reject": "a"}, "cannot both accept and reject"),
        ({"models": ["a", "b"], "judge": "a"}, "is in the cohort"),
        ({"models": ["a", "b"], "orders": 3}, "need `readout=.chain.`"),
        ({"models": ["a", "b"], "fluency": False, "strictness": 0.3}, "needs fluency"),
        ({"models": list(map(str, range(32)))}, "11904 runs"),
    ],
)
def test_a_job_that_cannot_run_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        PairsSpec(sentences=SEEDS, **fields)


def plainly_opposed(log_probs, lengths, top):
    """Every margin is tried at every turn."""
    free, found = set(range(len(lengths))), []
    for _ in range(top):
        for a, b in combinations(range(log_probs.shape[1]), 2):
            margins = [
                (min(log_probs[i, a] - log_probs[j, a], log_probs[j, b] - log_probs[i, b]), i, j)
                for i in free
                for j in free
                if lengths[i] == lengths[j]
            ]
            margin, i, j = max(margins, default=(0, 0, 0))
            if margin > 0.005:
                found.append(((a, b), (i, j)))
                free -= {i, j}
    return found


@given(st.integers(0, 999), st.integers(0, 25), st.integers(2, 3), st.integers(1, 8))
def test_the_lazy_pairing_is_the_greedy_one(seed, sentences, models, top):
    rng = np.random.default_rng(seed)
    log_probs, lengths = (
        rng.normal(-9000, 3000, (sentences, models)),
        rng.integers(3, size=sentences),
    )
    found = opposed_pairs(log_probs, lengths, top)
    assert sorted(pair[1:] for pair in found) == sorted(plainly_opposed(log_probs, lengths, top))
    assert [pair.margin for pair in found] == sorted((pair.margin for pair in found), reverse=True)


def test_natural_pairs_come_from_the_whole_corpus_and_account_for_all_of_it():
    words = words_by_frequency()
    corpus = [" ".join(words[n : n + 4 + n % 3]) + "." for n in range(300)]
    corpus += [corpus[0], "...", "Hi."]
    found = in_process(
        NaturalPairsSpec(sentences=corpus, models=["a", "b", "c"], top=9, min_words=2)
    )
    summary = found.corpus
    assert (summary.screened, summary.copies, summary.unusable, summary.outside_bounds) == (
        300,
        1,
        1,
        1,
    )
    assert (found.status, summary.complete) == ("succeeded", True)
    assert set(Counter(pair.models for pair in found.results).values()) == {9}
    places = [place for pair in found.results for place in pair.indices]
    assert (len(set(places)), max(places) > 256) == (54, True)
    for pair in found.results:
        (first, second), (a, b) = pair.sentences, pair.models
        assert [first, second] == [corpus[place] for place in pair.indices]
        assert len(first.split()) == len(second.split())
        margins = log_prob(a, first) - log_prob(a, second), log_prob(b, second) - log_prob(b, first)
        assert 0 < min(margins) == pytest.approx(pair.score, abs=1e-4)


class Ascii(HashModel):
    def check(self, sentences, vocabulary):
        return [[] if s.text.isascii() else [f"{self.name} cannot spell it"] for s in sentences]


def test_the_probability_of_an_unknown_piece_makes_no_pair():
    models, unknown = {name: Ascii(name) for name in "ab"}, "Zoë came home late."
    found = in_process(NaturalPairsSpec(sentences=[unknown, *SEEDS], models=["a", "b"]), models)
    assert (found.corpus.screened, found.corpus.unusable) == (len(SEEDS), 1)
    assert found.corpus.first_unusable[0].reason == "a cannot spell it"
    assert all(unknown not in pair.sentences for pair in found.results)
    found = in_process(pairs_for(unknown, accept="a", reject="b", max_evaluations=5), models)
    assert "respell the seed" in found.failures[0].error


def test_a_seeds_spacing_lasts_through_checkpoints_into_the_result():
    spec = pairs_for(
        "Will the  children come home ?", accept="a", reject="b", max_evaluations=60, as_typed=True
    )
    resources, checkpoint = Resources(hash_models()), None
    while (run := run_slice(assignment(spec, checkpoint), resources, 0).runs[0]).fraction < 1:
        checkpoint = json.loads(json.dumps(run.checkpoint))
    assert not run.result.unchanged
    assert re.fullmatch(r"Will \S+  \S+ \S+ \S+ \?", run.result.sentence)
    assert run.result.log_probs["a"].synthetic == log_prob("a", run.result.sentence)


def test_a_search_that_began_on_a_respaced_seed_goes_on_with_it():
    fields = {"accept": "a", "reject": "b", "max_evaluations": 60}
    closed_up, spaced = (pairs_for(f"Will they come home{end}", **fields) for end in ("?", " ?"))
    resources = Resources(hash_models())
    (begun,) = run_slice(assignment(closed_up), resources, 0).runs
    ended, resumed = (
        run_slice(assignment(spec, begun.checkpoint), resources, 1e6).runs[0].result
        for spec in (closed_up, spaced)
    )
    assert (resumed.sentence, resumed.score) == (ended.sentence, ended.score)
    assert begun.result.model_copy(update={"seed_sentence": spaced.sentences[0]}).unchanged
