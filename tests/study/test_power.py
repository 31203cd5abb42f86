import json
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from contrasent.core.protocols import normalized
from contrasent.study.reports import AnalysisSettings, Simulation
from contrasent.study.significance import Scores
from contrasent.study.simulation import Choices, Cloze, cloze_of, recoveries
from contrasent.study.verdict import analyse
from tests.support.study import item, pair, saved, whole_set


def simulate(preferences, items, **settings):
    settings = Simulation(
        **{"simulations": 1500, "misfit": 0, "choice_noise": 5, "lapse": 0.1, **settings}
    )
    stimuli = Choices(np.array(preferences, dtype=float), settings)
    return list(recoveries(stimuli, "chosen", "ab", [items]))


def test_recovery_is_that_of_the_binomial():
    right = 0.2 / 2 + 0.8 / (1 + np.exp(-1 / 5))
    for found in simulate([[1] * 9, [-1] * 9], 5, people=[3], lapse=0.2):
        assert found.best == pytest.approx(stats.binom.sf(7, 15, right), abs=0.035)


def test_more_choice_noise_makes_choices_nearer_to_guesses():
    found, _ = simulate([[4], [-4]], 1, people=[1], lapse=0, choice_noise=2)
    assert found.best == pytest.approx(1 / (1 + np.exp(-4 / 2)), abs=0.035)


def test_guessers_give_a_winner_no_more_often_than_alpha():
    found = simulate([[9] * 20, [-9] * 20], 20, people=[20], lapse=1)
    assert all(0 < one.wins + one.loses < 0.05 for one in found)
    assert [one.best for one in found] == pytest.approx([0.5, 0.5], abs=0.04)


def test_more_people_do_not_make_up_for_an_items_misfit():
    found, _ = simulate([[5], [-5]], 1, people=[400], misfit=5)
    assert found.best == pytest.approx(stats.norm.cdf(1), abs=0.035)


def test_cloze_answers_are_drawn_from_the_models_own_distribution():
    chances = np.array([[[0.7, 0.2, 0.1], [0.1, 0.1, 0.8]], [[0.1, 0.3, 0.6], [0.5, 0.4, 0.1]]])
    stimuli = Cloze(np.log(chances).astype(np.float32), Simulation(lapse=0.2))
    found = stimuli.scores(1, np.tile([1, 0], 3000), 9, np.random.default_rng(0))
    found = found.reshape(2, -1, 2).mean(1)
    expected = ((0.9 * chances[1] + 0.1 * chances[0]) * np.log(chances)).sum(2)[:, ::-1]
    assert found == pytest.approx(expected, abs=0.02)


def test_the_chosen_set_is_set_against_natural_pairs(cli, tmp_path):
    opposed, agreed = {"a": [-9, -199], "b": [-199, -9]}, {"a": [-9, -19], "b": [-9, -14]}
    items = [pair(n, log_probs=opposed) for n in range(8)]
    items += [pair(n, "control", log_probs=agreed) for n in range(8, 12)]
    path = saved(whole_set(items, "choice"), tmp_path / "set.json")
    done = cli("power", path, "--people=12", "--items=4,8", "--json", "--save", tmp_path / "p.svg")
    found = json.loads(done.out)["recoveries"]
    assert [one["wins"] > 0.9 for one in found[:4]] == [False, True] * 2
    natural = {(r["items"], r["best"], r["wins"], r["extrapolated"]) for r in found[4:]}
    assert natural == {(4, 0.5, 0, False), (8, 0.5, 0, True)}
    assert "natural items" in (tmp_path / "p.svg").read_text()


def test_people_who_answer_as_the_stand_in_does_make_its_likeness_win():
    near, far = np.log(
        np.tile([[[0.7, 0.2, 0.1]], [[0.1, 0.2, 0.7]]], (1, 20, 1)), dtype=np.float32
    )
    stimuli = Cloze(np.array([far, near]), Simulation(people=[12], lapse=0.1), near)
    found = [(one.model, one.wins, one.loses) for one in recoveries(stimuli, "chosen", "ab", [20])]
    assert found == [("a", 0, 1), ("b", 1, 0)]


