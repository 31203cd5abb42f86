"""Reading texts that grow word by word, with the keys and values of what was read before."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import DynamicCache

from contrasent.core.errors import one_line
from contrasent.core.protocols import LogProbs, States
from contrasent.models.cache import PrefixCache
from contrasent.models.memory import fitted
from contrasent.models.readouts.base import Read
from contrasent.models.readouts.causal import CausalReadout
from contrasent.models.rows import shared_length
from contrasent.models.speller import Pieces

logger = logging.getLogger(__name__)

# Enough for the beams of a slice's runs, under the default judge.
_KEPT_BYTES = 512 * 2**20
_NODES_PER_PASS = 512


class Reading(NamedTuple):
    """After a text: every piece's log-probability, and the output of a block if one was named."""

    log_probs: LogProbs
    state: States | None


class _Reached(Exception):
    """Ends a pass at the block whose output is wanted."""


class TreeReader:
    """A *node* is a beginning of a text, from the start piece. A pass reads only the new ones."""

    def __init__(self, readout: CausalReadout) -> None:
        self._readout = readout
        self._network = readout.network
        self._start, _ = readout.frame
        self._kept: PrefixCache[torch.Tensor] = PrefixCache(_KEPT_BYTES)
        self._longest = min(_NODES_PER_PASS, readout.longest_tree_row)
        self.keeps = readout.uses_tree and self._agrees()

    def read(self, texts: Sequence[Pieces], layer: int | None = None) -> dict[Pieces, Reading]:
        short = [text for text in texts if self.keeps and len(text) < self._longest]
        whole = self._read_whole(sorted(set(texts).difference(short)))
        found = {text: Reading(row, None) for text, row in whole.items()}
        for group, readings in fitted(partial(self._extend, layer=layer), self._groups(short)):
            found.update(zip(group, readings, strict=True))
        return found

    def states(
        self, opening: Pieces, texts: Sequence[Pieces], layers: Sequence[int]
    ) -> list[torch.Tensor]:
        """Those blocks' outputs for each text after the opening: (layers, its pieces, units)."""
        stem = self._start + opening

        @torch.inference_mode()
        def work(group: Sequence[Pieces]) -> list[torch.Tensor]:
            if len(old := self._known(stem)) < len(stem):
                self._extend([opening])
                old = self._known(stem)
            own = [_nodes(self._start + text)[len(stem) :] for text in group]
            new = _places([node for nodes in own for node in nodes])
            with self._noting(layers, stop=True) as outputs, suppress(_Reached):
                self._network(**self._inputs(old, new))
            stacked = torch.stack(outputs)
            return [stacked[:, [new[node] for node in nodes]] for nodes in own]

        found: dict[Pieces, torch.Tensor] = {}
        for group, states in fitted(work, self._groups([opening + text for text in texts])):
            found.update(zip(group, states, strict=True))
        return [found[opening + text] for text in texts]

    def _groups(self, texts: Sequence[Pieces]) -> Iterator[list[Pieces]]:
        group: list[Pieces] = []
        nodes = 1
        for text in sorted(set(texts)):
            nodes += len(text) - shared_length(group[-1] if group else (), text)
            if group and nodes > self._longest:
                yield group
                group, nodes = [], 1 + len(text)
            group.append(text)
        if group:
            yield group

    def _known(self, path: Pieces) -> dict[Pieces, torch.Tensor]:
        """Its nodes that are kept, up to the first that is not."""
        found = ((node, self._kept.get((None, node))) for node in _nodes(path))
        return dict(takewhile(lambda pair: pair[1] is not None, found))  # type: ignore[arg-type]

    @torch.inference_mode()
    def _extend(self, texts: Sequence[Pieces], layer: int | None = None) -> list[Reading]:
        paths = [self._start + text for text in texts]
        new = _places([n for path in paths for n in _nodes(path)[len(self._known(path[:-1])) :]])
        old = {n: kept for p in paths for n, kept in self._known(p[:-1]).items() if n not in new}
        inputs = self._inputs(old, new)
        ends = self._readout.tensor(np.array([(0, new[path]) for path in paths]).T)
        with self._noting([layer] if layer else []) as outputs:
            logits = self._readout.output.logits(lambda: self._network(**inputs).logits, ends)
        added = [
            torch.stack([one.keys[0, :, len(old) :], one.values[0, :, len(old) :]])
            for one in inputs["cache"].layers
        ]
        # Each is (layers, keys and values, heads, units).
        for node, kept in zip(new, torch.stack(added).unbind(3), strict=True):
            self._kept.add((None, node), kept.clone())
        states = outputs[0][ends[1]].cpu().numpy() if layer else [None] * len(texts)
        return list(map(Reading, logits.log_softmax(-1).cpu().numpy(), states))

    def _inputs(
        self, old: Mapping[Pieces, torch.Tensor], new: Mapping[Pieces, int]
    ) -> dict[str, Any]:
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

    @contextmanager
    def _noting(self, layers: Sequence[int], stop: bool = False) -> Iterator[list[torch.Tensor]]:
        """These blocks' outputs in a pass, each (pieces, units). It may `stop` at the last."""
        found: list[torch.Tensor] = []

        def note(block: Any, inputs: Any, output: torch.Tensor) -> None:
            found.append(output[0].float())
            if stop and len(found) == len(layers):
                raise _Reached

        hooks = [self._network.base_model.layers[n - 1].register_forward_hook(note) for n in layers]
        try:
            yield found
        finally:
            for hook in hooks:
                hook.remove()

    def _read_whole(self, texts: Sequence[Pieces]) -> dict[Pieces, LogProbs]:
        """The slow way, which suits any causal network."""
        rows = self._readout.rows(list(map(Read, texts)))
        passes = self._readout.passes(rows, lambda _, logits: logits.log_softmax(-1))
        return {texts[n]: row for ns, rows in passes for n, row in zip(ns, rows, strict=True)}

    def _agrees(self) -> bool:
        """Whether this network gives the same answer with kept keys and values as without."""
        (pieces,) = self._readout.speller.starts(["it is we"])
        texts = [pieces[:2], pieces[::2]]
        try:
            self._extend([pieces[:1]])
            quick = np.array([reading.log_probs for reading in self._extend(texts)])
        except Exception as refusal:  # each architecture refuses in its own way
            logger.info("the network takes no kept keys and values: %s", one_line(refusal))
            return False
        plain = self._read_whole(texts)
        error = max(np.abs(row - plain[text]).max() for text, row in zip(texts, quick, strict=True))
        return bool(error <= (0.2 if self._readout.is_half else 0.01) * quick.std())


def _nodes(path: Pieces) -> list[Pieces]:
    return [path[: end + 1] for end in range(len(path))]


def _places(nodes: Sequence[Pieces]) -> dict[Pieces, int]:
    return {node: place for place, node in enumerate(dict.fromkeys(nodes))}
