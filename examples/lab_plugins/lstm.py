"""A word-level LSTM, as the model `lstm:FOLDER`. `python -m lab_plugins.train` makes the folder."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load

from contrasent.plugins import WordModel

BOUNDARY, UNKNOWN = 0, 1  # the numbers before those of the words


class Network(torch.nn.Module):
    def __init__(self, words: Sequence[str], units: int) -> None:
        super().__init__()
        self.numbers = {word.lower(): number for number, word in enumerate(words, 2)}
        self.embedding = torch.nn.Embedding(len(words) + 2, units)
        self.lstm = torch.nn.LSTM(units, units, batch_first=True)
        self.output = torch.nn.Linear(units, len(words) + 2)

    def number(self, word: str) -> int:
        return self.numbers.get(plain(word).lower(), UNKNOWN)

    def forward(self, texts: Sequence[str]) -> torch.Tensor:
        """The state before any word, and after each: (texts, 1 + most words, units)."""
        rows = [torch.tensor([BOUNDARY, *map(self.number, text.split())]) for text in texts]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        states: torch.Tensor = self.lstm(self.embedding(padded.to(self.output.weight.device)))[0]
        return states


def plain(word: str) -> str:
    return re.sub(r"^\W+|\W+$", "", word)


class LstmModel(WordModel):
    layers = 1

    def __init__(self, folder: str, device: str) -> None:
        words = Path(folder, "words.txt").read_bytes()
        weights = Path(folder, "weights.safetensors").read_bytes()
        self.revision = f"sha256:{hashlib.sha256(words + weights).hexdigest()}"
        tensors = load(weights)
        self._network = Network(words.decode().split(), tensors["output.weight"].shape[1])
        self._network.load_state_dict(tensors)
        self._network.to(device).eval()

    def knows(self, word: str) -> bool:
        return self._network.number(word) != UNKNOWN

    @torch.inference_mode()
    def log_probs(self, prefixes: Sequence[str], words: Sequence[str]) -> NDArray[np.float32]:
        ends = [len(prefix.split()) for prefix in prefixes]
        states = self._network(prefixes)[range(len(prefixes)), ends]
        log_probs: torch.Tensor = self._network.output(states).log_softmax(-1)
        return log_probs[:, [self._network.number(word) for word in words]].cpu().numpy()

    @torch.inference_mode()
    def hidden_states(self, text: str) -> NDArray[np.float32]:
        states: torch.Tensor = self._network([text])  # one text stands for the one layer
        return states[:, 1:].cpu().numpy()
