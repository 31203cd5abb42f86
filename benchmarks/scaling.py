"""Time and memory with ten times the vocabulary, and with ten times the sentences.

Each model runs as a scoring service. An exact distribution's work is a read for each node of the
word trie. Linux only: it reads the peak memory from /proc.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import transformers

from contrasent.core.protocols import Scorer
from contrasent.core.vocabulary import most_frequent
from contrasent.models.speller import Speller
from contrasent.models.trie import WordTrie
from contrasent.tasks.synthesize import SynthesizeSpec
from contrasent.worker.local import LocalJob
from contrasent.worker.slices import Resources
from support import GPT2, ROBERTA, T5, job_of, load, print_table, remote, seeds, serving, timed

SIZES = (3000, 30_000)
SPARE_GIGABYTES = 1.5
NOISE = 1.1
MOST_TIMES = 10.5  # as long, for ten times the sentences
COHORT = ("distilbert/distilgpt2", T5)
FEW = 8


def nodes(name: str, size: int) -> int:
    speller = Speller(transformers.AutoTokenizer.from_pretrained(name))
    return len(WordTrie(speller.words(most_frequent(size).words)).nodes)


def spare_gigabytes(name: str, process: int) -> float:
    """The service's peak memory less its weights. On a GPU, that is the host's memory."""
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]
    (model,) = load([name], "cpu").values()
    weights = model._readout.network.parameters()  # type: ignore[attr-defined]
    return float(int(peak) * 1024 - sum(tensor.nbytes for tensor in weights)) / 1e9


def search(jobs: Sequence[Sequence[str]], scorers: Mapping[str, Scorer]) -> Iterator[int]:
    """Runs the jobs in turn, and gives the evaluations so far after each slice."""
    before = 0
    for sentences in jobs:
        settings = {"vocabulary_size": 100, "sampler": "random", "max_evaluations": 20}
        spec = job_of(SynthesizeSpec, sentences=sentences, models=list(COHORT), **settings)
        job = LocalJob(spec, Resources(scorers))
        for progress in job.advance():
            yield before + progress.evaluations
        if failures := job.results().failures:
            raise SystemExit(f"a run failed: {failures[0].error}")
        before += progress.evaluations


def small_and_large_jobs(device: str) -> tuple[float, float]:
    """The seconds of a mean job of 8 sentences, and of one job of 80.

    Sentences differ in cost, so ten small jobs have the large one's, and services of their own.
    A machine's speed drifts, so the two sides take turns, a slice at a time.
    """
    # Each sentence begins with its own word, so that none finds another's in a cache.
    firsts = most_frequent(1000).words[540 : 540 + 10 * FEW]
    texts = [f"{first} {seeds()[n % 4]}" for n, first in enumerate(firsts)]
    with ExitStack() as stack:
        sides = {}
        for size in (FEW, 10 * FEW):
            scorers = {name: served(name, device, stack)[0] for name in COHORT}
            list(search([seeds()[4:8]], scorers))  # warm-up
            sides[size] = search([texts[n : n + size] for n in range(0, len(texts), size)], scorers)
        done, seconds = dict.fromkeys(sides, 0), dict.fromkeys(sides, 0.0)
        while done:
            behind = min(done, key=done.__getitem__)
            spent, done[behind] = timed(partial(next, sides[behind], -1))
            seconds[behind] += spent
            if done[behind] < 0:
                del done[behind]
    return seconds[FEW] / 10, seconds[10 * FEW]


def served(name: str, device: str, stack: ExitStack) -> tuple[Scorer, int]:
    url, process = stack.enter_context(serving("serve", "--model", name, "--device", device))
    return stack.enter_context(remote(name, url)), process


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    rows, growth = [], []
    with ExitStack() as stack:
        processes = {}
        for name in (GPT2, ROBERTA, T5):
            scorer, processes[name] = served(name, device, stack)
            seconds = []
            for vocabulary in map(most_frequent, SIZES):
                scorer.check([], vocabulary)  # builds the trie
                seconds.append(timed(partial(scorer.next_word, ["It"], vocabulary))[0])
            # As a search asks, until the keys and values that are kept have filled their room.
            siblings = [f"{seeds()[0][:-1]} {word}" for word in most_frequent(4000).words]
            scorer.next_word(siblings, most_frequent(SIZES[0]), 1)
            rows.append((f"`{name}`, V", [nodes(name, size) for size in SIZES], seconds))
        spare = {name: spare_gigabytes(name, process) for name, process in processes.items()}

    table = []
    for label, (little, much), (short, long) in rows:
        growth.append(long / short / (much / little))
        work_cell = f"{little} to {much} ({much / little:.1f} times)"
        table.append([label, work_cell, f"{short:.2f} to {long:.1f} ({long / short:.1f} times)"])
    short, long = small_and_large_jobs(device)
    time_cell = f"{short:.2f} to {long:.1f} ({long / short:.2f} times)"
    table.append(["sentences", f"{FEW} to {10 * FEW}", time_cell])
    print_table(["ten times", "work", "seconds"], table)
    print_table(["service", "GB beyond its weights"], [[n, f"{gb:.2f}"] for n, gb in spare.items()])
    is_slow = max(growth) > NOISE or long > MOST_TIMES * short
    return int(is_slow or max(spare.values()) > SPARE_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
