"""Exact GPT-2 next-word distributions: contrasent against minicons' `conditional_score`.

Both run in this process, in float32, over the same words, with nothing cached. minicons gets the
batch size that suits it best. Exits with 1 if they disagree, or if the ratio is under the target.
"""

import argparse
import platform
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from minicons.scorer import IncrementalLMScorer

from contrasent.core.protocols import ModelSettings
from contrasent.core.vocabulary import most_frequent
from contrasent.models.loading import load_models

T = TypeVar("T")

MODEL = "openai-community/gpt2"
PREFIXES = ["She is also nicer when", "The children walked home before", "We should leave early if"]
BATCH_SIZES = (16, 32, 64, 128, 256)
REPEATS = 9
TARGET = 200
TOLERANCE = 5e-3


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def by_minicons(
    scorer: IncrementalLMScorer, prefix: str, words: Sequence[str], batch_size: int
) -> torch.Tensor:
    sums = []
    for start in range(0, len(words), batch_size):
        batch = list(words[start : start + batch_size])
        sums += scorer.conditional_score(
            [prefix] * len(batch), batch, reduction=lambda x: x.sum(0).item(), bos_token=True
        )
    return torch.tensor(sums).log_softmax(0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    vocabulary = most_frequent(3000)
    (model,) = load_models([ModelSettings(MODEL, device, cache_megabytes=0)])
    scorer = IncrementalLMScorer(MODEL, device)
    print(f"{platform.machine()}, {device}, {torch.get_num_threads()} threads")

    setup, _ = timed(lambda: model.next_word(["Once"], vocabulary))
    print(f"contrasent's first call, which builds the word trie: {setup:.2f} s")
    trial = partial(by_minicons, scorer, PREFIXES[0], vocabulary.words[::12])
    trial(BATCH_SIZES[0])
    batch_size = min(BATCH_SIZES, key=lambda size: timed(partial(trial, size))[0])
    print(f"minicons' best batch size: {batch_size}\n")

    print(f"{'prefix':34}{'minicons':>10}{'contrasent':>12}{'ratio':>7}{'difference':>12}")
    ratios, differences = [], []
    for prefix in PREFIXES:
        slow, theirs = timed(partial(by_minicons, scorer, prefix, vocabulary.words, batch_size))
        calls = [timed(partial(model.next_word, [prefix], vocabulary)) for _ in range(REPEATS)]
        fast = statistics.median(seconds for seconds, _ in calls)
        ratios.append(slow / fast)
        differences.append(np.abs(calls[0][1][0] - theirs.numpy()).max())
        print(f"{prefix:34}{slow:8.1f} s{fast:10.3f} s{ratios[-1]:7.0f}{differences[-1]:12.1e}")

    ratio = statistics.median(ratios)
    print(f"\nMedian ratio {ratio:.0f}; the target is {TARGET}.")
    return int(ratio < TARGET or max(differences) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
