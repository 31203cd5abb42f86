"""How much of a controversy between GPT-2 and RoBERTa comes from leaving out where words end.

FILE has sentences, such as a search's results. At each prefix, both models' likeliest words get the
probability that they end, as cloze answers do. It exits with 1 if a mean JSD changes by over 0.01.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.distance import jensenshannon

from contrasent.core.protocols import Blank
from contrasent.core.sentence import parse_all
from contrasent.core.vocabulary import most_frequent
from contrasent.io.lists import read_sentences
from support import GPT2, ROBERTA, load, print_table

MOST, _WORDS = 0.01, 40


def main(file: Path, device: str) -> None:
    models, vocabulary, changes = load([GPT2, ROBERTA], device).values(), most_frequent(), []
    for sentence in parse_all(read_sentences(file).texts):
        prefixes = sentence.prefixes()
        plain = np.exp([model.next_word(prefixes, vocabulary, 0.02, False) for model in models])
        shares = plain / plain.sum(-1, keepdims=True)
        tops, ended = np.argsort(-shares.max(0))[:, :_WORDS], plain.copy()
        words = [tuple(vocabulary.words[n] for n in top) for top in tops]
        for own, model in zip(ended, models, strict=True):
            found = model.complete(list(map(Blank, prefixes, words)), [1])
            for row, top, one in zip(own, tops, found, strict=True):
                whole = one.word_next * np.exp(list(one.log_probs.values()))[:, 0]
                row[top] = np.minimum(row[top], whole)  # which may count a second case
        before, after = (jensenshannon(a, b, axis=1) ** 2 for a, b in (plain, ended))
        changes.append(before - after)
    means, every = [own.mean() for own in changes], np.abs(np.concatenate(changes))
    figures = np.mean(means), np.abs(means).max(), every.max()
    print_table(
        ["mean change", "a sentence's largest", "a prefix's"], [[f"{x:.4f}" for x in figures]]
    )
    if abs(figures[0]) > MOST:
        raise SystemExit("word ends should be read by default")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--device", default="cpu")
    main(**vars(parser.parse_args()))
