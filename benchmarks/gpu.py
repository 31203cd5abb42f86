"""All that we want to know of a GPU, in minutes and with no download.

Real architectures with random weights are checked against the CPU, and timed against minicons.
Then the default search runs. Random weights make screening read other words than trained ones
would, and the judge does without its trained head, so that figure is an estimate.
Exits with 1 if the devices disagree.
It needs 15 GB of disk, and 30 GB of memory on the host and 40 GB on the GPU.
"""

import argparse
import gc
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from minicons.scorer import IncrementalLMScorer, MaskedLMScorer

import untrained
from contrasent.core.protocols import ModelSettings, Precision, Scorer
from contrasent.core.sentence import parse_all
from contrasent.core.vocabulary import most_frequent
from contrasent.models.loading import load_models
from contrasent.options.search import DEFAULT_SCREENING
from contrasent.tasks.synthesize import SynthesisResult, SynthesizeSpec
from support import job_of, print_table, run, seeds, timed

TIMED = ("GPT-2 XL", "RoBERTa-large", "Llama 7B")
PREFIX = "She is also nicer when"
PRECISIONS: tuple[Precision, ...] = ("float32", "half")
AGREEMENT = 1e-3  # nats, in float32
ITEMS, EVALUATIONS, GOAL_MINUTES = 200, 2000, 10


@dataclass(frozen=True)
class Scale:
    words: int
    peer_batches: tuple[int, ...]  # minicons reads as many words as the largest holds
    repeats: int
    seeds: int
    evaluations: int


FULL, SHRUNKEN = Scale(3000, (128, 512), 5, 8, EVALUATIONS), Scale(200, (8,), 1, 1, 20)


