"""What all readouts share: from reads to rows, to batches, to the pieces that were asked for."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.errors import TooLongError, one_line
from contrasent.core.protocols import Family, LogProbs, ModelSettings
from contrasent.models.devices import Room, fitted, is_full
from contrasent.models.products import in_float32, standing_in
from contrasent.models.rows import Row, batches, padded
from contrasent.models.speller import Pieces, Speller, ends_word
from contrasent.models.trie import WordTrie

logger = logging.getLogger(__name__)

# On a CPU, a pass of its own costs about as much as this many pieces of padding.
_CPU_PADDING = 32

_Reduce = Callable[[list[int], torch.Tensor], torch.Tensor]  # from reads' numbers and logits


class Query(NamedTuple):
    """Asks for the log-probability of every word of the trie after the context."""

    context: Pieces
    trie: WordTrie


class Read(NamedTuple):
    """Asks what follows a node after the context."""

    context: Pieces
    node: Pieces = ()


class Readout(ABC):
    """How a family gives P(piece | left). Not thread-safe: a pass puts hooks on the network."""

    family: ClassVar[Family]
    tail: Pieces | None = None
    start_name: str | None = None
    uses_tree = False
    _products: Callable[[], AbstractContextManager[Any]] = nullcontext  # stands around each pass
    overhead: int  # positions that go to special pieces
    frame: tuple[Pieces, Pieces]  # the special pieces before and after a whole sentence

    def __init__(self, settings: ModelSettings, network: Any, speller: Speller) -> None:
        self.name = settings.name
        self.network = network
        self.encoder = network.base_model  # the part that reads a text, without the output layer
        self.speller = speller
        on_cpu = network.device.type == "cpu"
        self.batch_pieces = settings.batch_pieces or (1024 if on_cpu else 4096)
        self.padding = _CPU_PADDING if on_cpu else self.batch_pieces
        self.room = Room()
        self.positions = _positions(network)
        self.is_half = network.dtype != torch.float32
        self._output: Any = network.get_output_embeddings() or torch.nn.Identity()

    @cached_property
    def piece_texts(self) -> list[str]:
        return self.speller.piece_texts[: self.network.config.get_text_config().vocab_size]

    @cached_property
    def piece_groups(self) -> torch.Tensor:
        """(pieces, groups) of 0 and 1. A negative piece asks for a group, counted from the end."""
        ends = [not text or ends_word(text) for text in self.piece_texts]
        return self.tensor(np.array(ends, np.float32)[:, None])

    @abstractmethod
    def rows(self, reads: Sequence[Read]) -> list[Row]:
        """Rows that between them make each read once, under its place in `reads`."""

    @abstractmethod
    def forward(self, rows: Sequence[Row]) -> Any:
        """One pass, giving the network's output."""

    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """The rows, in groups that can share a pass without changing each other's results."""
        return batches(rows, self.batch_pieces, self.padding)

    def holding(self, contexts: Sequence[Pieces]) -> AbstractContextManager[None]:
        """Stands around all the passes that read after these contexts."""
        return nullcontext()

    def multiplying(self, products: Callable[[], AbstractContextManager[Any]]) -> Self:
        """The same network, with each pass inside what `products` gives."""
        other = copy(self)
        other._products = products
        return other

    def require_room(self, text: str, pieces: int) -> None:
        if self.positions is not None and (needed := pieces + self.overhead) > self.positions:
            raise TooLongError(
                f"the text that begins {text[:40]!r} needs {needed} positions, "
                f"and {self.name} has {self.positions}; shorten it"
            )

    def read(self, queries: Sequence[Query]) -> list[LogProbs]:
        """For each query, each word's sum of log P(piece | context, earlier pieces)."""
        found = [np.empty(len(query.trie.edge_pieces), dtype=np.float32) for query in queries]
        with self.holding([query.context for query in queries]):
            self.read_nodes(queries, [query.trie.nodes for query in queries], found)
        return [query.trie.word_sums(edges) for query, edges in zip(queries, found, strict=True)]

    def first_pieces(self, contexts: Sequence[Pieces], pieces: NDArray[np.int64]) -> LogProbs:
        """The log-probabilities of these pieces straight after each: (contexts, pieces)."""
        found = np.empty((len(contexts), len(pieces)), np.float32)
        for number, values in self.distributions(
            self.rows(list(map(Read, contexts))), self.tensor(pieces)
        ):
            found[number] = values
        return found

    def distributions(
        self, rows: Sequence[Row], pieces: torch.Tensor | slice = slice(None)
    ) -> Iterator[tuple[int, LogProbs]]:
        """Each read's number, with the log-probabilities there of these pieces, or of all."""
        for numbers, values in self._passes(rows, lambda _, x: x.log_softmax(-1)[:, pieces]):
            yield from zip(numbers, values, strict=True)

    def pick(self, rows: Sequence[Row], wanted: Sequence[NDArray[np.int64]]) -> list[LogProbs]:
        """The log-probabilities of the pieces that are wanted at each read."""

        def choose(numbers: list[int], logits: torch.Tensor) -> torch.Tensor:
            counts = [len(wanted[number]) for number in numbers]
            owners = self.tensor(np.repeat(np.arange(len(numbers)), counts))
            pieces = self.tensor(asked := np.concatenate([wanted[number] for number in numbers]))
            logits -= logits.amax(-1, keepdim=True)  # a log-softmax in place, to spare the memory
            chosen = logits[owners, pieces]
            totals = logits.exp_().sum(-1)
            if asked.min() < 0:
                groups = self.piece_groups
                masses = (logits[:, : len(groups)] @ groups).clamp_min(torch.finfo().tiny)
                chosen = torch.where(pieces < 0, masses[owners, pieces.clamp_max(-1)].log(), chosen)
            return chosen - totals.log()[owners]

        return self.gather(rows, choose, list(map(len, wanted)))

    def gather(self, rows: Sequence[Row], reduce: _Reduce, sizes: Sequence[int]) -> list[LogProbs]:
        """For each read, its part of what `reduce` makes of a pass, which has this size."""
        found: dict[int, LogProbs] = {}
        for numbers, values in self._passes(rows, reduce):
            ends = np.cumsum([sizes[number] for number in numbers])
            found.update(zip(numbers, np.split(values, ends[:-1]), strict=True))
        return [found[number] for number in range(len(sizes))]

    def logits(self, forward: Callable[[], Any], places: list[tuple[int, int]]) -> torch.Tensor:
        """Of a pass, at these rows and indices, in float32: (places, pieces).

        The output layer costs up to half as much as all the others, so it runs only there. A
        stand-in takes its place during the pass, so any scaling that follows the layer is kept.
        """
        rows, indices = self.tensor(np.array(places).T)
        narrowed = False

        def narrow(states: torch.Tensor) -> Any:
            nonlocal narrowed
            narrowed, states = True, states[rows, indices][None]
            return in_float32(self._output, states) if self._has_own_head else own_forward(states)

        with self._products():
            own_forward = self._output.forward
            with standing_in({self._output: narrow}):
                found: torch.Tensor = forward().logits
        # Some networks use the layer's weights without calling it.
        return (found[0] if narrowed else found[rows, indices]).float()

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.network.device)

    def inputs(self, sequences: Sequence[Sequence[int]]) -> dict[str, Any]:
        """A multilingual XLM is told each piece's language, and is misread without it."""
        config, ids = self.network.config, self.tensor(padded(sequences))
        inputs: dict[str, Any] = {"input_ids": ids}
        if self.family == "causal":
            inputs["use_cache"] = False
        if getattr(config, "use_lang_emb", False) and config.n_langs > 1:
            english = (getattr(config, "lang2id", None) or {}).get("en", config.lang_id)
            inputs["langs"] = torch.full_like(ids, english)
        return inputs

    def framed(self, pieces: Pieces) -> Pieces:
        return self.frame[0] + pieces + self.frame[1]

    def unframed(self, values: torch.Tensor) -> torch.Tensor:
        """A view of (..., pieces, units), without the frame's pieces."""
        return values[..., len(self.frame[0]) : values.shape[-2] - len(self.frame[1]), :]

    @cached_property
    def _has_own_head(self) -> bool:
        """To be read in float32: GPT-2's logits are near -100, where bfloat16 steps by 0.5."""
        layer = self._output
        pieces = getattr(self.network.config.get_text_config(), "vocab_size", 0)
        # DeBERTa's newer head names an inner layer, whose states must keep the network's type.
        return type(layer) is torch.nn.Linear and layer.out_features >= pieces

    def _passes(self, rows: Sequence[Row], reduce: _Reduce) -> Iterator[tuple[list[int], LogProbs]]:
        """For each pass, its reads' numbers and what `reduce` makes of them and their logits."""

        @torch.inference_mode()
        def work(batch: Sequence[Row]) -> tuple[list[int], LogProbs]:
            numbers = [number for row in batch for number in row.reads]
            places = [(i, index) for i, row in enumerate(batch) for index in row.reads.values()]
            logits = self.logits(lambda: self.forward(batch), places)
            return numbers, reduce(numbers, logits).cpu().numpy()

        return (result for _, result in fitted(work, self.batches(rows), self.room, Row.size))

    def read_nodes(
        self, queries: Sequence[Query], nodes: Sequence[Sequence[Pieces]], into: Sequence[LogProbs]
    ) -> None:
        """Fill in the edges of these nodes of each query."""
        reads, wanted, slots = [], [], []
        for (context, trie), own, edges in zip(queries, nodes, into, strict=True):
            for node in own:
                reads.append(Read(context, node))
                wanted.append(trie.edge_pieces[trie.edges[node]])
                slots.append(edges[trie.edges[node]])
        for slot, values in zip(slots, self.pick(self.rows(reads), wanted), strict=True):
            slot[:] = values


def highest(scores: LogProbs, count: int) -> NDArray[np.intp]:
    """The places of so many of the finite ones, the highest first. A tie goes to the earlier."""
    least = np.partition(scores, -count)[-count] if 0 < count < len(scores) else -np.inf
    places = np.flatnonzero((scores >= least) & (scores > -np.inf) & (count > 0))
    return places[np.argsort(-scores[places], kind="stable")[:count]]


@contextmanager
def probing(ability: str) -> Iterator[None]:
    """Around a trial of what some networks cannot do. A refusal only ends the trial."""
    try:
        yield
    except Exception as refusal:  # each architecture refuses in its own way
        if is_full(refusal):
            raise
        logger.info("the network cannot %s: %s", ability, one_line(refusal))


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
