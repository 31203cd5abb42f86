import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.special import log_softmax
from scipy.stats import entropy

from contrasent.core.sentence import Sentence
from contrasent.search.acceptance import Discounted, Greedy
from contrasent.search.objective import Controversy, Scored


def distributions(seed, models):
    logits = 4 * np.random.default_rng(seed).normal(size=(models, 40))
    return log_softmax(logits, axis=-1).astype(np.float32)


def scored(*positions):
    return Scored(Sentence(("w",) * len(positions)), positions)


@given(st.integers(0, 1000))
def test_two_models_give_scipys_divergence(seed):
    log_probs = distributions(seed, 2)
    expected = jensenshannon(*np.exp(log_probs.astype(float))) ** 2
    assert Controversy().divergence(log_probs) == pytest.approx(expected, abs=1e-9)


@given(st.integers(0, 1000), st.lists(st.floats(0.1, 10), min_size=2, max_size=5))
def test_weights_give_the_mean_kl_divergence_from_the_mixture(seed, weights):
    log_probs = distributions(seed, len(weights))
    probs, shares = np.exp(log_probs.astype(float)), np.array(weights) / sum(weights)
    expected = sum(
        share * entropy(p, shares @ probs) for share, p in zip(shares, probs, strict=True)
    )
    assert Controversy(weights).divergence(log_probs) == pytest.approx(expected, abs=1e-6)


def test_the_divergence_runs_from_zero_to_the_log_of_the_number_of_models():
    certain = np.where(np.eye(3), 0, -np.inf).astype(np.float32)
    assert Controversy().divergence(certain) == pytest.approx(np.log(3))
    assert Controversy().divergence(certain[[0, 0, 0]]) == 0


def test_a_near_tie_goes_to_the_earlier_sentence():
    assert not Greedy().accepts(scored(0.300009), scored(0.3), 0)
    assert Greedy().accepts(scored(0.30002), scored(0.3), 0)


def test_discounting_favours_the_positions_nearest_the_edit():
    current, candidate = scored(0.9, 0.2, 0.2), scored(0.9, 0.3, 0.05)
    assert Discounted(0.5).accepts(candidate, current, 1)
    assert not Discounted(0.9).accepts(candidate, current, 1)
    assert not Greedy().accepts(candidate, current, 1)


def test_discounting_judges_a_deleted_last_word():
    assert Discounted(0.9).accepts(scored(0.2, 0.5), scored(0.2, 0.5, 0.1), 2)
    assert not Discounted(0.9).accepts(scored(0.2, 0.5), scored(0.2, 0.5, 0.8), 2)
