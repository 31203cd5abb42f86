from dataclasses import replace

import numpy as np
import pytest

from contrasent.core.sentence import Edit, Sentence
from contrasent.search.climb import Annealing, Discounted, Greedy
from contrasent.search.state import Scored, SearchState


def accepts(rule, candidate, current, position=0, evaluation=1, rng=None):
    new, old = (Scored(Sentence(("w",) * len(values)), values) for values in (candidate, current))
    state = SearchState(old, old, old, evaluations=evaluation)
    return rule.accepts(replace(new, trail=(Edit("replace", position, "w"),)), state, rng)


def test_a_near_tie_goes_to_the_earlier_sentence():
    assert not accepts(Greedy(), (0.300009,), (0.3,))
    assert accepts(Greedy(), (0.30002,), (0.3,))


def test_discounting_favours_the_positions_nearest_the_edit():
    pair = (0.9, 0.3, 0.05), (0.9, 0.2, 0.2)
    assert accepts(Discounted(0.5), *pair, 1)
    assert not accepts(Discounted(0.9), *pair, 1)
    assert not accepts(Greedy(), *pair, 1)


def test_discounting_judges_a_deleted_last_word():
    assert accepts(Discounted(0.9), (0.2, 0.5), (0.2, 0.5, 0.1), 2)
    assert not accepts(Discounted(0.9), (0.2, 0.5), (0.2, 0.5, 0.8), 2)


@pytest.mark.parametrize(
    ("score", "evaluation", "share"),
    [(0.31, 1, 1), (0.29, 1, np.exp(-1)), (0.29, 2, np.exp(-2)), (0.29, 5000, 0)],
)
def test_annealing_steps_down_by_the_metropolis_rule(score, evaluation, share):
    rule, rng = Annealing(temperature=0.01, cooling=0.5), np.random.default_rng(0)
    found = [accepts(rule, (score,), (0.3,), 0, evaluation, rng) for _ in range(4000)]
    assert np.mean(found) == pytest.approx(share, abs=0.02)
