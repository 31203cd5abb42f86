"""What a neuron or a style reads in a network, and the terms that this gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.dreaming import Neuron, Style
from contrasent.core.errors import InputError
from contrasent.models.devices import Room, Turns, fitted
from contrasent.models.passes import Blocks, Passes, Tap
from contrasent.models.rows import equal_batches, padded, unpadded
from contrasent.models.speller import Pieces

_LONGEST_PASSAGE = 510  # pieces. A longer one is read in equal parts


class NeuronGauge:
    def __init__(self, neuron: Neuron, blocks: Blocks) -> None:
        tap, name = blocks.tap(neuron.layer, neuron.site), blocks.name
        units, first = tap.units, 0
        where = f"the {'MLP' if neuron.site == 'mlp' else 'output'} of layer {neuron.layer}"
        if neuron.head is not None:
            if not 0 <= neuron.head < blocks.heads:
                raise InputError(
                    f"{name} has no attention head {neuron.head}; "
                    f"choose from 0 to {blocks.heads - 1}"
                )
            units //= blocks.heads
            first, where = neuron.head * units, f"head {neuron.head}"
        if not 0 <= (unit := neuron.unit) < units:
            raise InputError(f"{name} has no unit {unit} in {where}; choose from 0 to {units - 1}")
        self.taps = [tap]
        self.column = first + unit
        self.position = neuron.position

    def terms(self, states: Sequence[torch.Tensor], in_place: bool) -> torch.Tensor:
        values = states[0][:, :, self.column]  # (rows, pieces)
        return (values.mean(1) if self.position is None else values[:, self.position])[:, None]


@dataclass(frozen=True)
class StyleGauge:
    """SleepTalk's content and style losses (Yue and Samson, section 3.4)."""

    taps: Sequence[Tap]
    content: torch.Tensor  # its states: (pieces, all the taps' units)
    grams: Sequence[torch.Tensor]  # the reference's, for each tap

    def terms(self, states: Sequence[torch.Tensor], in_place: bool) -> torch.Tensor:
        """(rows, terms). `in_place` says that each piece stands for the content's in its place."""
        content = self._content_loss(torch.cat(list(states), -1), in_place)
        style = torch.stack(list(map(_style_loss, states, self.grams))).sum(0)
        return torch.stack([content, style], 1)

    def _content_loss(self, states: torch.Tensor, in_place: bool) -> torch.Tensor:
        """An edit shifts the pieces after it, so a text's are paired with the content's first."""
        content = self.content
        if in_place:
            return (states - content).square().sum((1, 2)) / 2
        costs = torch.cdist(states.detach(), content[None]).square().cpu().numpy()
        ours, theirs = zip(*map(cheapest_pairing, costs), strict=True)
        places = np.stack([padded(ours), padded(theirs), unpadded(ours)])  # (3, rows, pairs)
        i, j, is_pair = torch.from_numpy(places).to(states.device)
        rows = torch.arange(len(states), device=states.device)[:, None]
        return torch.sum((states[rows, i] - content[j]).square().sum(2) * is_pair, 1) / 2


Gauge = NeuronGauge | StyleGauge


class Reference:
    """A long style takes minutes, so it is read a batch a turn. Callers share the work."""

    def __init__(self, passes: Passes, style: Style, taps: Sequence[Tap]) -> None:
        self._taps = taps
        self._passes = passes
        longest = min(_LONGEST_PASSAGE, passes.most_pieces)
        passages = passes.readout.speller.starts(style.passages)
        rows = [part for passage in passages for part in _cut(passage, longest)]
        if not rows:
            raise InputError("the model reads no pieces in the style reference; give it some words")
        self._count = sum(map(len, rows))
        batches = equal_batches(rows, passes.readout.batch_pieces)
        self._unread = [[rows[n] for n in batch] for batch in batches]
        self._grams: list[torch.Tensor] = []
        self._room = Room()

    @torch.no_grad()
    def grams(self, turns: Turns) -> list[torch.Tensor]:
        """For each tap, the mean over all the pieces of h hᵀ: (units, units)."""
        while self._unread:
            with turns.take():
                if self._unread:
                    read = fitted(self._shares, self._unread[-1:], self._room, len)
                    parts = [shares for _, shares in read]
                    terms = zip(*parts, *filter(None, [self._grams]), strict=True)
                    self._grams = [torch.stack(of_tap).sum(0) for of_tap in terms]
                    self._unread.pop()
        return self._grams

    def _shares(self, rows: Sequence[Pieces]) -> list[torch.Tensor]:
        states = (found.flatten(0, 1) for found in self._passes.read(rows, self._taps))
        return [one.T @ one / self._count for one in states]


def _cut(row: Pieces, longest: int) -> list[Pieces]:
    parts = -(-len(row) // longest)
    return [row[n * len(row) // parts : (n + 1) * len(row) // parts] for n in range(parts)]


def _style_loss(states: torch.Tensor, gram: torch.Tensor) -> torch.Tensor:
    """Half of |HᵀH / n - gram|², multiplied out so that no row needs a (units, units) matrix."""
    count = states.shape[1]
    own = (states @ states.mT).square().sum((1, 2)) / count**2
    shared = ((states @ gram) * states).sum((1, 2)) / count
    return (own - 2 * shared + gram.square().sum()).clamp_min(0) / 2


def cheapest_pairing(costs: NDArray[np.float32]) -> tuple[list[int], list[int]]:
    """Dynamic time warping: the rows and columns of pairs that keep both orders, and miss none."""
    totals = [[0.0] + [np.inf] * costs.shape[1]]
    for row in costs.tolist():
        above, sums = totals[-1], [np.inf]
        for j, cost in enumerate(row):
            sums.append(cost + min(above[j], above[j + 1], sums[j]))
        totals.append(sums)
    path = [costs.shape]
    while path[-1] != (1, 1):
        i, j = path[-1]
        earlier = [(a, b) for a, b in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if a and b]
        path.append(min(earlier, key=lambda place: totals[place[0]][place[1]]))
    return [i - 1 for i, _ in reversed(path)], [j - 1 for _, j in reversed(path)]
