"""The figure of a set's balance: how its groups compare on all that they were matched on."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from contrasent.core.columns import CONTROL
from contrasent.study.canvas import GREY, colour, with_legend
from contrasent.study.criteria import Criterion, criteria_of
from contrasent.study.documents import Item, StimulusSet
from contrasent.study.matching import features_of

_UNITS = {"length": "words", "frequency": "mean Zipf value", "fluency": "loss (nats a word)"}
_ACROSS = 3
_MOST_LEVELS = 20  # that an axis names


def draw_balance(chosen: StimulusSet) -> Figure:
    """A panel for each feature and matched column."""
    items, groups = [*chosen.items, *chosen.controls], [group.group for group in chosen.groups]
    # The pool tells a column's kind, which its few chosen values may not.
    matched = {one.name: one for one in criteria_of(chosen.pool.candidates, chosen.settings)}
    features = {item.id: features_of(item) for item in items}
    panels: dict[str, Criterion] = {
        name: Criterion(name, {key: own[name] for key, own in features.items()}, 0, name)
        for name in features[items[0].id]
    }
    shown = list({**panels, **matched}.values())
    across = 2 if len(shown) == 4 else min(_ACROSS, len(shown))
    down = math.ceil(len(shown) / across)
    figure = Figure((across * max(3.2, 0.9 + 0.6 * len(groups)), 0.5 + 3.2 * down))
    for number, criterion in enumerate(shown, 1):
        axes = figure.add_subplot(down, across, number)
        _draw_panel(axes, criterion, items, groups)
        rule = "equal" if criterion.levels else f"within {criterion.tolerance:g}"
        title = f"{criterion.name}: {rule}" if criterion.name in matched else criterion.name
        axes.set(title=fill(title, 32), ylabel=_UNITS.get(criterion.name))
    handles: list[Line2D | str] = [_colour(name, groups) for name in groups]
    both = zip(_ticks(groups), groups, strict=True)
    labels = [fill(name if name == CONTROL else f"{tick}: {name}", 70) for tick, name in both]
    marks = {"mean": Line2D([], [], color="black", linewidth=2)}
    marks |= {"matched items": Line2D([], [], color=GREY, linewidth=0.8)} if matched else {}
    return with_legend(figure, [*handles, *marks.values()], [*labels, *marks])


def _draw_panel(axes: Axes, shown: Criterion, items: Sequence[Item], groups: list[str]) -> None:
    # A row's items have one offset, so that a level line means equal values.
    keys = dict.fromkeys(item.match or item.id for item in items)
    offsets = dict(zip(keys, np.random.default_rng(0).uniform(-1, 1, (len(keys), 2)), strict=True))
    spread = np.array([0.2, 0.25 if shown.levels else 0])
    points = {
        item.id: spread * offsets[item.match or item.id]
        + (groups.index(item.group), shown.values[item.id])
        for item in items
    }
    faint = float(np.clip(30 / len(keys), 0.25, 0.8))
    axes.add_collection(LineCollection(_links(items, points), color=GREY, lw=0.6, alpha=faint))
    for place, group in enumerate(groups):
        x, y = np.transpose([points[item.id] for item in items if item.group == group])
        axes.plot(x, y, "o", color=_colour(group, groups), markersize=4, mew=0, alpha=0.7)
        if not shown.levels:
            axes.plot([place - 0.3, place + 0.3], [fmean(y)] * 2, color="black", linewidth=2)
    axes.set_xticks(range(len(groups)), _ticks(groups))
    axes.set_xlim(-0.5, len(groups) - 0.5)
    if shown.levels:
        used = sorted({int(shown.values[item.id]) for item in items})
        used = used[:: math.ceil(len(used) / _MOST_LEVELS)]
        axes.set_yticks(used, [fill(shown.levels[n], 18, max_lines=2) for n in used])


def _links(items: Sequence[Item], points: Mapping[str, np.ndarray]) -> list[list[np.ndarray]]:
    """From each item of a row to the next group's, and from the last to each of its controls."""
    rows = defaultdict(list)
    for item in items:
        if item.match:
            rows[item.match].append(item)
    links = []
    for row in rows.values():
        own = [points[item.id] for item in row if item.group != CONTROL]
        links += list(map(list, pairwise(own)))
        links += [[own[-1], points[item.id]] for item in row if item.group == CONTROL]
    return links


def _ticks(groups: list[str]) -> list[str]:
    """Their names are too long for an axis, and stand in the legend."""
    count = sum(name != CONTROL for name in groups)
    return [*(map(str, range(1, count + 1)) if count > 1 else ["items"]), *groups[count:]]


def _colour(group: str, groups: list[str]) -> str:
    return "#555555" if group == CONTROL else colour(groups.index(group))
