"""A network, as the `Dreamer` that `dream`, `restyle` and `excite` ask."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from contrasent.core.dreaming import Neuron, Offer, Restyling, Stride, Target, Waypoint
from contrasent.core.errors import InputError, TooLongError, TooShortError
from contrasent.core.limits import STYLES_KEPT
from contrasent.models.devices import Room, Turns, by_item, require_finite
from contrasent.models.gauges import Gauge, NeuronGauge, Reference, StyleGauge
from contrasent.models.passes import Blocks, Passes, Tap
from contrasent.models.readout import Readout
from contrasent.models.rows import equal_batches
from contrasent.models.speller import Pieces

# Layer normalisation keeps a loss finite however far a step overshoots, so divergence shows in
# the embeddings. They may grow to this many times their first length.
_LONGEST = 1000
_STYLE_LAYERS = 5  # the paper's 8 to 12, of BERT's 12


class NetworkDreamer:
    def __init__(self, readout: Readout, turns: Turns) -> None:
        self._name = readout.name
        self._readout = readout
        self._speller = readout.speller
        self._turns = turns
        self._passes = Passes(readout)
        self._blocks = Blocks(readout)
        self._for_states, self._for_gradients = Room(), Room()
        self._reference = lru_cache(STYLES_KEPT)(partial(Reference, self._passes))
        self._opening = threading.Lock()  # or callers who come together would each open their own
        self._content = lru_cache(maxsize=64)(self._read_content)

    def check(self, targets: Sequence[Target], texts: Sequence[str], decodes: bool) -> None:
        if decodes and (family := self._readout.family) != "masked":
            raise InputError(
                f"{self._name} is a {family} model, with no head that reads each piece back; "
                "choose a masked model for the method sleeptalk, or the method fluent"
            )
        for target in targets:
            if isinstance(target, Neuron):
                self._gauge(target)
            else:
                self._taps(target)  # without reading the style
        self._spell(targets[0], texts)

    def prepare(self, target: Target) -> None:
        self._gauge(target)

    @torch.no_grad()
    def measure(self, target: Target, texts: Sequence[str]) -> list[list[float]]:
        rows, gauge = self._spell(target, texts), self._gauge(target)

        def read(batch: Sequence[int]) -> list[list[float]]:
            states = self._passes.read([rows[n] for n in batch], gauge.taps)
            return gauge.terms(states, in_place=False).tolist()

        return self._in_batches(read, rows, self._for_states)

    def promise(self, target: Target, offers: Sequence[Offer]) -> list[list[float]]:
        """The gradient is taken with the fillings' mean embedding in the gap.

        In BERT that ranks them better than it does with any one word there.
        """
        gauge, speller = self._gauge(target), self._speller
        rows, spelled, places = [], [], []
        for offer in offers:
            left, right = speller.sides(offer.gap)
            spelled.append(speller.words(offer.fillings, first=not left))
            rows.append((*left, *spelled[-1][0][:1], *right))
            places.append(len(left))
            self._require_fit(target, f"{offer.gap.left} _ {offer.gap.right}", rows[-1])

        def estimate(batch: Sequence[int]) -> list[list[float]]:
            own, offered = [rows[n] for n in batch], [spelled[n] for n in batch]
            pieces, means = _means(list(chain(*offered)))
            table, counts = self._passes.embed(pieces), list(map(len, offered))
            spans = list(pairwise([0, *accumulate(counts)]))
            blends = np.stack([means[start:end].mean(0) for start, end in spans], dtype=np.float32)
            embeddings = self._passes.embed(own)
            gaps = range(len(batch)), [places[n] for n in batch]
            embeddings[gaps] = self._readout.tensor(blends) @ table
            slopes = self._gradient(target, gauge, own, embeddings, in_place=False)
            gains = (slopes[gaps] @ table.T).cpu().numpy()  # (offers, pieces)
            return [(means[a:b] @ row).tolist() for (a, b), row in zip(spans, gains, strict=True)]

        return self._in_batches(estimate, rows, self._for_gradients)

    def ascend(self, target: Target, stride: Stride) -> Waypoint:
        """Each step takes a turn of its own, so a request for scores waits for one step at most."""
        self.check([target], [], decodes=True)
        rows, gauge = self._spell(target, [stride.text]), self._gauge(target)
        with self._turns.take():
            own = self._passes.embed(rows[0])
            embeddings = _start(own, stride)
        for _ in range(stride.steps):
            with self._turns.take():
                (slope,) = self._gradient(target, gauge, rows, embeddings[None], in_place=True)
                if stride.normalize and (peak := slope.abs().max()):
                    slope = slope / peak  # or its squares could leave the range of float32
                    slope = slope / slope.norm() * own.norm()
                embeddings = embeddings + stride.rate * slope
                _require_bounded(embeddings, own, stride)
        with self._turns.take(), torch.no_grad():
            best = self._passes.logits(rows[0], embeddings)[:, self._writable].argmax(1)
            text = self._speller.text([self._writable[place] for place in best.tolist()])
            states = self._passes.read(rows, gauge.taps, embeddings[None])
            (terms,) = gauge.terms(states, in_place=True).tolist()
            require_finite(self._name, "states", terms)
            drift = (embeddings - own).norm(dim=1).mean().item()
            return Waypoint(embeddings.float().cpu().numpy(), text, tuple(terms), drift)

    def _gauge(self, target: Target) -> Gauge:
        """A style that is not cached is read first."""
        if isinstance(target, Neuron):
            return NeuronGauge(target, self._blocks)
        taps = self._taps(target)
        with self._opening:
            reference = self._reference(target.style, taps)
        return StyleGauge(taps, self._content(target.content, taps), reference.grams(self._turns))

    def _taps(self, target: Restyling) -> tuple[Tap, ...]:
        layers = target.layers or range(1, self._blocks.count + 1)[-_STYLE_LAYERS:]
        return tuple(self._blocks.tap(layer, "block") for layer in sorted(set(layers)))

    @torch.no_grad()
    def _read_content(self, text: str, taps: tuple[Tap, ...]) -> torch.Tensor:
        with self._turns.take():
            return torch.cat(self._passes.read(self._speller.starts([text]), taps), -1)[0]

    @cached_property
    def _writable(self) -> list[int]:
        """A special piece would vanish from the text."""
        texts = self._speller.piece_texts[: self._passes.table.num_embeddings]
        return [piece for piece, text in enumerate(texts) if text and "[unused" not in text]

    @torch.enable_grad()
    def _gradient(
        self, target: Target, gauge: Gauge, rows: Sequence[Pieces], at: torch.Tensor, in_place: bool
    ) -> torch.Tensor:
        """Of each row's score, at these embeddings: (rows, pieces, width)."""
        at = at.detach().requires_grad_()
        terms = gauge.terms(self._passes.read(rows, gauge.taps, at), in_place)
        return torch.autograd.grad(terms.sum(0) @ at.new_tensor(target.weights), at)[0]

    def _in_batches(
        self, work: Callable[[Sequence[int]], list[list[float]]], rows: Sequence[Pieces], room: Room
    ) -> list[list[float]]:
        with self._turns.take():
            batches = equal_batches(rows, self._readout.batch_pieces)
            found = by_item(work, batches, room, lambda number: len(rows[number]))
        require_finite(self._name, "states or gradients", *found.values())
        return [found[number] for number in range(len(rows))]

    def _spell(self, target: Target, texts: Sequence[str]) -> list[Pieces]:
        rows = self._speller.starts(texts)
        for text, row in zip(texts, rows, strict=True):
            self._require_fit(target, text, row)
        return rows

    def _require_fit(self, target: Target, text: str, row: Pieces) -> None:
        has = f"the text that begins {text[:40]!r} has {len(row)} pieces in {self._name}"
        if len(row) > (most := self._passes.most_pieces):
            raise TooLongError(f"{has}, which takes 1 to {most}; shorten it")
        if not row:
            raise TooShortError(f"{has}; give it some words")
        position = target.position if isinstance(target, Neuron) else None
        if position is not None and not -len(row) <= position < len(row):
            raise TooShortError(
                f"{has}, so no position {position}; choose from 0 to {len(row) - 1}, "
                f"or from -1 back to -{len(row)}"
            )


