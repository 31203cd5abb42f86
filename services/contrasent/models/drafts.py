"""Reading texts that grow word by word, with the keys and values of what was read before."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import DynamicCache

from contrasent.core.protocols import Layers, LogProbs, States
from contrasent.models.cache import PrefixCache
from contrasent.models.causal import CausalReadout
from contrasent.models.devices import by_item
from contrasent.models.passes import Tap, tapping
from contrasent.models.readout import Read, probing
from contrasent.models.rows import trees
from contrasent.models.speller import Pieces

# Enough for the beams of a slice's runs, under the default judge.
_KEPT_BYTES = 512 * 2**20
_NODES_PER_PASS = 512


class Reading(NamedTuple):
    """After a text: every piece's log-probability, and the output of a block if one was named."""

    log_probs: LogProbs
    state: States | None


class DraftReader:
    """A *node* is a beginning of a text, from the start piece. A pass reads only the new ones."""

    def __init__(self, readout: CausalReadout) -> None:
        self._readout = readout
        self._network = readout.network
        self._start, _ = readout.frame
        self._kept = PrefixCache(_KEPT_BYTES)
        self._longest = min(_NODES_PER_PASS, readout.longest_tree_row)
        self.keeps = readout.uses_tree and self._agrees()

    def read(self, texts: Sequence[Pieces], layer: int | None = None) -> dict[Pieces, Reading]:
        short = [text for text in texts if self.keeps and len(text) < self._longest]
        found = self._read_whole(sorted(set(texts).difference(short)))
        return found | by_item(partial(self._extend, layer=layer), self._groups(short))

    def states(self, first: Pieces, texts: Sequence[Pieces], layers: Layers) -> list[torch.Tensor]:
        """Those blocks' outputs for each text after those `first`: (layers, its pieces, units)."""
        stem, taps = self._start + first, self._taps(layers)

        @torch.inference_mode()
        def work(group: Sequence[Pieces]) -> list[torch.Tensor]:
            if len(old := self._known(stem)) < len(stem):
                self._extend([first])
                old = self._known(stem)
            own = [_nodes(self._start + text)[len(stem) :] for text in group]
            new = _places([node for nodes in own for node in nodes])
            with tapping(taps) as outputs:
                self._network(**self._inputs(old, new))
            stacked = torch.cat([outputs[tap] for tap in taps]).float()
            return [stacked[:, [new[node] for node in nodes]] for nodes in own]

        found = by_item(work, self._groups([first + text for text in texts]))
        return [found[first + text] for text in texts]

    def _groups(self, texts: Sequence[Pieces]) -> list[list[Pieces]]:
        """Those whose nodes fit in one pass."""
        distinct = list(set(texts))
        paths = [(self._start + text, number) for number, text in enumerate(distinct)]
        return [[distinct[number] for number in row.reads] for row in trees(paths, self._longest)]

    def _known(self, path: Pieces) -> dict[Pieces, torch.Tensor]:
        """Its nodes that are kept, up to the first that is not."""
        known = {}
        for node in _nodes(path):
            if (kept := self._kept.get(None, node)) is None:
                break
            known[node] = kept
        return known

    @torch.inference_mode()
    def _extend(self, texts: Sequence[Pieces], layer: int | None = None) -> list[Reading]:
        paths = [self._start + text for text in texts]
        known = {path: self._known(path[:-1]) for path in paths}
        new = _places([node for path in paths for node in _nodes(path)[len(known[path]) :]])
        old = {n: kept for own in known.values() for n, kept in own.items() if n not in new}
        inputs, ends = self._inputs(old, new), [new[path] for path in paths]
        taps = self._taps([layer] if layer else [])
        with tapping(taps, stop=False) as outputs:
            logits = self._readout.logits(lambda: self._network(**inputs), [(0, n) for n in ends])
        added = [
            torch.stack([one.keys[0, :, len(old) :], one.values[0, :, len(old) :]])
            for one in inputs["cache"].layers
        ]
        # Each is (layers, keys and values, heads, units).
        for node, kept in zip(new, torch.stack(added).unbind(3), strict=True):
            self._kept.add(None, node, kept.clone())
        states = outputs[taps[0]][0, ends].float().cpu().numpy() if layer else [None] * len(texts)
        return list(map(Reading, logits.log_softmax(-1).cpu().numpy(), states))

    def _inputs(self, old: dict[Pieces, torch.Tensor], new: dict[Pieces, int]) -> dict[str, Any]:
        """One row, in which each new node sees itself and its ancestors, old or new."""
        places, tensor, dtype = _places([*old, *new]), self._readout.tensor, self._network.dtype
        visible = np.zeros((len(new), len(places)), dtype=np.bool_)
        for row, node in zip(visible, new, strict=True):
            row[[places[ancestor] for ancestor in _nodes(node)]] = True
        past = DynamicCache()
        for layer, kept in enumerate(zip(*old.values(), strict=True)):
            keys, values = torch.stack(kept, 2)
            past.update(keys[None], values[None], layer)
        mask = torch.where(tensor(visible), 0, torch.finfo(dtype).min).to(dtype)
        return {
            "input_ids": tensor(np.array([[node[-1] for node in new]])),
            "position_ids": tensor(np.array([[len(node) - 1 for node in new]])),
            "attention_mask": mask[None, None],
            "cache": past,
            "use_cache": True,
        }

    def _taps(self, layers: Sequence[int]) -> list[Tap]:
        return [Tap(self._network.base_model.layers[layer - 1]) for layer in layers]

    def _read_whole(self, texts: Sequence[Pieces]) -> dict[Pieces, Reading]:
        """The slow way, which suits any causal network."""
        found = self._readout.distributions(self._readout.rows(list(map(Read, texts))))
        return {texts[number]: Reading(log_probs, None) for number, log_probs in found}

    def _agrees(self) -> bool:
        """Whether this network gives the same answer with kept keys and values as without."""
        (pieces,) = self._readout.speller.starts(["it is we"])
        texts = [pieces[:2], pieces[::2]]
        whole = self._read_whole(texts)
        with probing("take kept keys and values"):
            self._extend([pieces[:1]])
            quick = np.array([reading.log_probs for reading in self._extend(texts)])
            error = np.abs(quick - [whole[text].log_probs for text in texts]).max()
            return bool(error <= (0.2 if self._readout.is_half else 0.01) * quick.std())
        return False


def _nodes(path: Pieces) -> list[Pieces]:
    return [path[: end + 1] for end in range(len(path))]


def _places(nodes: Sequence[Pieces]) -> dict[Pieces, int]:
    return {node: place for place, node in enumerate(dict.fromkeys(nodes))}
