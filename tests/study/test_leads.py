"""The test between two models: its figures, and how often it errs."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from contrasent.study.significance import Crossing, Scores, winners
from contrasent.study.trials import _shares


def leads_of(differences):
    """From (experiments, people, items)."""
    crossing = Crossing(*np.indices(differences.shape[1:]).reshape(2, -1))
    return crossing.leads(differences.reshape(len(differences), -1).astype(float))


def flipped(values):
    return stats.permutation_test(
        (values,), np.mean, permutation_type="samples", n_resamples=2**14, rng=0
    ).pvalue


@pytest.mark.parametrize("seed", range(4))
def test_the_figures_are_those_of_min_f_and_of_scipys_tests(seed):
    rng = np.random.default_rng(seed)
    table = 0.6 + rng.normal(size=(9, 1)) + rng.normal(size=12) + rng.normal(size=(9, 12))
    found, means = leads_of(table[None]), (table.mean(1), table.mean(0))
    f1, f2 = (stats.ttest_1samp(own, 0).statistic ** 2 for own in means)
    degrees = (f1 + f2) ** 2 / (f1**2 / 11 + f2**2 / 8)
    alone = [max(stats.ttest_1samp(own, 0).pvalue, flipped(own)) for own in means]
    assert [*found.p_subjects, *found.p_items] == pytest.approx(alone)
    assert found.p == pytest.approx(max(stats.f.sf(f1 * f2 / (f1 + f2), 1, degrees), *alone))
    error = np.hypot(*map(stats.sem, means))
    assert found.margin == pytest.approx(stats.t.ppf(0.975, degrees) * error)


@pytest.mark.parametrize(("sides", "count"), [(5, 5), (6, 7), (15, 21), (32, 50), (114, 200)])
def test_items_that_side_wholly_with_one_model_get_the_sign_tests_p(sides, count):
    """In each case a t test would name a winner, and the sign test does not."""
    table = np.where(np.arange(count) < sides, 1, -1) * np.ones((1, 30, 1))
    assert leads_of(table).p == pytest.approx(stats.binomtest(sides, count).pvalue, abs=0.01)


@pytest.mark.parametrize(("people", "items"), [(2, 50), (4, 20), (6, 40), (30, 8), (30, 50)])
def test_equally_good_models_seldom_have_a_winner(people, items):
    rng = np.random.default_rng(0)
    for of_people, of_items in product((0, 1, 20), repeat=2):
        leaning = rng.normal(0, of_people, (1000, people, 1))
        leaning = leaning + rng.normal(0, of_items, (1000, 1, items))
        found = leads_of(2 * (rng.random(leaning.shape) < expit(leaning)) - 1)
        assert winners(found.mean[:, None], found.p[:, None], 0.05, 2).sum() <= 60


def test_they_seldom_have_one_where_each_person_has_a_few_of_the_items():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(40), rng.integers(3, 30, 40))
    what = np.unique(rng.zipf(1.3, len(who)) % 100, return_inverse=True)[1]
    effects = rng.normal(size=(1000, 40))[:, who] + rng.normal(size=(1000, 100))[:, what]
    found = Crossing(who, what).leads(effects + rng.normal(size=effects.shape))
    assert 5 <= (found.p < 0.05).sum() <= 60


def test_they_seldom_have_one_where_rare_items_make_up_for_the_rest():
    rng = np.random.default_rng(0)
    effects = rng.gamma(0.5, size=(1000, 1, 50)) - 0.5 + rng.normal(0, 0.3, (1000, 30, 50))
    who, what = np.indices((30, 50)).reshape(2, -1)
    plain, guarded = (
        Crossing(who, what, b).leads(effects.reshape(1000, -1)) for b in (True, False)
    )
    assert (guarded.p < 0.05).sum() <= 60 < (plain.p < 0.05).sum()


def test_people_who_give_up_cost_no_power():
    who, what = np.indices((20, 40)).reshape(2, -1)
    more = np.r_[who, 20, 21, 21], np.r_[what, 0, 0, 1]
    choices = np.where(np.random.default_rng(0).random((500, 803)) < 0.6, 1.0, -1)
    before, after = Crossing(who, what).leads(choices[:, :800]), Crossing(*more).leads(choices)
    assert (after.p < 0.05).mean() > (before.p < 0.05).mean() - 0.01 > 0.95
    scores = Scores(["a"], choices[:1], *(own.tolist() for own in more), [""] * 803)
    assert scores.means() == pytest.approx(after.mean[0])


def test_a_correlations_trials_are_the_jackknifes():
    x, y = np.random.default_rng(0).normal(size=(2, 7, 1))
    without = [stats.pearsonr(*np.delete([x, y], n, 1)[..., 0]).statistic for n in range(7)]
    found = _shares(x, y)
    assert found.mean() == pytest.approx(stats.pearsonr(x[:, 0], y[:, 0]).statistic)
    assert stats.sem(found) == pytest.approx(np.sqrt(6 * np.var(without)))


def test_a_winner_has_rivals_and_beats_them_all():
    # The pairs are (a, b), (a, c) and (b, c). In the second experiment b and c are level.
    p = np.array([[0.01, 0.5, 0.01], [0.01, 0.01, 0.5], [0.04, 0.5, 0.04]])
    found = winners(np.array([[-1.0, 1, 1]] * 3), p, 0.05, 3)
    assert found.tolist() == [[False, True, False], [False] * 3, [False] * 3]
    assert winners(np.empty(0), np.empty(0), 0.05, 1).tolist() == [False]
