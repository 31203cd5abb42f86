"""A network, as the `Dreamer` that `dream`, `restyle` and `excite` ask."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from contrasent.core.dreaming import Aim, Neuron, Offer, Stride, Waypoint
from contrasent.core.errors import InputError, ModelError, TooLongError, TooShortError
from contrasent.models.dreaming.ascent import Ascent, gradient
from contrasent.models.dreaming.blocks import Blocks
from contrasent.models.dreaming.gauges import Gauge, Gauges
from contrasent.models.dreaming.passes import Passes
from contrasent.models.memory import in_order
from contrasent.models.readouts.base import Readout
from contrasent.models.speller import Pieces
from contrasent.models.turns import Turns


class NetworkDreamer:
    def __init__(self, name: str, readout: Readout, turns: Turns) -> None:
        self._name = name
        self._readout = readout
        self._turns = turns
        self._passes = Passes(readout)
        self._gauges = Gauges(Blocks(name, readout), self._passes, turns)
        self._ascent = Ascent(self._passes, readout.speller, turns)

    def check(self, aims: Sequence[Aim], texts: Sequence[str], decodes: bool) -> None:
        if decodes and (family := self._readout.family) != "masked":
            raise InputError(
                f"{self._name} is a {family} model, with no head that reads each piece back; "
                "choose a masked model for the method sleeptalk, or the method fluent"
            )
        for aim in aims:
            self._gauges.check(aim)
        self._spell(aims[0], texts)

    def prepare(self, aim: Aim) -> None:
        self._gauges.of(aim)

    @torch.no_grad()
    def measure(self, aim: Aim, texts: Sequence[str]) -> list[list[float]]:
        rows, gauge = self._spell(aim, texts), self._gauges.of(aim)

        def read(batch: Sequence[int]) -> list[list[float]]:
            states = self._passes.read([rows[n] for n in batch], gauge.taps)
            return gauge.terms(states, in_place=False).tolist()

        with self._turns.take():
            return self._finite(in_order(read, self._passes.batches(rows)))

    def promise(self, aim: Aim, offers: Sequence[Offer]) -> list[list[float]]:
        """The gradient is taken with the fillings' mean embedding in the gap.

        In BERT that ranks them better than it does with any one word there.
        """
        gauge, speller = self._gauges.of(aim), self._readout.speller
        rows, spelled, places = [], [], []
        for offer in offers:
            left, right = speller.sides(offer.gap)
            spelled.append(
                speller.words(offer.fillings) if left else speller.firsts(offer.fillings)
            )
            rows.append((*left, *spelled[-1][0][:1], *right))
            places.append(len(left))
            self._require_fit(aim, f"{offer.gap.left} _ {offer.gap.right}", rows[-1])

        def estimate(batch: Sequence[int]) -> list[list[float]]:
            fillings = [self._passes.embed_means(spelled[n]) for n in batch]  # (fillings, width)
            embeddings = torch.stack([self._passes.embed(rows[n]) for n in batch])
            gaps = range(len(batch)), [places[n] for n in batch]
            embeddings[gaps] = torch.stack([some.mean(0) for some in fillings])
            terms = partial(self._terms, gauge, [rows[n] for n in batch], in_place=False)
            slopes = gradient(lambda at: terms(at).sum(0) @ at.new_tensor(aim.weights), embeddings)
            return [(f @ s).tolist() for f, s in zip(fillings, slopes[gaps], strict=True)]

        with self._turns.take():
            return self._finite(in_order(estimate, self._passes.batches(rows)))

    def ascend(self, aim: Aim, stride: Stride) -> Waypoint:
        self.check([aim], [], decodes=True)
        rows, gauge = self._spell(aim, [stride.text]), self._gauges.of(aim)

        def terms(embeddings: torch.Tensor) -> torch.Tensor:
            return self._terms(gauge, rows, embeddings[None], in_place=True)[0]

        reached = self._ascent.follow(rows[0], terms, torch.tensor(aim.weights), stride)
        self._finite([list(reached.terms)])
        return reached

    def _terms(
        self, gauge: Gauge, rows: Sequence[Pieces], embeddings: torch.Tensor, in_place: bool
    ) -> torch.Tensor:
        return gauge.terms(self._passes.read(rows, gauge.taps, embeddings), in_place)

    def _spell(self, aim: Aim, texts: Sequence[str]) -> list[Pieces]:
        rows = self._passes.spell(texts)
        for text, row in zip(texts, rows, strict=True):
            self._require_fit(aim, text, row)
        return rows

    def _require_fit(self, aim: Aim, text: str, row: Pieces) -> None:
        has = f"the text that begins {text[:40]!r} has {len(row)} pieces in {self._name}"
        if len(row) > (most := self._passes.most_pieces):
            raise TooLongError(f"{has}, which takes 1 to {most}; shorten it")
        if not row:
            raise TooShortError(f"{has}; give it some words")
        position = aim.position if isinstance(aim, Neuron) else None
        if position is not None and not -len(row) <= position < len(row):
            raise TooShortError(
                f"{has}, so no position {position}; choose from 0 to {len(row) - 1}, "
                f"or from -1 back to -{len(row)}"
            )

    def _finite(self, rows: list[list[float]]) -> list[list[float]]:
        if not all(np.isfinite(row).all() for row in rows):
            raise ModelError(
                f"{self._name} gives states or gradients that are not numbers; "
                "check its weights and its precision"
            )
        return rows
