"""Causal models (GPT-2, Llama, Mamba, RWKV): one BOS, then the text, read at its end."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from contrasent.core.errors import ModelError
from contrasent.core.protocols import ModelSettings
from contrasent.core.sentence import begins_closing
from contrasent.models.decoder import DecoderReadout
from contrasent.models.readout import Read
from contrasent.models.rows import Row
from contrasent.models.speller import Pieces, Speller, Units, ends_word
from contrasent.models.trie import WORD_END

_TURN_MARK = re.compile(r"<\|?(im_start|im_end|eot(_id)?|end|user|\w*turn\w*)\|?>", re.IGNORECASE)
_SEPARATORS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>")
# Groups of pieces, by how their text begins. They are numbered on from WORD_END, which is one too.
_SPACE, _SPACE_OR_CLOSING, _NO_SPACE, _SPACE_OR_END = -2, -3, -4, -5
_BOUNDARIES = _SPACE, _SPACE_OR_CLOSING, _NO_SPACE, _SPACE_OR_END


class CausalReadout(DecoderReadout):
    family = "causal"
    overhead = 1

    def __init__(self, settings: ModelSettings, network: Any, speller: Speller) -> None:
        super().__init__(settings, network, speller)
        start, self.start_name = text_start(speller.tokenizer)
        self.frame = (start,), ()
        self.choose_method()

    def rows(self, reads: Sequence[Read]) -> list[Row]:
        paths = [(self.framed(context + node), n) for n, (context, node) in enumerate(reads)]
        return self.decoder_rows(paths) if paths else []

    def forward(self, rows: Sequence[Row]) -> Any:
        inputs = self.inputs([row.pieces for row in rows])
        if tree := self.tree_inputs(rows):
            inputs["attention_mask"], inputs["position_ids"] = tree
        return self.network(**inputs)

    def word_log_probs(self, sentences: Sequence[Units]) -> list[list[float]]:
        """With the probability that each word ends where it does."""
        wanted: dict[Pieces, dict[int, None]] = defaultdict(lambda: dict.fromkeys(_BOUNDARIES))
        for units in sentences:
            pieces: Pieces = sum(units, ())
            for index, piece in enumerate((*pieces, _SPACE)):
                wanted[pieces[:index]][piece] = None
        rows = self.rows(list(map(Read, wanted)))
        values = self.pick(rows, [np.array(list(asked)) for asked in wanted.values()])
        after = {
            left: dict(zip(asked, found.tolist(), strict=True))
            for (left, asked), found in zip(wanted.items(), values, strict=True)
        }
        return [self._with_word_ends(units, after) for units in sentences]

    def _with_word_ends(self, units: Units, after: dict[Pieces, dict[int, float]]) -> list[float]:
        """Pimentel and Meister (2024): P(pieces) * P(boundary after) / P(boundary before).

        A piece's leading space says that the word before it has ended, so its probability is moved
        to that word. A rare space or mark is spelled in bytes, which are in no group of boundaries:
        then the word or the closing that it begins is one more boundary.
        """
        pieces: Pieces = sum(units, ())
        last = _SPACE_OR_CLOSING if units[-1] else _SPACE_OR_END
        boundaries = [*[_SPACE] * (len(units) - 2), last, _SPACE_OR_END]
        # A first word has no space, unless the tokenizer puts one before every text.
        spaced = pieces and self.speller.piece_texts[pieces[0]][:1].isspace()
        own = [0.0, *accumulate(after[pieces[:i]][piece] for i, piece in enumerate(pieces))]
        totals = [after[()][_SPACE_OR_END if spaced else _NO_SPACE]]
        spans = pairwise([*accumulate(map(len, units)), len(pieces)])
        for (end, next_end), boundary in zip(spans, boundaries, strict=True):
            total = own[end] + after[pieces[:end]][boundary]
            is_apart = end < next_end and not self._members[pieces[end], boundary]
            totals.append(float(np.logaddexp(total, own[next_end])) if is_apart else total)
        return [later - earlier for earlier, later in pairwise(totals)]

    @cached_property
    def piece_groups(self) -> torch.Tensor:
        return self.tensor(self._members).float()

    @cached_property
    def _members(self) -> NDArray[np.bool_]:
        """Between words only a space counts, as in minicons. At the edges, a line may end."""
        texts = self.piece_texts
        spaced = np.array([text[:1].isspace() for text in texts])
        closing = np.array(list(map(begins_closing, texts)))
        tokenizer = self.speller.tokenizer
        ends = {tokenizer.eos_token_id, *_separators(tokenizer).values()}
        final = np.array([piece in ends for piece in range(len(texts))])
        groups = {
            _SPACE_OR_END: spaced | final,
            _NO_SPACE: ~spaced | final,
            _SPACE_OR_CLOSING: spaced | closing | final,
            _SPACE: np.array([text.startswith(" ") for text in texts]),
            WORD_END: np.array(list(map(ends_word, texts))) | final,
        }
        return np.stack([groups[n] for n in sorted(groups)], 1)


def text_start(tokenizer: Any) -> tuple[int, str | None]:
    """The piece before every text, and its name if it is not the tokenizer's BOS, or else EOS.

    A chat model's BOS or EOS may mark a turn. It learnt plain text between separators of documents.
    """
    own = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if own is None:
        raise ModelError("its tokenizer has no BOS or EOS, so it cannot be read as causal")
    ends_turns = tokenizer.bos_token_id is None and tokenizer.chat_template
    if ends_turns or _TURN_MARK.fullmatch(tokenizer.convert_ids_to_tokens(own)):
        for name, piece in _separators(tokenizer).items():
            return piece, None if piece == own else name
    return own, None


def _separators(tokenizer: Any) -> dict[str, int]:
    known = tokenizer.get_added_vocab()
    return {name: known[name] for name in _SEPARATORS if name in known}
