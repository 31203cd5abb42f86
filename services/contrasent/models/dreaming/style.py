"""SleepTalk's content and style losses (Yue and Samson, section 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.models.dreaming.blocks import Tap


@dataclass(frozen=True)
class StyleGauge:
    """For each tap, the content's states, (pieces, units), and the reference's Gram matrix."""

    taps: Sequence[Tap]
    content: Sequence[torch.Tensor]
    grams: Sequence[torch.Tensor]

    def terms(self, states: Sequence[torch.Tensor], in_place: bool) -> torch.Tensor:
        content = self._content_loss(torch.cat(list(states), -1), in_place)
        style = torch.stack(list(map(_style_loss, states, self.grams))).sum(0)
        return torch.stack([content, style], 1)

    def _content_loss(self, states: torch.Tensor, in_place: bool) -> torch.Tensor:
        """An edit shifts the pieces after it, so a text's are paired with the content's first."""
        content = torch.cat(list(self.content), -1)
        if in_place:
            return (states - content).square().sum((1, 2)) / 2
        costs = torch.cdist(states.detach(), content[None]).square().cpu().numpy()
        paths = map(cheapest_pairing, costs)
        pairs = zip(states, paths, strict=True)
        return torch.stack([(row[i] - content[j]).square().sum() / 2 for row, (i, j) in pairs])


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