def test_power_calibrates_the_models_as_analyze_does():
    rng = np.random.default_rng(0)
    true, noise = rng.normal(0, 1.2, (2, 60, 8))
    sharp, vague, people = (normalized(one) for one in (2.5 * true, true + 0.7 * noise, true))
    stimuli = cloze_of(np.array([sharp, vague]), Simulation(people=[30], lapse=0), people)
    assert next(recoveries(stimuli, "chosen", "ab", [60])).wins > 0.9


def test_a_cloze_set_has_its_models_and_its_judge_read_the_prefixes(cli, cohort, tmp_path):
    made = whole_set([item(n, prefix=f"It is {n}") for n in range(12)], "cloze")
    flags = ["--people=30", "--items=12", "--vocabulary-size=30", "--json"]
    for judge, lapse in ((cohort[2], 0.1), (None, 0.55)):
        pool = made.pool.model_copy(update={"models": cohort[:2], "judge": judge})
        path = saved(made.model_copy(update={"pool": pool}), tmp_path / "set.json")
        found = json.loads((done := cli("power", path, *flags)).out)
        assert (found["stand_in"], found["settings"]["lapse"]) == (judge, lapse)
        best = sum(one["best"] for one in found["recoveries"])
        assert best == pytest.approx(1) if judge else best > 1.8
    assert "no natural sentences" in done.err
    for flag in ("--misfit", "--choice-noise"):
        assert f"{flag} has no effect on cloze trials" in cli("power", path, flag, 1).err


@pytest.mark.parametrize("models", ["ab", "abcd"])
def test_power_never_falls_as_people_or_items_are_added(models):
    settings = Simulation(people=[5, 6, 7, 14], choice_noise=5, misfit=5)
    stimuli = Choices(np.random.default_rng(0).normal(0, 20, (len(models), 30)), settings)
    counts = [5, 6, 8, 14, 30, 31]
    found = islice(recoveries(stimuli, "chosen", models, counts), 24)
    wins = np.reshape([one.wins for one in found], (6, 4))
    assert min(np.diff(wins, axis=axis).min() for axis in (0, 1)) > -0.1
    assert (wins[0].max(), wins[:, 0].max(), wins[-1, -1] > 0.8) == (0, 0, True)


def test_power_counts_the_winners_that_analyze_names():
    class Recorded(Choices):
        def scores(self, *arguments):
            experiments.append(super().scores(*arguments))
            return experiments[-1]

    experiments, settings = [], Simulation(people=[9], simulations=40, choice_noise=5, misfit=5)
    stimuli = Recorded(np.random.default_rng(0).normal(0, 15, (3, 20)), settings)
    found = next(recoveries(stimuli, "chosen", "abc", [20]))
    who, what = np.indices((9, 20)).reshape(2, -1).tolist()
    who = list(map(str, who))
    every = (Scores("abc", one.reshape(3, -1), who, what, [""] * 180) for one in experiments)
    named = [analyse(one, "accuracy", AnalysisSettings(resamples=100)).winner for one in every]
    assert 0 < found.wins == named.count("a") / 40 < 1


def test_a_manifests_parts_share_the_items_among_the_people(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    items = [pair(n, log_probs={"a": [-9, -21], "b": [-21, -9]}) for n in range(40)]
    path = saved(whole_set(items, "choice"), tmp_path / "set.json")
    assert cli("export", path, "--to", tmp_path / "out", "--parts=4").status == 0
    whole, shared = (
        json.loads(cli("power", own, "--people=12", "--items=40", "--misfit=0", "--json").out)
        for own in (path, tmp_path / "out/manifest.json")
    )
    assert whole["recoveries"][0]["wins"] > 0.9 > 0.7 > shared["recoveries"][0]["wins"]
