"""Train the LSTM on a text file with one sentence a line."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file

from lab_plugins.lstm import BOUNDARY, Network, plain

_BATCH = 32
_PADDING = -100  # which the loss ignores


def train(sentences: Sequence[str], folder: Path, epochs: int = 5, units: int = 128) -> None:
    """`words.txt` gets the words, most frequent first, each in its commonest spelling."""
    torch.manual_seed(0)
    counts = Counter(filter(None, map(plain, " ".join(sentences).split())))
    spellings: dict[str, str] = {}
    for word, _ in counts.most_common():
        spellings.setdefault(word.lower(), word)
    network = Network(list(spellings.values()), units)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
    for _ in range(epochs):
        for chosen in torch.randperm(len(sentences)).split(_BATCH):
            texts = [sentences[i] for i in chosen]
            rows = [torch.tensor([*map(network.number, t.split()), BOUNDARY]) for t in texts]
            targets = torch.nn.utils.rnn.pad_sequence(rows, True, _PADDING)
            logits = network.output(network(texts))
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits.transpose(1, 2), targets).backward()
            optimiser.step()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "words.txt").write_text("\n".join(spellings.values()), encoding="utf-8")
    save_file(network.state_dict(), folder / "weights.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    train(given.corpus.read_text(encoding="utf-8").splitlines(), given.folder, given.epochs)
