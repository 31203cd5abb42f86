import json

import numpy as np
import pytest
from scipy import stats

from contrasent.schemas.analysis import Simulation
from contrasent.study.analysis.power import Choices, Cloze, recoveries
from tests.support.study import item, pair, saved, whole_set


def simulate(preferences, items, **settings):
    settings = Simulation(**{"simulations": 1500, "misfit": 0, **settings})
    stimuli = Choices(np.array(preferences, dtype=float), settings)
    return list(recoveries(stimuli, "chosen", "ab", [items], settings))


def test_recovery_is_that_of_the_binomial():
    right = 0.2 / 2 + 0.8 / (1 + np.exp(-1 / 5))
    for found in simulate([[1] * 9, [-1] * 9], 5, people=[3], lapse=0.2):
        assert found.best == pytest.approx(stats.binom.sf(7, 15, right), abs=0.035)


def test_guessers_give_a_winner_no_more_often_than_alpha():
    found = simulate([[9] * 20, [-9] * 20], 20, people=[20], lapse=1)
    assert all(0.025 < one.wins + one.loses < 0.065 for one in found)
    assert [one.best for one in found] == pytest.approx([0.5, 0.5], abs=0.04)


def test_more_people_do_not_make_up_for_an_items_misfit():
    found, _ = simulate([[5], [-5]], 1, people=[400], misfit=5)
    assert found.best == pytest.approx(stats.norm.cdf(1), abs=0.035)


def test_cloze_answers_are_drawn_from_the_models_own_distribution():
    chances = np.array([[[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]], [[0.1, 0.3, 0.6], [0.5, 0.4, 0.1]]])
    stimuli = Cloze(np.log(chances).astype(np.float32), Simulation(lapse=0.2))
    found = stimuli.scores(1, np.array([1, 0]), 20_000, np.random.default_rng(0)).mean(1)
    expected = ((0.9 * chances[1] + 0.1 * chances[0]) * np.log(chances)).sum(2)[:, ::-1]
    assert found == pytest.approx(expected, abs=0.02)


def test_the_chosen_set_is_set_against_natural_pairs(cli, tmp_path):
    opposed, agreed = {"a": [-9, -19], "b": [-19, -9]}, {"a": [-9, -19], "b": [-9, -14]}
    items = [pair(n, log_probs=opposed) for n in range(8)]
    items += [pair(n, "control", log_probs=agreed) for n in range(8, 12)]
    path = saved(whole_set(items, "choice"), tmp_path / "set.json")
    done = cli("power", path, "--people=12", "--items=4,8", "--json", "--save", tmp_path / "p.svg")
    found = json.loads(done.out)["recoveries"]
    assert (
        min(one["wins"] for one in found if (one["stimuli"], one["items"]) == ("chosen", 8)) > 0.95
    )
    natural = {(r["items"], r["best"], r["wins"], r["extrapolated"]) for r in found[4:]}
    assert natural == {(4, 0.5, 0, False), (8, 0.5, 0, True)}
    assert "natural items" in (tmp_path / "p.svg").read_text()


def test_a_cloze_set_has_its_models_read_the_prefixes(cli, cohort, tmp_path):
    made = whole_set([item(n, prefix=f"It is {n}") for n in range(4)], "cloze")
    made = made.model_copy(update={"pool": made.pool.model_copy(update={"models": cohort[:2]})})
    path = saved(made, tmp_path / "set.json")
    done = cli("power", path, "--people=30", "--items=4", "--vocabulary-size=30")
    assert done.out.splitlines()[2].split() == ["4", "30", "100%", "100%", "0%"]
    assert "no natural sentences" in done.err
    assert "--misfit has no effect on cloze trials" in cli("power", path, "--misfit=1").err


def test_six_people_can_give_a_winner_among_three_models_as_they_can_in_analyze():
    settings = Simulation(people=[6], simulations=20, temperature=0.1, lapse=0, misfit=0)
    stimuli = Choices(np.array([[9.0] * 8, [9] * 4 + [-9] * 4, [-9] * 8]), settings)
    assert next(recoveries(stimuli, "chosen", "abc", [8], settings)).wins == 1
