"""What the judge, the seed's topic and the coverage let a search return."""

import functools

import numpy as np
import pytest

from contrasent.core.errors import InputError
from contrasent.core.protocols import Continuation
from contrasent.core.sentence import Sentence
from contrasent.search.fluency import Fluency, content_counts, kept_share
from contrasent.study.pooling import Recipe, items_of
from contrasent.tasks.score import ScoreSpec
from contrasent.tasks.synthesize import SynthesizeSpec
from tests.support.fakes import (
    SEEDS,
    HashModel,
    hash_models,
    in_process,
    pairs_for,
    spec_for,
    sweep_for,
)

SEED = "The dog saw the cat in the park."
short_sweep = functools.partial(sweep_for, *SEEDS[:3], max_evaluations=100)
SEARCHES = {
    "sweep": short_sweep,
    "sweep of a proposer's words": lambda **fields: short_sweep(sampler="mixed", **fields),
    "cut short": lambda **f: short_sweep(max_evaluations=None, patience=5, **f),
    "re-ranked": lambda **fields: short_sweep(rerank=5, **fields),
    "climb": lambda **fields: spec_for(*SEEDS[:3], **fields),
    "pairs": lambda **f: pairs_for(
        *SEEDS[:3], models=["a", "b"], judge="j", max_evaluations=60, **f
    ),
}


class Refusing(HashModel):
    def fitness(self, sentences):
        return [0.1] * len(sentences)


@pytest.mark.parametrize("search", SEARCHES)
def test_nothing_that_fails_the_judge_is_returned(search):
    changed = [r for r in in_process(SEARCHES[search](strictness=0.7)).results if not r.unchanged]
    assert changed
    for result in changed:
        texts = [one.sentence for one in (result, *result.front, *result.shortlist)]
        others = [Sentence.parse(text) for text in texts if text != result.seed_sentence]
        fitness = HashModel("j").fitness(others)
        assert min(fitness) >= 0.7
        assert result.fitness == fitness[0]
        assert kept_share(Sentence.parse(result.seed_sentence), others[0].words) > 0


@pytest.mark.parametrize("search", SEARCHES)
def test_a_run_that_finds_nothing_fit_returns_its_seed_and_says_so(search):
    found = in_process(SEARCHES[search](strictness=0.5), hash_models() | {"j": Refusing("j")})
    assert {(r.sentence == r.seed_sentence, r.unchanged) for r in found.results} == {(True, True)}
    assert all(row["unchanged"] for row in found.rows())
    assert found.text().count(" unchanged ") == len(found.results)


@pytest.mark.parametrize("default", [None, "b"])
def test_fluency_is_never_turned_off_for_want_of_a_judge(default):
    job = {"sentences": [SEED], "models": ["a", "b"]}
    with pytest.raises(InputError, match="`fluency=False`"):
        SynthesizeSpec(**job).with_defaults("a", default)
    for without in ({"fluency": False}, {"judge": "none"}):
        spec = SynthesizeSpec(**job, **without).with_defaults("a", default)
        assert (spec.fluency, spec.helpers()) == (False, {"proposer": "a"})


def test_a_fluent_sweep_repeats_only_small_words_and_keeps_its_constraints():
    class Stammering(HashModel):
        def continuations(self, cues, count):
            offered = dict.fromkeys(["the", "dog", "bone", "hat"] if count else [], -1.0)
            return [Continuation(dict.fromkeys(cue.asked, -2.0) | offered) for cue in cues]

        def fitness(self, sentences):
            judged.extend(sentence.words for sentence in sentences)
            return super().fitness(sentences)

    judged, seed = [], "My dog saw a cat in this park."
    spec = sweep_for(*[seed] * 5, frozen=[-1], blocked_words=["hat"], strictness=0)
    in_process(spec, hash_models() | {"j": Stammering("j")})
    for words in judged:
        assert max(content_counts(words).values()) == 1
        assert (words[-1], "hat" in words) == ("park", False)
    assert max(words.count("the") for words in judged) > 1