def _means(words: Sequence[Pieces]) -> tuple[NDArray[np.int64], csr_array]:
    """The distinct pieces, and the (words, pieces) matrix that takes each word's mean of them."""
    lengths = np.array(list(map(len, words)))
    pieces, columns = np.unique(np.fromiter(chain(*words), np.int64), return_inverse=True)
    shares = 1 / np.repeat(lengths, lengths)
    return pieces, csr_array((shares, columns, np.append(0, lengths.cumsum())))


def _start(own: torch.Tensor, stride: Stride) -> torch.Tensor:
    if stride.embeddings is not None:
        if stride.embeddings.shape != own.shape:
            raise InputError(
                f"the embeddings have the shape {stride.embeddings.shape}, and this model gives "
                f"the text {tuple(own.shape)}; go on with the model that began the run"
            )
        return torch.tensor(stride.embeddings).to(own)
    if stride.noise is None:
        return own
    noise = np.random.default_rng(stride.noise).standard_normal(own.shape, np.float32)
    return torch.tensor(noise).to(own) * own.square().mean().sqrt()


def _require_bounded(embeddings: torch.Tensor, own: torch.Tensor, stride: Stride) -> None:
    growth = (embeddings.norm() / own.norm()).item()
    if not growth <= _LONGEST:
        became = f"grew {growth:.3g}-fold" if np.isfinite(growth) else "are no longer numbers"
        remedy = "" if stride.normalize else "normalize the steps and "
        raise InputError(
            f"the steps diverge at the rate {stride.rate:g}: the embeddings {became}; "
            f"{remedy}choose a rate from 0.001 to 0.1"
        )
