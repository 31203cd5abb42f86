"""Each objective's scores, through whole jobs, against SciPy."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cosine, jensenshannon
from scipy.stats import entropy

from contrasent.core.errors import InputError
from contrasent.core.limits import NEAR_TIE
from contrasent.core.protocols import Blank
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.search.asking import Models, answers_to, ask_screened
from contrasent.search.divergence import ask_divergences
from contrasent.search.objectives import JensenShannon
from contrasent.search.part import Context
from contrasent.tasks.score import ScoreSpec
from tests.support.fakes import (
    SEEDS,
    HashModel,
    hash_models,
    in_process,
    map_for,
    spec_for,
    sweep_for,
    with_maps,
)

TEXT = "The dog saw the cat."
EXACTLY = {"vocabulary_size": 12, "tolerance": 0}
WEIGHTS = st.lists(st.floats(0.1, 10), min_size=2, max_size=4)


def score(names, files=(), models=None, **fields):
    spec = ScoreSpec(sentences=[TEXT], models=list(names), **EXACTLY, **fields)
    return in_process(spec, models, files).results[0]


def distributions(names):
    """(prefixes, models, words)."""
    prefixes = Sentence.parse(TEXT).prefixes()
    by_model = [HashModel(name).next_word(prefixes, most_frequent(12)) for name in names]
    return np.exp(np.stack(by_model, 1).astype(float))


def predicted(fitted, text=TEXT):
    (states,) = HashModel(fitted.model).hidden_states([Sentence.parse(text)], [fitted.layer], "")[0]
    return (states - fitted.centre) @ fitted.weights + fitted.means


def test_two_models_give_scipys_divergence():
    expected = [jensenshannon(*pair) ** 2 for pair in distributions("ab")]
    assert score("ab").positions == pytest.approx(expected, abs=1e-7)


@settings(max_examples=20)
@given(WEIGHTS)
def test_weights_give_the_mean_kl_divergence_from_the_mixture(weights):
    names, shares = "abcj"[: len(weights)], np.array(weights) / sum(weights)
    expected = [shares @ [entropy(p, shares @ ps) for p in ps] for ps in distributions(names)]
    assert score(names, weights=weights).positions == pytest.approx(expected, abs=1e-6)


def test_the_divergence_runs_from_zero_to_the_log_of_the_number_of_models():
    objective = JensenShannon(Context(Sentence(("w",)), "xyz", [1 / 3] * 3))
    assert objective.at_prefix(np.eye(3)) == pytest.approx(np.log(3))
    assert objective.at_prefix(np.eye(3)[[0, 0, 0]]) == 0


@settings(max_examples=20)
@given(WEIGHTS)
def test_the_cosine_objective_is_the_mean_over_pairs(weights):
    names = "abcj"[: len(weights)]
    shares = [a * b for a, b in combinations(weights, 2)]
    expected = [
        np.average([cosine(*pair) for pair in combinations(ps, 2)], weights=shares)
        for ps in distributions(names)
    ]
    found = score(names, objective="cosine", weights=weights)
    assert found.positions == pytest.approx(expected, abs=1e-6)


def test_the_peak_has_each_models_top_words_at_the_highest_position():
    found = score("abc")
    assert found.peak.position == np.argmax(found.positions)
    words = most_frequent(12).words
    for row, expected in zip(
        found.peak.probabilities, distributions("abc")[found.peak.position], strict=True
    ):
        assert {words[i] for i in np.argsort(-expected)[:5]} <= set(found.peak.words)
        assert row == pytest.approx([expected[words.index(w)] for w in found.peak.words], abs=1e-6)


def test_brain_distances_pair_responses_by_name():
    a, b = map_for("a"), map_for("b", ("both", "left", "right"), layer=2)
    field, files = with_maps(a, b)
    x, y = predicted(a), predicted(b)[[1, 2, 0]]
    found = score("ab", files, objective="brain", **field)
    assert found.score == pytest.approx(cosine(x - a.means, y - b.means[[1, 2, 0]]), abs=1e-5)
    assert (found.positions, found.peak) == ([], None)
    rms = score("ab", files, objective="brain-rms", **field).score
    assert rms == pytest.approx(np.sqrt(np.mean((x - y) ** 2)), abs=1e-5)


@pytest.mark.parametrize(("objective", "sign"), [("drive", 1), ("suppress", -1)])
def test_a_search_drives_or_suppresses_one_models_response(objective, sign):
    fitted = map_for("a")
    field, files = with_maps(fitted)
    settings = {"objective": objective, "response": "right", "preset": "thesis", **field}
    (result,) = in_process(spec_for(TEXT, models=["a"], **settings), files=files).results
    before, after = predicted(fitted)[1], predicted(fitted, result.sentence)[1]
    assert (result.initial_score, result.score) == pytest.approx((sign * before, sign * after))
    assert sign * (after - before) > 1


@pytest.mark.parametrize(
    ("responses", "fields", "cause"),
    [
        (("xy", "xz"), {"objective": "brain"}, "fit them to the same responses"),
        (("x", "x"), {"objective": "brain"}, "choose the objective brain-rms"),
        (("xy", "xz"), {"objective": "drive", "response": "y"}, "b predicts no 'y'; choose from x"),
        (("x", "x"), {"objective": "drive"}, "name the `response`"),
        (("x", "x"), {}, "maps need the objective"),
    ],
)
def test_maps_must_suit_the_objective(responses, fields, cause):
    field, files = with_maps(*map(map_for, "ab", responses))
    with pytest.raises(InputError, match=cause):
        score("ab", files, **field, **fields)


def test_a_map_is_refused_for_other_weights():
    field, files = with_maps(map_for("a"), map_for("b"))
    with pytest.raises(InputError, match="no map was fitted on a at revision 2"):
        score("ab", files, hash_models(revision="2"), objective="brain", **field)


class Narrow(HashModel):
    """Only a part of its probability is on the vocabulary."""

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        coverage = [[self._rng(f"{prefix} _ cover").uniform(0.3, 0.6)] for prefix in prefixes]
        return super().next_word(prefixes, vocabulary, tolerance) + np.log(coverage)


def best_cut(text, models):
    """Its value and its place, by the definition."""
    cuts = [(0, None)]
    for place, prefix in list(enumerate(Sentence.parse(text).prefixes()))[2:-1]:
        a, b = (np.exp(m.next_word([prefix], most_frequent(12))[0]) for m in models)
        chances = [m.complete([Blank(prefix, ())], [1])[0].word_next for m in models]
        if min(chances) >= 0.9 and prefix[-1] != ",":
            cuts.append((jensenshannon([*a, 1 - a.sum()], [*b, 1 - b.sum()]) ** 2, place))
    return max(cuts)


def test_cloze_scores_the_best_cut_that_asks_for_a_word():
    models = {name: Narrow(name) for name in "abj"}
    texts = [*SEEDS, "Too few words.", "One, two, three, four, five."]
    scoring = ScoreSpec(sentences=texts, models=["a", "b"], objective="cloze", **EXACTLY)
    searched = in_process(sweep_for(*SEEDS[:3], objective="cloze", **EXACTLY), models).results
    for result in [*in_process(scoring, models).results, *searched]:
        value, place = best_cut(result.sentence, [models["a"], models["b"]])
        assert result.score == pytest.approx(value, abs=1e-6)
        assert (result.peak and result.peak.position) == place
    assert all(result.score > result.initial_score for result in searched)


class Faint(Narrow):
    """Its probabilities are too small for float32."""

    def next_word(self, prefixes, vocabulary, tolerance=0, normalize=True):
        return (super().next_word(prefixes, vocabulary, tolerance) - 200).astype(np.float32)


@pytest.mark.parametrize("size", [2, 3000, 40_000])
def test_screened_divergences_equal_the_plain_ones_in_any_batch(size):
    models = Models([HashModel("a"), Narrow("b"), Faint("c")], most_frequent(size))
    prefixes, weights = Sentence.parse(" ".join(SEEDS[:2])).prefixes(), (0.2, 0.3, 0.5)

    def answers(asking):
        asked, items = next(asking)
        return answers_to(asked, [items], models)[0]

    found = answers(ask_divergences(prefixes, 0.1, weights))
    assert found == [answers(ask_divergences([one], 0.1, weights))[0] for one in prefixes]
    plain = JensenShannon(Context(Sentence(("w",)), weights=weights))
    for (value, shares), (rows, own) in zip(
        found, answers(ask_screened(prefixes, 0.1)), strict=True
    ):
        assert value == pytest.approx(plain.at_prefix(rows), abs=NEAR_TIE / 2)
        assert shares == pytest.approx(own, rel=1e-5, abs=0)