class Bench:
    def __init__(self, root: Path, device: str, shrunken: bool) -> None:
        self.scale, self.device = SHRUNKEN if shrunken else FULL, device
        self.vocabulary = most_frequent(self.scale.words)
        self.sentences = parse_all(seeds()[: self.scale.seeds])
        tokenizer = untrained.build_tokenizer()
        self.save = partial(
            untrained.save, tokenizer=tokenizer, root=root, device=device, shrunken=shrunken
        )

    def compare(self, name: str) -> bool:
        """Prints a model's table, and says whether it agrees with the CPU."""
        folder = self.save(name)
        on_cpu = self._answers(_load(folder, "cpu"))
        peer = self._by_minicons(folder, "RoBERTa" in name)
        precisions = PRECISIONS[:1] if self.device == "cpu" else PRECISIONS
        found = [self._measure(folder, precision, on_cpu, peer) for precision in precisions]
        columns = [column for column, _ in found]
        print(f"minicons takes {peer:.3g} s a prefix, in float32.\n")
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        print_table([name, *precisions], rows)
        shutil.rmtree(folder)
        return found[0][1] <= AGREEMENT

    def search(self) -> None:
        """An untrained judge finds nothing fit, so it is asked as usual and never heeded."""
        *cohort, judge = folders = list(map(self.save, ("GPT-2", "RoBERTa", "judge")))
        self._start_afresh()
        loaded = load_models([ModelSettings(folder, self.device) for folder in folders])
        models = dict(zip(folders, loaded, strict=True))
        job = partial(job_of, SynthesizeSpec, models=cohort, judge=judge, strictness=0)
        job = partial(job, vocabulary_size=self.scale.words)
        if self.scale is FULL:  # for what is built once
            run(job(sentences=seeds()[-1:], max_evaluations=20), models)
        texts = [sentence.text for sentence in self.sentences]
        spec = job(sentences=texts, max_evaluations=self.scale.evaluations, time_limit=15)
        seconds, found = timed(partial(run, spec, models))
        rate = sum(one.evaluations for one in found.of_kind(SynthesisResult)) / seconds
        minutes = ITEMS * EVALUATIONS / rate / 60
        figures = {
            "evaluations a second": f"{rate:,.0f}",
            f"minutes for {ITEMS} items of {EVALUATIONS:,}, at that rate": f"{minutes:.1f}",
            f"goal of {GOAL_MINUTES}": "met" if minutes <= GOAL_MINUTES else "missed",
            "peak GB": self._peak(),
        }
        print_table(["default search", *figures], [["in one process", *figures.values()]])

    def _answers(self, model: Scorer) -> list[Any]:
        return [
            model.next_word(["", PREFIX], self.vocabulary),
            np.concatenate(model.word_log_probs(self.sentences[:2])),
            np.exp(model.next_word(["", PREFIX], self.vocabulary, 1)),
        ]

    def _measure(
        self, folder: str, precision: Precision, on_cpu: Sequence[Any], peer: float
    ) -> tuple[dict[str, str], float]:
        """A column of the table, and how far the exact values are from the CPU's."""
        self._start_afresh()
        model = _load(folder, self.device, precision)
        exact, words, screened = (a - b for a, b in zip(self._answers(model), on_cpu, strict=True))
        variation = np.abs(screened).sum(1).max() / 2
        column = {
            "read as": f"{model.info().dtype}, {model.info().method}",
            "next words, most nats from the CPU's": f"{np.abs(exact).max():.0e}",
            "a sentence's words, the same": f"{np.abs(words).max():.0e}",
            "screened at 1, total variation from the CPU's": f"{variation:.0e}",
        }
        siblings = [f"{PREFIX.rpartition(' ')[0]} {word}" for word in self.vocabulary.words[:48]]
        loads = {
            "one prefix": ([PREFIX], 0.0),
            "a sentence": (self.sentences[0].prefixes(), 0.0),
            "48 screened siblings": (siblings, DEFAULT_SCREENING),
        }
        for label, (prefixes, tolerance) in loads.items():
            seconds = self._seconds(partial(model.next_word, prefixes, self.vocabulary, tolerance))
            column[f"times faster than minicons, {label}"] = (
                f"{peer * len(prefixes) / seconds:,.0f}"
            )
        column["peak GB"] = self._peak()
        return column, np.abs(np.append(exact, words)).max()

    def _by_minicons(self, folder: str, is_masked: bool) -> float:
        """Its seconds for one prefix, from a sample of the words, in the batches that suit it."""
        self._start_afresh()
        kind = MaskedLMScorer if is_masked else IncrementalLMScorer
        scorer = kind(folder, self.device, dtype=torch.float32, use_kernels=False)
        scorer.tokenizer.batch_encode_plus = scorer.tokenizer  # its name before transformers 5
        most = max(self.scale.peer_batches)
        words = list(self.vocabulary.words[:: len(self.vocabulary) // most][:most])
        # As we read a masked model: a word's pieces from left to right, with a tail after them.
        how: dict[str, Any] = (
            {"PLL_metric": "within_word_l2r"} if is_masked else {"bos_token": True}
        )

        def read(size: int) -> None:
            for start in range(0, len(words), size):
                batch = words[start : start + size]
                tails = {"suffix": ["<mask><mask><mask>."] * len(batch)} if is_masked else {}
                scorer.conditional_score([PREFIX] * len(batch), batch, **how, **tails)

        best = min(self._seconds(partial(read, size), 1) for size in self.scale.peer_batches)
        return best * len(self.vocabulary) / len(words)

    def _seconds(self, work: Callable[[], Any], repeats: int | None = None) -> float:
        """Each call brings its result to the host, so it has waited for the device."""
        work()
        return statistics.median(timed(work)[0] for _ in range(repeats or self.scale.repeats))

    def _start_afresh(self) -> None:
        if self.device.startswith("cuda"):
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats(self.device)

    def _peak(self) -> str:
        is_cuda = self.device.startswith("cuda")
        return f"{torch.cuda.max_memory_allocated(self.device) / 1e9:.1f}" if is_cuda else "-"


def _load(folder: str, device: str, precision: Precision = "float32") -> Scorer:
    return load_models([ModelSettings(folder, device, precision=precision, cache_megabytes=0)])[0]


def main(device: str, shrunken: bool, models: Sequence[str] = TIMED) -> int:
    card = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{card}, torch {torch.__version__}\n")
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as root:
        bench = Bench(Path(root), device, shrunken)
        bench.search()
        agreeing = list(map(bench.compare, models))
    return int(not all(agreeing))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--shrunken", action="store_true", help="Tiny networks, to try it out.")
    parser.add_argument("--models", nargs="*", default=TIMED, choices=untrained.SHAPES)
    sys.exit(main(**vars(parser.parse_args())))
