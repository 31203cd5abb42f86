"""What all readouts share: batching rows, and reading the output layer only where it is needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.protocols import Family, LogProbs
from contrasent.core.sentence import Sentence
from contrasent.models.rows import Row
from contrasent.models.speller import Pieces, Speller
from contrasent.models.trie import WordTrie

WORD_END = -1  # as a word's last piece, it stands for all the pieces that could follow the word


@dataclass(frozen=True)
class Query:
    """Asks for the log-probability of every word of the trie after the context."""

    context: Pieces
    trie: WordTrie


class Readout(ABC):
    """Not thread-safe: a pass puts hooks on the network."""

    family: ClassVar[Family]
    tail: Pieces | None = None
    uses_tree = False
    overhead: int  # positions that go to special pieces
    frame: tuple[Pieces, Pieces]  # the special pieces before and after a whole sentence

    def __init__(self, network: Any, speller: Speller, batch_pieces: int) -> None:
        self.network = network
        self.speller = speller
        self.batch_pieces = batch_pieces
        self.positions = _positions(network)

    @property
    def encoder(self) -> Any:
        """The part of the network that reads a sentence, without the output layer."""
        return self.network.base_model

    @abstractmethod
    def rows(self, number: int, query: Query) -> list[Row]:
        """Rows that between them read each node of the query's trie once."""

    @abstractmethod
    def batches(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """The rows, in groups that can share a pass without changing each other's results."""

    @abstractmethod
    def logits(self, rows: Sequence[Row], queries: Sequence[Query]) -> torch.Tensor:
        """(reads, pieces), in the order of the rows and their reads."""

    @torch.inference_mode()
    def read(self, queries: Sequence[Query]) -> list[LogProbs]:
        """For each query, each word's sum of log P(piece | context, earlier pieces)."""
        found = [np.empty(len(query.trie.edge_pieces), dtype=np.float32) for query in queries]
        rows = [row for number, query in enumerate(queries) for row in self.rows(number, query)]
        for batch in self.batches(rows):
            reads = [
                (row.context, queries[row.context].trie.edges[node])
                for row in batch
                for node in row.reads
            ]
            pieces = [queries[number].trie.edge_pieces[edges] for number, edges in reads]
            counts = [len(wanted) for wanted in pieces]
            log_probs = self.logits(batch, queries).float().log_softmax(-1)
            if any(wanted[0] == WORD_END for wanted in pieces):
                log_probs = torch.cat([log_probs, self.word_end_log_probs(log_probs)], -1)
            picked = log_probs[
                self.tensor(np.repeat(np.arange(len(reads)), counts)),
                self.tensor(np.concatenate(pieces)),
            ]
            parts = np.split(picked.cpu().numpy(), np.cumsum(counts)[:-1])
            for (number, edges), part in zip(reads, parts, strict=True):
                found[number][edges] = part
        return [q.trie.word_log_probs(edges) for q, edges in zip(queries, found, strict=True)]

    def word_end_log_probs(self, log_probs: torch.Tensor) -> torch.Tensor:
        """That the word so far is whole: (reads, pieces) to (reads, 1). Only for causal models."""
        raise NotImplementedError

    def word_log_probs(self, sentences: Sequence[Sentence]) -> list[list[float]]:
        """For each sentence, each word's log-probability and then the closing punctuation's."""
        spelled = [self.spell(sentence) for sentence in sentences]
        queries = [
            Query(sum(units[:i], ()), WordTrie([unit]))
            for units in spelled
            for i, unit in enumerate(units)
            if unit
        ]
        values = iter(self.read(queries))
        return [[float(next(values)[0]) if unit else 0.0 for unit in units] for units in spelled]

    def spell(self, sentence: Sentence) -> list[Pieces]:
        """The pieces of each word and then of the closing punctuation, which may have none."""
        return [
            *self.speller.starts(sentence.words[:1]),
            *self.speller.words(sentence.words[1:]),
            *self.speller.continuations([sentence.closing]),
        ]

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.network.device)

    def with_language(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """A multilingual XLM is told each piece's language, and is misread without it."""
        config = self.network.config
        if not (getattr(config, "use_lang_emb", False) and config.n_langs > 1):
            return inputs
        english = (getattr(config, "lang2id", None) or {}).get("en", config.lang_id)
        return {**inputs, "langs": torch.full_like(inputs["input_ids"], english)}

    def run(self, rows: Sequence[Row], **inputs: Any) -> torch.Tensor:
        """One pass, giving the logits at the rows' reads: (reads, pieces).

        The output layer costs up to half as much as all the others, so a hook hands it just those
        positions. Going through the network's own `forward` keeps any scaling that follows it.
        """
        places = [
            (number, index) for number, row in enumerate(rows) for index in row.reads.values()
        ]
        row_numbers, indices = self.tensor(np.array(places)).T
        narrowed = False

        def narrow(_: torch.nn.Module, arguments: tuple[torch.Tensor]) -> torch.Tensor:
            nonlocal narrowed
            narrowed = True
            return arguments[0][row_numbers, indices][None]

        output_layer = self.network.get_output_embeddings() or torch.nn.Identity()
        with output_layer.register_forward_pre_hook(narrow):
            logits: torch.Tensor = self.network(**self.with_language(inputs)).logits
        # Some networks use the layer's weights without calling it.
        return logits[0] if narrowed else logits[row_numbers, indices]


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
