"""How many observations it takes to find the better of two models, by the items' controversy."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import stats

from contrasent.core.files import Values
from contrasent.study.canvas import GREY, colour, render, with_legend
from support import print_table

Places = NDArray[np.intp]

_EDGES = (0, 20, 40, 60, 80, 90, 100)  # percentiles
_FACTOR = float(stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2
_RESAMPLES, _NEVER = 400, 1e9


@dataclass(frozen=True)
class Leads:
    """`means` and `squares` are (pairs, items), of one observation's lead. So are the rules."""

    noun: str
    means: Values
    squares: Values
    rules: Mapping[str, Values]

    def needed(self, places: Places) -> Values:
        """For 80% power at 5%, each from a fresh item. None will do if the wrong model leads."""
        mean, square = (
            np.take_along_axis(v, places, 1).mean(1) for v in (self.means, self.squares)
        )
        is_right = mean * self.means.mean(1) > 0
        return np.where(is_right, _FACTOR * (square - mean**2) / mean**2, _NEVER)

    def band(self, rule: str, low: int, high: int, items: Places | None = None) -> Values:
        """For each pair, in this band of percentiles."""
        items = np.arange(self.means.shape[1]) if items is None else items
        order = items[np.argsort(self.rules[rule][:, items], axis=1)]
        return self.needed(order[:, -(-low * len(items) // 100) : -(-high * len(items) // 100)])

    def gains(self, rule: str, items: Places | None = None) -> Values:
        top = self.band(rule, 90, 100, items)
        return np.where(top < _NEVER, self.band(rule, 0, 100, items) / top, 0)

    def resamples(self) -> list[Places]:
        count = self.means.shape[1]
        return list(np.random.default_rng(0).integers(count, size=(_RESAMPLES, count)))


def print_gains(leads: Leads) -> None:
    rows = []
    for rule in leads.rules:
        gains = leads.gains(rule)
        medians = [np.median(leads.gains(rule, items)) for items in leads.resamples()]
        low, high = np.percentile(medians, [2.5, 97.5])
        needs = (f"{np.median(leads.band(rule, start, 100)):.0f}" for start in (0, 90))
        gain = f"{np.median(gains):.1f} ({low:.1f} to {high:.1f})"
        rows.append([rule, *needs, gain, f"{(gains > 0).sum()} of {len(gains)}"])
    print_table(["rule", "all items", "top tenth", "gain", "same winner"], rows)


def draw(panels: Mapping[str, Leads], rules: list[str], path: Path) -> None:
    def figure() -> Figure:
        made, bands = Figure((3.3 * len(panels) + 0.6, 3.9)), list(pairwise(_EDGES))
        for axes, (name, leads) in zip(made.subplots(1, len(panels)), panels.items(), strict=True):
            for n, rule in enumerate(rules):
                middles = np.mean(bands, 1) + 2 * n - 1
                own = [np.median(leads.band(rule, *band)) for band in bands]
                drawn = [
                    [np.median(leads.band(rule, *b, items)) for b in bands]
                    for items in leads.resamples()
                ]
                axes.vlines(middles, *np.percentile(drawn, [2.5, 97.5], axis=0), color=colour(n))
                axes.plot(middles, own, "o-", color=colour(n), markersize=4, label=rule)
            usual = float(np.median(leads.band(rules[0], 0, 100)))
            axes.axhline(usual, color=GREY, linestyle=":", label="all items")
            axes.set(title=name, xlabel="percentile of controversy", ylabel=f"{leads.noun} needed")
            axes.set(yscale="log", ylim=(usual / 12, usual * 30), xlim=(0, 100))
            axes.yaxis.set_major_formatter("{x:,.0f}")
        return with_legend(made, *axes.get_legend_handles_labels())

    path.write_bytes(render(figure, "png")[0])
