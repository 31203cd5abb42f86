"""What a verdict rests on. The judge reads a sentence as the next in a list with marks."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from contrasent.core.protocols import States
from contrasent.core.sentence import Sentence
from contrasent.models.judging.tree import TreeReader
from contrasent.models.readouts.causal import CausalReadout
from contrasent.models.speller import Pieces

# A change to these calls for new heads: see tools/judge/train.py.
_OPENING = """An editor marks each sentence good if it is correct, complete English that makes \
sense, and bad otherwise.

The boat was still tied up when we came back.
Mark: good

She put the keys on table before leave.
Mark: bad

My uncle drank the ladder to save time.
Mark: bad

Few people noticed how quiet the street had become.
Mark: good

The man who sold us the tickets at the door.
Mark: bad

"""
_QUESTION = "\nMark:"
_ANSWERS = ("good", "bad")


class Examiner:
    def __init__(
        self, readout: CausalReadout, reader: TreeReader, require_room: Callable[[str, int], None]
    ) -> None:
        self._readout = readout
        self.reader = reader
        self._require_room = require_room
        self.speller = speller = readout.speller
        (self._opening,) = speller.starts([_OPENING])
        (self._question,) = speller.continuations([_QUESTION])
        self._good, self._bad = (pieces[0] for pieces in speller.words(_ANSWERS))

    def features(self, sentences: Sequence[Sentence], layers: Sequence[int]) -> States:
        """(sentences, features): the states of these layers or, with none, the model's answers."""
        closed = [sentence.closed() for sentence in sentences]
        own = self.speller.starts([sentence.text for sentence in closed])
        texts = [pieces + self._question for pieces in own]
        for sentence, text in zip(closed, texts, strict=True):
            self._require_room(sentence.text, len(self._opening + text))
        return self._states(texts, layers) if layers else self._answers(closed, texts)

    def _states(self, texts: Sequence[Pieces], layers: Sequence[int]) -> States:
        """For each layer: the mean over the sentence, its last piece, and the question's."""
        end = -len(self._question)
        pooled = [
            torch.stack([states[:, :end].mean(1), states[:, end - 1], states[:, -1]], 1).flatten()
            for states in self.reader.states(self._opening, texts, layers)
        ]
        return torch.stack(pooled).cpu().numpy()

    def _answers(self, sentences: Sequence[Sentence], texts: Sequence[Pieces]) -> States:
        """The log-odds of the mark `good`, and the log-probability of a word."""
        after = self.reader.read([self._opening + text for text in texts])
        rows = (after[self._opening + text].log_probs for text in texts)
        log_probs = self._readout.word_log_probs(self.speller.sentences(sentences))
        found = [
            (row[self._good] - row[self._bad], sum(values) / len(sentence))
            for row, values, sentence in zip(rows, log_probs, sentences, strict=True)
        ]
        return np.array(found, dtype=np.float32)
