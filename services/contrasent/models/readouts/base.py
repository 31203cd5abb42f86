"""What all readouts share: from reads to rows, to batches, to the pieces that were asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.protocols import Family, LogProbs
from contrasent.models.memory import fitted
from contrasent.models.output import OutputLayer
from contrasent.models.rows import Row
from contrasent.models.screening import Screen
from contrasent.models.speller import Pieces, Speller
from contrasent.models.trie import WordTrie

# On a CPU, a pass of its own costs about as much as this many pieces of padding.
_CPU_PADDING = 32


@dataclass(frozen=True)
class Query:
    """Asks for the log-probability of every word of the trie after the context."""

    context: Pieces
    trie: WordTrie


class Read(NamedTuple):
    """Asks what follows a node after the context."""

    context: Pieces
    node: Pieces = ()


class Readout(ABC):
    """Not thread-safe: a pass puts hooks on the network."""

    family: ClassVar[Family]
    tail: Pieces | None = None
    start_name: str | None = None
    uses_tree = False
    overhead: int  # positions that go to special pieces
    frame: tuple[Pieces, Pieces]  # the special pieces before and after a whole sentence

    def __init__(self, network: Any, speller: Speller, batch_pieces: int) -> None:
        self.network = network
        self.speller = speller
        self.batch_pieces = batch_pieces
        self.positions = _positions(network)
        self.padding = _CPU_PADDING if network.device.type == "cpu" else batch_pieces
        self.is_half = network.dtype != torch.float32
        self.output = OutputLayer(network)

    @property
    def encoder(self) -> Any:
        """The part of the network that reads a sentence, without the output layer."""
        return self.network.base_model

    @abstractmethod
    def rows(self, reads: Sequence[Read]) -> list[Row]:
        """Rows that between them make each read once, under its place in `reads`."""

    @abstractmethod
    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """The rows, in groups that can share a pass without changing each other's results."""

    @abstractmethod
    def forward(self, rows: Sequence[Row]) -> torch.Tensor:
        """One pass, giving the network's logits."""

    @property
    def piece_groups(self) -> torch.Tensor:
        """(pieces, groups) of 0 and 1. A negative piece asks for a group, counted from the end."""
        raise NotImplementedError

    def read(self, queries: Sequence[Query]) -> list[LogProbs]:
        """For each query, each word's sum of log P(piece | context, earlier pieces)."""
        return [q.trie.words.sums(e) for q, e in zip(queries, self.edges(queries), strict=True)]

    def edges(self, queries: Sequence[Query]) -> list[LogProbs]:
        """For each query, the log-probability of every edge of its trie."""
        found = [np.empty(len(query.trie.edge_pieces), dtype=np.float32) for query in queries]
        self._read_nodes(queries, [query.trie.nodes for query in queries], found)
        return found

    def screen(
        self, contexts: Sequence[Pieces], trie: WordTrie, screen: Screen, tolerance: float
    ) -> list[LogProbs]:
        """Like `read`, within the tolerance."""
        root = trie.edges[()]
        found = np.tile(screen.table, (len(contexts), 1))  # (contexts, edges)
        rows = self.rows([Read(context) for context in contexts])
        pieces = self.tensor(trie.edge_pieces[root])
        for numbers, values in self.passes(
            rows, lambda _, logits: logits.log_softmax(-1)[:, pieces]
        ):
            found[numbers, root] = values

        queries = [Query(context, trie) for context in contexts]
        is_read = np.zeros((len(contexts), len(trie.nodes)), dtype=np.bool_)
        is_read[:, 0] = True  # the root
        while tolerance < 1:
            chosen = [
                screen.worth_reading(edges, marks, tolerance)
                for edges, marks in zip(found, is_read, strict=True)
            ]
            if not any(map(len, chosen)):
                break
            self._read_nodes(queries, [[trie.nodes[n] for n in ns] for ns in chosen], list(found))
            for marks, nodes in zip(is_read, chosen, strict=True):
                marks[nodes] = True
        return [trie.words.sums(edges) for edges in found]

    def pick(self, reads: Sequence[Read], wanted: Sequence[NDArray[np.int64]]) -> list[LogProbs]:
        """The log-probabilities of the pieces that are wanted at each read."""
        return self.pick_from(self.rows(reads), wanted)

    def pick_from(self, rows: Sequence[Row], wanted: Sequence[NDArray[np.int64]]) -> list[LogProbs]:
        """The same, where the rows are laid out already."""

        def choose(numbers: list[int], logits: torch.Tensor) -> torch.Tensor:
            pieces = np.concatenate([wanted[number] for number in numbers])
            owners = np.repeat(np.arange(len(numbers)), [len(wanted[n]) for n in numbers])
            return self._log_probs_at(logits, self.tensor(owners), self.tensor(pieces))

        found: dict[int, LogProbs] = {}
        for numbers, values in self.passes(rows, choose):
            ends = np.cumsum([len(wanted[number]) for number in numbers])
            found.update(zip(numbers, np.split(values, ends[:-1]), strict=True))
        return [found[number] for number in range(len(wanted))]

    def passes(
        self, rows: Sequence[Row], reduce: Callable[[list[int], torch.Tensor], torch.Tensor]
    ) -> Iterator[tuple[list[int], LogProbs]]:
        """For each pass, its reads' numbers and what `reduce` makes of them and their logits."""

        @torch.inference_mode()
        def work(batch: Sequence[Row]) -> tuple[list[int], LogProbs]:
            numbers = [number for row in batch for number in row.reads]
            places = [(i, index) for i, row in enumerate(batch) for index in row.reads.values()]
            at = self.tensor(np.array(places).T)
            logits = self.output.logits(lambda: self.forward(batch), at)
            return numbers, reduce(numbers, logits).cpu().numpy()

        return (result for _, result in fitted(work, self.batches(rows)))

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.network.device)

    def with_language(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """A multilingual XLM is told each piece's language, and is misread without it."""
        config = self.network.config
        if not (getattr(config, "use_lang_emb", False) and config.n_langs > 1):
            return inputs
        english = (getattr(config, "lang2id", None) or {}).get("en", config.lang_id)
        return {**inputs, "langs": torch.full_like(inputs["input_ids"], english)}

    def _read_nodes(
        self, queries: Sequence[Query], nodes: Sequence[Sequence[Pieces]], into: Sequence[LogProbs]
    ) -> None:
        """Fill in the edges of these nodes of each query."""
        asked = [
            (q, n, edges) for q, ns, edges in zip(queries, nodes, into, strict=True) for n in ns
        ]
        values = self.pick(
            [Read(query.context, node) for query, node, _ in asked],
            [query.trie.edge_pieces[query.trie.edges[node]] for query, node, _ in asked],
        )
        for (query, node, edges), part in zip(asked, values, strict=True):
            edges[query.trie.edges[node]] = part

    def _log_probs_at(
        self, logits: torch.Tensor, owners: torch.Tensor, pieces: torch.Tensor
    ) -> torch.Tensor:
        """The log-softmax of (reads, pieces) at these places. It spoils the logits."""
        logits -= logits.amax(-1, keepdim=True)
        found = logits[owners, pieces]
        totals = logits.exp_().sum(-1)
        if (grouped := pieces < 0).any():
            groups = self.piece_groups
            masses = (logits[:, : len(groups)] @ groups).clamp_min(torch.finfo().tiny)
            found[grouped] = masses[owners[grouped], pieces[grouped]].log()
        return found - totals.log()[owners]


def _positions(network: Any) -> int | None:
    """The longest sequence that the network takes, if it has a limit."""
    config = network.config.get_text_config()
    limit = getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)
    if not limit or limit < 0:
        return None
    # RoBERTa and its kin count positions from just past their padding id.
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(limit if padding is None else limit - padding - 1)
