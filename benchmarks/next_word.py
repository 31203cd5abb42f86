"""GPT-2's next-word distributions: contrasent against minicons' `conditional_score`.

Both run in this process, in float32, over the same words, with nothing cached. minicons gets the
batch size that suits it best. Exits with 1 if they disagree, or if a ratio is under its target.
"""

import argparse
import statistics
import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer

from contrasent.core.protocols import ModelSettings
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.models.loading import load_models
from contrasent.options.search import DEFAULT_SCREENING
from contrasent.options.tolerance import DEFAULT_TOLERANCE
from support import GPT2, print_table, seeds, timed

PREFIX = "She is also nicer when"
BATCH_SIZES = (16, 32, 64, 128, 256)
EXACT_TARGET, BOUNDED_TARGET, SCREENED_TARGET = 400, 1500, 10_000
AGREEMENT = 5e-3


def by_minicons(scorer: IncrementalLMScorer, words: Sequence[str], batch_size: int) -> torch.Tensor:
    sums = []
    for start in range(0, len(words), batch_size):
        batch = list(words[start : start + batch_size])
        sums += scorer.conditional_score(
            [PREFIX] * len(batch), batch, reduction=lambda x: x.sum(0).item(), bos_token=True
        )
    return torch.tensor(sums).log_softmax(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    vocabulary = most_frequent(3000)
    (model,) = load_models([ModelSettings(GPT2, device, cache_megabytes=0)])
    setup, _ = timed(lambda: model.next_word(["Once"], vocabulary, DEFAULT_SCREENING))
    print(f"contrasent's first call, which builds the word trie and its table: {setup:.2f} s")

    scorer = IncrementalLMScorer(GPT2, device)
    trial = partial(by_minicons, scorer, vocabulary.words[::12])
    trial(BATCH_SIZES[0])
    batch_size = min(BATCH_SIZES, key=lambda size: timed(partial(trial, size))[0])
    slow, theirs = timed(partial(by_minicons, scorer, vocabulary.words, batch_size))
    difference = np.abs(model.next_word([PREFIX], vocabulary)[0] - theirs.numpy()).max()
    print(f"minicons: {slow:.1f} s in batches of {batch_size}, within {difference:.0e} of ours\n")

    every = [prefix for text in seeds() for prefix in Sentence.parse(text).prefixes()]
    siblings = [f"{PREFIX.rpartition(' ')[0]} {word}" for word in vocabulary.words[:48]]
    sentence = Sentence.parse(seeds()[2]).prefixes()
    loads = [
        ("exact, that prefix alone", [PREFIX], 0, EXACT_TARGET),
        ("exact, a sentence's 9 prefixes", sentence, 0, EXACT_TARGET),
        ("as `score` reads those", sentence, DEFAULT_TOLERANCE, BOUNDED_TARGET),
        ("screened, 48 sibling candidates", siblings, DEFAULT_SCREENING, SCREENED_TARGET),
        (f"screened, the seeds' {len(every)} prefixes", every, DEFAULT_SCREENING, SCREENED_TARGET),
    ]
    rows, met = [], difference <= AGREEMENT
    for label, prefixes, tolerance, target in loads:
        call = partial(model.next_word, prefixes, vocabulary, tolerance)
        fast = statistics.median(timed(call)[0] for _ in range(9)) / len(set(prefixes))
        rows.append([label, f"{1000 * fast:.1f}", f"{slow / fast:,.0f}"])
        met = met and slow / fast >= target
    print_table(["contrasent", "ms a prefix", "times faster than minicons"], rows)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
