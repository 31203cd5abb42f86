"""Time and memory with ten times the vocabulary, and with ten times the sentences.

Each model runs as a scoring service. An exact distribution's work is a read for each node of the
word trie, and a job's is the prefixes read. Linux only: it reads the peak memory from /proc.
"""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

import transformers

from contrasent.core.protocols import Scorer
from contrasent.core.vocabulary import most_frequent
from contrasent.models.speller import Speller
from contrasent.models.trie import WordTrie
from contrasent.tasks.compare import ComparedResult, CompareSpec
from support import GPT2, ROBERTA, T5, job_of, load, print_table, remote, run, seeds, serving, timed

SIZES = (3000, 30_000)
SPARE_GIGABYTES = 1.5
NOISE = 1.1


def nodes(name: str, size: int) -> int:
    speller = Speller(transformers.AutoTokenizer.from_pretrained(name))
    return len(WordTrie(speller.words(most_frequent(size).words)).nodes)


def spare_gigabytes(name: str, process: int) -> float:
    """The service's peak memory less its weights. On a GPU, that is the host's memory."""
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]
    (model,) = load([name], "cpu").values()
    weights = model._readout.network.parameters()  # type: ignore[attr-defined]
    return float(int(peak) * 1024 - sum(tensor.nbytes for tensor in weights)) / 1e9


def search(firsts: Sequence[str], scorers: Mapping[str, Scorer]) -> tuple[int, float]:
    """The prefixes and the seconds of a job with a sentence for each first word."""
    spec = job_of(
        CompareSpec,
        sentences=[f"{first} {seeds()[n % 4]}" for n, first in enumerate(firsts)],
        models=[GPT2, T5],
        vocabulary_size=100,
        grid={"sampler": ["random"]},
        search={"max_evaluations": 20},
    )
    seconds, found = timed(partial(run, spec, scorers))
    return sum(result.readings for result in found.of_kind(ComparedResult)), seconds


def small_and_large_jobs(scorers: Mapping[str, Scorer]) -> tuple[list[int], list[float]]:
    """The prefixes and the seconds of a mean job of 8 sentences, and of one job of 80.

    Small jobs differ by more than NOISE, so ten are timed, half on each side of the large one.
    """
    # Each sentence begins with its own word, so that none finds another's in a cache.
    firsts = iter(most_frequent(1000).words[500:])
    small = [search(list(islice(firsts, count)), scorers) for count in [8] * 5 + [80] + [8] * 5]
    much, long = small.pop(5)
    little, short = map(fmean, zip(*small, strict=True))
    return [round(little), much], [short, long]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    rows, growth = [], []
    with ExitStack() as stack:
        scorers, processes = {}, {}
        for name in (GPT2, ROBERTA, T5):
            flags = ("--model", name, "--device", device)
            url, processes[name] = stack.enter_context(serving("serve", *flags))
            scorers[name] = scorer = stack.enter_context(remote(name, url))
            seconds = []
            for vocabulary in map(most_frequent, SIZES):
                scorer.check([], vocabulary)  # builds the trie
                seconds.append(timed(partial(scorer.next_word, ["It"], vocabulary))[0])
            rows.append((f"`{name}`, V", [nodes(name, size) for size in SIZES], seconds))

        rows.append(("sentences", *small_and_large_jobs(scorers)))
        spare = {name: spare_gigabytes(name, process) for name, process in processes.items()}

    table = []
    for label, (little, much), (short, long) in rows:
        growth.append(long / short / (much / little))
        work_cell = f"{little} to {much} ({much / little:.1f} times)"
        table.append([label, work_cell, f"{short:.2f} to {long:.1f} ({long / short:.1f} times)"])
    print_table(["ten times", "work", "seconds"], table)
    print_table(["service", "GB beyond its weights"], [[n, f"{gb:.2f}"] for n, gb in spare.items()])
    return int(max(growth) > NOISE or max(spare.values()) > SPARE_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
