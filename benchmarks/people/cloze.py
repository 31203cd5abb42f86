"""People's cloze answers: the ranking, the rules for choosing trials, and `power`'s forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.special import xlogy

from contrasent.core.files import Values
from contrasent.core.protocols import DEFAULT_JUDGE, LogProbs, normalized
from contrasent.core.vocabulary import DEFAULT_VOCABULARY_SIZE
from contrasent.io.trials import Columns, read_trials
from contrasent.study import simulation, standin
from contrasent.study.cloze import ClozeScores, score_cloze
from contrasent.study.reports import AnalysisSettings, Simulation
from contrasent.study.significance import Crossing, numbered
from contrasent.study.verdict import analyse
from people.kept import KeptLab
from people.needs import Leads, Places
from support import GPT2, ROBERTA, T5, print_table

MODELS = [GPT2, "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-70m"]
MODELS += [ROBERTA, "google-bert/bert-base-uncased", T5]
PAIRS = list(combinations(range(len(MODELS)), 2))
JSD, STAND_IN = "JSD", "stand-in"
SIZES = [(8, 12), (20, 12), (50, 24)]  # items, people
EXPERIMENTS = 200


def jsd(a: LogProbs, b: LogProbs) -> Values:
    p, q = np.exp(a), np.exp(b)
    return np.asarray((p * a + q * b - xlogy(p + q, (p + q) / 2)).sum(1) / 2)


def usual_rules(models: list[LogProbs], judge: LogProbs) -> dict[str, Values]:
    usual = [normalized(own[:, :DEFAULT_VOCABULARY_SIZE]) for own in models]
    expected = standin.expected_scores(judge, models)
    return {
        JSD: np.array([jsd(usual[a], usual[b]) for a, b in PAIRS]),
        STAND_IN: np.array([np.abs(expected[a] - expected[b]) for a, b in PAIRS]),
    }


@dataclass(frozen=True)
class Study:
    made: ClozeScores
    models: list[LogProbs]  # each (items, words)
    judge: LogProbs
    item: Places  # of each trial
    weights: Values  # they sum to 1 for each item

    @classmethod
    def read(cls, path: Path, lab: KeptLab) -> "Study":
        made = score_cloze([t for t in read_trials(path, Columns())[0] if t.answer], MODELS, lab)
        prefixes, item = (
            list(map(str, dict.fromkeys(made.scores.items))),
            numbered(made.scores.items),
        )
        lab.keep()
        *models, judge = (lab.next_words(name, prefixes) for name in [*MODELS, DEFAULT_JUDGE])
        shares = np.ones(len(item)) if made.scores.shares is None else made.scores.shares
        return cls(made, models, judge, item, shares / np.bincount(item, shares)[item])

    def print_ranking(self) -> None:
        found = analyse(
            self.made.scores,
            "log_likelihood",
            AnalysisSettings(),
            calibration=self.made.calibration,
            out_of_vocabulary=self.made.outside,
        )
        print(found.text(), "\n", flush=True)

    def leads(self, more: Mapping[str, Values] = {}) -> Leads:
        values = self.made.scores.values
        means, squares = (
            np.array(
                [
                    np.bincount(self.item, self.weights * (values[a] - values[b]) ** n)
                    for a, b in PAIRS
                ]
            )
            for n in (1, 2)
        )
        rules = usual_rules(self.models, self.judge) | dict(more)
        return Leads("answers", means.astype(np.float64), squares.astype(np.float64), rules)

    def other_rules(self) -> dict[str, Values]:
        """The temperatures are fitted to these answers, which flatters their rule."""
        usual = [own[:, :DEFAULT_VOCABULARY_SIZE] for own in self.models]
        fitted = (np.float32(one.temperature) for one in self.made.calibration)
        ways = {
            "JSD, the rest as one word": map(standin.with_rest, usual),
            "JSD, calibrated": (normalized(own / t) for own, t in zip(usual, fitted, strict=True)),
            "JSD, 20,000 words": map(normalized, self.models),
        }
        read = ((name, list(way)) for name, way in ways.items())
        return {name: np.array([jsd(own[a], own[b]) for a, b in PAIRS]) for name, own in read}

    def print_power(self, leads: Leads) -> float:
        """How often the pair's true winner is named. It gives the largest error of a mean."""
        rng, count, rows, errors = np.random.default_rng(0), len(self.judge), [], []
        order = np.argsort(self.item, kind="stable")
        ladder, values = np.cumsum(self.weights[order]), self.made.scores.values[:, order]
        tops = np.argsort(-leads.rules[STAND_IN])[:, : count // 10]
        for kind, chosen in (
            ("chosen", tops),
            ("natural", [rng.permutation(count)[:200] for _ in PAIRS]),
        ):
            shares = np.zeros((3, len(SIZES), len(PAIRS)))
            for n, (pair, places) in enumerate(zip(PAIRS, chosen, strict=True)):
                best, other = pair if leads.means[n].mean() > 0 else pair[::-1]
                own = np.array([normalized(self.models[m][places]) for m in (best, other)])
                for size, (items, people) in enumerate(SIZES):
                    drawn = np.array([rng.permutation(places)[:items] for _ in range(EXPERIMENTS)])
                    given = np.searchsorted(
                        ladder,
                        drawn[:, None] + rng.uniform(1e-6, 1 - 1e-6, (EXPERIMENTS, people, items)),
                    )
                    shares[0, size, n] = wins(
                        values[best, given] - values[other, given], bounded=False
                    )
                    for way, source in ((1, [normalized(self.judge[places])]), (2, [])):
                        settings = simulation.with_lapse(Simulation(people=[people]), not source)
                        shares[way, size, n] = forecast(
                            simulation.cloze_of(own, settings, *source), items
                        )
            rows += power_rows(kind, shares)
            errors.append(np.abs((shares[1] - shares[0]).mean(1)).max())
        print_table([*POWER, "no judge", "its error"], rows)
        return float(max(errors))


POWER = ["items", "size", "real", "power", "a pair's mean error"]


def wins(leads: Values, bounded: bool) -> float:
    """From (experiments, people, items)."""
    people, items = np.indices(leads.shape[1:]).reshape(2, -1)
    found = Crossing(people, items, bounded).leads(leads.reshape(len(leads), -1))
    return float(((found.p < 0.05) & (found.mean > 0)).mean())


def forecast(stimuli: simulation.Choices | simulation.Cloze, items: int) -> float:
    """For the first of two models."""
    return next(simulation.recoveries(stimuli, "chosen", "ab", [items])).wins


def power_rows(kind: str, shares: Values) -> list[list[str]]:
    """From (the real and then each forecast, sizes, pairs)."""
    rows = []
    for (items, people), (real, *others) in zip(SIZES, shares.transpose(1, 0, 2), strict=True):
        cells = (x for own in others for x in (own.mean(), np.abs(own - real).mean()))
        rows.append([kind, f"{items} by {people}", *(f"{x:.0%}" for x in (real.mean(), *cells))])
    return rows
