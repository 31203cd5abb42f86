"""How near each family comes to the machine's matrix-product rate in a search, and what is left.

A default search of four sentences is timed. Each model's calls are then repeated, cold, under
torch's profiler, which counts their operations and splits their time. Last comes the error of
screening.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from contrasent.core.judging import DEFAULT_JUDGE
from contrasent.core.sentence import Sentence
from contrasent.core.vocabulary import most_frequent
from contrasent.models.model import LanguageModel
from contrasent.schemas.settings import DEFAULT_SCREENING
from contrasent.schemas.spec import DEFAULT_PROPOSER
from contrasent.schemas.specs import SynthesizeSpec
from support import GPT2, ROBERTA, T5, load, print_table, run, seeds, timed

COHORT = [GPT2, ROBERTA, T5]
PRODUCTS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm")
PARTS = {
    "products": PRODUCTS,
    "attention": ("attention", "softmax"),
    "activations and norms": ("gelu", "silu", "relu", "tanh", "pow", "norm", "mean", "rsqrt"),
    "other operations": ("aten::",),
}


class Recorder:
    """Stands in for a model, and keeps its calls and their time."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self.calls: list[tuple[str, tuple[Any, ...]]] = []
        self.seconds = 0.0

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            seconds, answer = timed(partial(getattr(self._model, method), *arguments))
            self.seconds += seconds
            self.calls.append((method, arguments))
            return answer

        return call


def product_rate(device: str) -> float:
    """The best of several shapes, in operations a second."""
    rates = []
    size = 1 if device == "cpu" else 4
    for rows, inner, columns in ((512, 768, 3072), (1024, 3072, 768), (2048, 2048, 2048)):
        a = torch.randn(rows * size, inner * size, device=device)
        b = torch.randn(inner * size, columns * size, device=device)
        for _ in range(10):
            started = time.perf_counter()
            (a @ b)[0, 0].item()
            rates.append(2 * a.numel() * b.shape[1] / (time.perf_counter() - started))
    return max(rates)


def profiled(model: LanguageModel, recorder: Recorder, device: str) -> tuple[float, Counter[str]]:
    """The operations in matrix products, and the microseconds of each part."""
    with torch.profiler.profile(with_flops=True) as profile:
        for method, arguments in recorder.calls:
            getattr(model, method)(*arguments)
    operations, parts = 0.0, Counter[str]()
    for event in profile.key_averages():
        operations += event.flops if event.key in PRODUCTS else 0
        spent = event.self_cpu_time_total if device == "cpu" else event.self_device_time_total
        if part := next((p for p, keys in PARTS.items() if any(k in event.key for k in keys)), ""):
            parts[part] += spent
    return operations, parts


def print_screening(models: dict[str, LanguageModel]) -> None:
    vocabulary, rows = most_frequent(3000), []
    prefixes = [prefix for text in seeds()[-3:] for prefix in Sentence.parse(text).prefixes()]
    for name in COHORT:
        read = partial(models[name].next_word, prefixes, vocabulary)
        (slow, exact), (fast, screened) = timed(read), timed(partial(read, DEFAULT_SCREENING))
        errors = np.abs(np.exp(exact) - np.exp(screened)).sum(1) / 2
        times = (f"{1000 * seconds / len(prefixes):.0f}" for seconds in (slow, fast))
        rows.append([f"`{name}`", *times, f"{errors.mean():.4f}", f"{errors.max():.4f}"])
    print_table(["model", "exact, ms", "screened, ms", "mean error", "largest error"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device

    spec = SynthesizeSpec(sentences=seeds()[:4], models=COHORT, max_evaluations=250, front=1)
    spec = spec.with_defaults(DEFAULT_PROPOSER, DEFAULT_JUDGE)
    recorders = {name: Recorder(model) for name, model in load(spec.model_names(), device).items()}
    rate = product_rate(device)
    wall, _ = timed(lambda: run(spec, recorders))

    models, rows, total = dict(load(spec.model_names(), device)), [], 0.0
    for name, recorder in recorders.items():
        operations, parts = profiled(models[name], recorder, device)
        total += operations
        rows.append(
            [
                f"`{name}`",
                f"{recorder.seconds / wall:.0%}",
                f"{operations / recorder.seconds / rate:.0%}",
                *(f"{parts[part] / parts.total():.0%}" for part in PARTS),
            ]
        )
    own = 1 - sum(recorder.seconds for recorder in recorders.values()) / wall
    print(f"Matrix products: {rate / 1e9:.0f} GFLOP/s at best. The search took {wall:.0f} s,")
    print(f"{own:.0%} of it outside the models, and achieved {total / wall / rate:.0%} of that.\n")
    print_table(["model", "of the search", "of the rate", *PARTS], rows)
    print_screening(models)


if __name__ == "__main__":
    main()
