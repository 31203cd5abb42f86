"""`power`'s defaults for choices, from Golan et al.'s people, and its forecast of their data."""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from contrasent.core.files import Values
from contrasent.io.trials import read_trials
from contrasent.study import simulation
from contrasent.study.reports import Simulation
from contrasent.study.significance import numbered
from contrasent.study.trials import agreement
from golan import COLUMNS
from people.cloze import EXPERIMENTS, POWER, SIZES, forecast, power_rows, wins
from support import print_table

CHAINS = ("bert", "electra", "roberta")


def fitted(preferences: Values, choices: Values) -> Values:
    """The likeliest lapse, choice noise and misfit. `choices` is (people, items), of 1 and -1."""
    shifts, weights = np.polynomial.hermite_e.hermegauss(61)
    firsts, seconds = ((choices == side).sum(0)[:, None] for side in (1, -1))

    def loss(values: Values) -> float:
        lapse, noise, misfit = values
        chance = lapse / 2 + (1 - lapse) * expit((preferences[:, None] + misfit * shifts) / noise)
        return -float(
            logsumexp(firsts * np.log(chance) + seconds * np.log1p(-chance), 1, weights).sum()
        )

    return np.asarray(minimize(loss, [0.1, 10, 10], bounds=[(0.001, 0.9), (1, 99), (1, 99)]).x)


def print_power(path: Path) -> float:
    """Of each chain against its pseudo-log-likelihood. It gives the largest error of a mean."""
    trials, rng = read_trials(path, COLUMNS)[0], np.random.default_rng(0)
    who, item = (
        numbered([t.subject for t in trials]),
        numbered([frozenset(t.shown) for t in trials]),
    )
    sides = np.array([1 if t.shown[0] < t.shown[1] else -1 for t in trials])
    choices = np.zeros((who.max() + 1, item.max() + 1))
    choices[who, item] = sides * [1 if t.answer == "1" else -1 for t in trials]
    shares, fits = np.zeros((2, len(SIZES), len(CHAINS))), []
    for n, chain in enumerate(CHAINS):
        both = np.zeros((2, choices.shape[1]))
        both[:, item] = sides * [
            [t.log_probs[m][0] - t.log_probs[m][1] for t in trials] for m in (chain, f"{chain}_pll")
        ]
        fits.append([chain, *(f"{value:.2f}" for value in fitted(both[0], choices))])
        leads = agreement(both[0], choices) - agreement(both[1], choices)
        for size, (items, people) in enumerate(SIZES):
            drawn = [
                rng.permutation(rng.permutation(leads)[:people], axis=1)[:, :items]
                for _ in range(EXPERIMENTS)
            ]
            stimuli = simulation.Choices(
                both, simulation.with_lapse(Simulation(people=[people]), False)
            )
            shares[:, size, n] = wins(np.array(drawn), bounded=True), forecast(stimuli, items)
    print_table(["chain", "lapse", "choice noise", "misfit"], fits)
    print_table(POWER, power_rows("choices", shares))
    return float(np.abs((shares[1] - shares[0]).mean(1)).max())
