"""Reading texts that grow word by word, with the keys and values of what was read before."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.protocols import Layers, LogProbs, States
from contrasent.models.causal import CausalReadout
from contrasent.models.devices import Room, by_item
from contrasent.models.kept import KeptNodes
from contrasent.models.passes import Tap, tapping
from contrasent.models.readout import Read, probing
from contrasent.models.rows import trees
from contrasent.models.speller import Pieces

_Wanted = torch.Tensor | slice  # pieces
_ALL = slice(None)


class Reading(NamedTuple):
    """After a text: the pieces' log-probabilities, and the output of a block if one was named."""

    log_probs: LogProbs
    state: States | None


class DraftReader:
    """A *node* is a beginning of a text, from the start piece. A pass reads only the new ones."""

    def __init__(self, readout: CausalReadout, kept_bytes: int) -> None:
        self._readout = readout
        self._network = readout.network
        self._start, _ = readout.frame
        self._kept = KeptNodes(kept_bytes, readout.tensor)
        self._room = Room()
        # Half a batch, since attention's cost grows with the square of a row's length.
        self._longest = min(readout.batch_pieces // 2, readout.longest_tree_row)
        self.keeps = readout.uses_tree and self._agrees()

    def read(
        self, texts: Sequence[Pieces], layer: int | None = None, pieces: _Wanted = _ALL
    ) -> dict[Pieces, Reading]:
        short = [text for text in texts if self.keeps and len(text) < self._longest]
        found = self._read_whole(sorted(set(texts).difference(short)), pieces)
        return found | by_item(
            partial(self._extend, layer=layer, pieces=pieces), self._groups(short), self._room
        )

    def first_pieces(self, contexts: Sequence[Pieces], pieces: NDArray[np.int64]) -> LogProbs:
        """As the readout's own."""
        found = self.read(contexts, pieces=self._readout.tensor(pieces))
        return np.array([found[context].log_probs for context in contexts])

    def states(self, first: Pieces, texts: Sequence[Pieces], layers: Layers) -> list[torch.Tensor]:
        """Those blocks' outputs for each text after those `first`: (layers, its pieces, units)."""
        stem, taps = self._start + first, self._taps(layers)

        @torch.inference_mode()
        def work(group: Sequence[Pieces]) -> Any:
            if any(node not in self._kept for node in _nodes([stem])):
                self._extend([first])
            paths = [self._start + text for text in group]
            own = [[path[: end + 1] for end in range(len(stem), len(path))] for path in paths]
            inputs, new = self._inputs(paths, set(chain(*own)))
            with tapping(taps) as outputs:
                self._network(**inputs)
            places = self._readout.tensor(np.array([new[node] for node in chain(*own)]))
            stacked = torch.cat([outputs[tap] for tap in taps]).float()
            return stacked[:, places].split(list(map(len, own)), 1)

        found = by_item(work, self._groups([first + text for text in texts]), self._room)
        return [found[first + text] for text in texts]

    def _groups(self, texts: Sequence[Pieces]) -> list[list[Pieces]]:
        """Those whose nodes fit in one pass."""
        distinct = list(set(texts))
        paths = [(self._start + text, number) for number, text in enumerate(distinct)]
        return [[distinct[number] for number in row.reads] for row in trees(paths, self._longest)]

    @torch.inference_mode()
    def _extend(
        self, texts: Sequence[Pieces], layer: int | None = None, pieces: _Wanted = _ALL
    ) -> list[Reading]:
        paths = [self._start + text for text in texts]
        inputs, new = self._inputs(paths, set(paths))
        ends, taps = [new[path] for path in paths], self._taps([layer] if layer else [])
        with tapping(taps, stop=False) as outputs:
            logits = self._readout.logits(lambda: self._network(**inputs), [(0, n) for n in ends])
        self._kept.add(list(new), inputs["cache"])
        states = outputs[taps[0]][0, ends].float().cpu().numpy() if layer else [None] * len(texts)
        return list(map(Reading, logits.log_softmax(-1)[:, pieces].cpu().numpy(), states))

    def _inputs(
        self, paths: Sequence[Pieces], wanted: set[Pieces]
    ) -> tuple[dict[str, Any], dict[Pieces, int]]:
        """One row of the nodes that are `wanted` or not kept, and their places in it.

        Each sees itself and its ancestors, old or new.
        """
        nodes, tensor, dtype = _nodes(paths), self._readout.tensor, self._network.dtype
        new = _places(node for node in nodes if node in wanted or node not in self._kept)
        old = [node for node in nodes if node not in new]
        places = _places([*old, *new])
        visible = np.eye(len(places), dtype=np.bool_)
        for node in nodes[1:]:
            visible[places[node]] |= visible[places[node[:-1]]]
        mask = torch.where(tensor(visible[len(old) :]), 0, torch.finfo(dtype).min).to(dtype)
        inputs = {
            "input_ids": tensor(np.array([[node[-1] for node in new]])),
            "position_ids": tensor(np.array([[len(node) - 1 for node in new]])),
            "attention_mask": mask[None, None],
            "cache": self._kept.past(old),
            "use_cache": True,
        }
        return inputs, new

    def _taps(self, layers: Sequence[int]) -> list[Tap]:
        return [Tap(self._network.base_model.layers[layer - 1]) for layer in layers]

    def _read_whole(self, texts: Sequence[Pieces], pieces: _Wanted = _ALL) -> dict[Pieces, Reading]:
        """The slow way, which suits any causal network."""
        found = self._readout.distributions(self._readout.rows(list(map(Read, texts))), pieces)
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


def _nodes(paths: Iterable[Pieces]) -> list[Pieces]:
    """Each once, and after its parent."""
    found: set[Pieces] = set()
    for path in paths:
        for end in range(len(path), 0, -1):
            if path[:end] in found:
                break
            found.add(path[:end])
    return sorted(found)


def _places(nodes: Iterable[Pieces]) -> dict[Pieces, int]:
    return {node: place for place, node in enumerate(nodes)}