def test_drafts_that_bode_ill_are_dropped():
    class Wary(HashModel):
        """It distrusts any beginning whose second word has an even length."""

        def continuations(self, cues, count):
            found = zip(cues, super().continuations(cues, count), strict=True)
            return [Continuation(c.log_probs, float(is_sound(cue.beginning))) for cue, c in found]

    def is_sound(text):
        return all(len(word) % 2 for word in text.split()[1:2])

    spec = sweep_for(*SEEDS[:4], strictness=0, max_evaluations=100)
    assert all(
        is_sound(r.sentence) for r in in_process(spec, hash_models() | {"j": Wary("j")}).results
    )
    assert not all(is_sound(r.sentence) for r in in_process(spec).results)


def test_a_first_sweep_that_finds_nothing_fit_leaves_room_for_another():
    opening = ("The", "dog")

    class Particular(HashModel):
        """Its favourite second words lead nowhere."""

        def continuations(self, cues, count):
            found = super().continuations(cues, count)
            return [Continuation(c.log_probs | {"dog": -30}) for c in found]

        def fitness(self, sentences):
            return [float(sentence.words[:2] == opening) for sentence in sentences]

    spec = sweep_for(*[SEED] * 2, max_evaluations=600, edits=["replace"])
    for result in in_process(spec, hash_models() | {"j": Particular("j")}).results:
        assert (result.unchanged, result.sentence[:8]) == (False, "The dog ")


def test_a_seeds_word_does_not_stay_where_an_edit_has_made_it_far_fetched():
    class Surprised(HashModel):
        def continuations(self, cues, count):
            found = super().continuations(cues, count)
            return [Continuation(c.log_probs | {"park": -10}) for c in found]

        def fitness(self, sentences):
            judged.extend(sentence.words for sentence in sentences)
            return super().fitness(sentences)

    judged, seed = [], Sentence.parse(SEED).words
    in_process(sweep_for(SEED, edits=["replace"]), hash_models() | {"j": Surprised("j")})
    assert len(judged) > 5
    assert {words for words in judged if words[-1] == "park"} == {seed}


class Distracted(HashModel):
    """After "you" it puts next to nothing on the vocabulary, all of it on one word."""

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        assert not normalize
        found = super().next_word(prefixes, vocabulary, tolerance) / 10 - 3
        for row, prefix in zip(found, prefixes, strict=True):
            if prefix.endswith(" you"):
                row[:] = -30
                row["ab".index(self.name)] = -9
        return found


def test_a_prefix_without_coverage_earns_a_sweep_nothing():
    models = {name: Distracted(name) for name in "ab"}
    fields = {"sampler": "average", "fluency": False, "max_evaluations": 200}
    (swept,), (climbed,) = (
        in_process(f(SEED, **fields), models).results for f in (sweep_for, spec_for)
    )
    assert max(climbed.positions) > 0.69
    assert swept.initial_score < swept.score < max(swept.positions) < 0.1


def test_results_give_the_coverage_and_no_trial_is_cut_where_it_is_thin():
    spec = ScoreSpec(
        sentences=["We have told you all that."], models=["a", "b"], vocabulary_size=12, tolerance=0
    )
    found = in_process(spec, {name: Distracted(name) for name in "ab"})
    (result,) = found.results
    for name, coverage in zip("ab", result.coverage, strict=True):
        prefixes = Sentence.parse(result.sentence).prefixes()
        true = Distracted(name).next_word(prefixes, spec.shared_vocabulary, normalize=False)
        assert coverage == pytest.approx(np.exp(true).sum(1), rel=1e-5)
    ((item, _),) = items_of(found, Recipe())
    assert np.argmax(result.positions) == 3 != len(item.prefix.split()) - 1


def test_a_sentence_on_another_topic_gets_a_verdict_only_if_the_topic_is_free():
    seed, other = map(Sentence.parse, ("The farmer sold his horses.", "Prices will rise again."))
    found = [Fluency(seed, "", 0.5, keeps_topic=k).deserves_verdict(other) for k in (True, False)]
    assert found == [False, True]


@pytest.mark.parametrize("head", ["", "They", "The old", "Letters in a wooden box"])
def test_a_words_gain_in_topic_is_the_difference_that_it_makes(head):
    seed = Sentence.parse("My sister keeps her old letters in a wooden box.")
    fluency, words = Fluency(seed, "", 0.5), head.split()
    nexts = [*seed.words, "Letter,", "keeping", "horse"]
    plain = [fluency.on_topic([*words, word]) - fluency.on_topic(words) for word in nexts]
    assert fluency.nearer_topic(words, nexts) == pytest.approx(plain)
